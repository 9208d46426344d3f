"""`staticlookup explore`, over HTTP and in a real browser. They share a file, so that they share one server."""

import csv
import io
import itertools
import re
import shutil
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode
from xml.etree import ElementTree

import psutil
import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st

import staticlookup
from tests.library.explorer.conftest import MARKUP, ODD_KEYS
from tests.tables import TableData

STORY = "She sat on the river bank. My bank charged a fee, so the bank was robbed."


@pytest.fixture(scope="module")
def bundled():
    return staticlookup.load()


@pytest.fixture(scope="module")
def http():
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        yield session


@pytest.fixture(scope="module")
def get(server, http):
    return lambda view, headers=None, **fields: http.get(f"{server.origin}/{view}", params=fields, headers=headers)


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def labels_of(svg):
    return [each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


# Answers


def test_a_words_sheet_is_what_the_table_answers(get, bundled):
    rows, meanings = rows_of(get("word.csv", q="spring").content), bundled.meanings("spring")
    nearest = bundled.most_similar("spring", topn=12, exclude_variants=True)
    assert [row["neighbour"] for row in rows if not row["meaning"]] == [key for key, _ in nearest]
    for number, (meaning, near) in enumerate(zip(meanings, bundled.neighbours_of(meanings, 6), strict=True), 1):
        own = [row for row in rows if row["meaning"] == str(number)]
        assert [row["neighbour"] for row in own] == [key for key, _ in near]
        assert (own[0]["gloss"], float(own[0]["share"])) == (meaning.gloss, pytest.approx(meaning.share, abs=1e-4))


def test_each_meaning_has_neighbours_of_its_own(bundled):
    meanings = bundled.meanings("mouse", "n")
    near = {
        each.senses[0].synset: dict(found)
        for each, found in zip(meanings, bundled.neighbours_of(meanings), strict=True)
    }
    assert {"rat", "rats"} & set(near["mouse.n.01"]) and "cursor" in near["mouse.n.04"]
    assert not {"mouse", "mice", *near["mouse.n.01"]} & set(near["mouse.n.04"])
    assert bundled.neighbours_of([]) == []


def test_a_texts_senses_are_the_tags_with_their_rivals(get, bundled):
    rows, tags = rows_of(get("text.csv", text=STORY).content), bundled.tag(STORY)
    chosen = [(int(row["start"]), row["key"], float(row["score"])) for row in rows if row["rank"] == "1"]
    assert chosen == [(tag.start, tag.sense.key, pytest.approx(tag.sense.score, abs=1e-4)) for tag in tags]
    for _, group in itertools.groupby(rows, lambda row: row["start"]):
        scores = [float(row["score"]) for row in group]
        assert scores == sorted(scores, reverse=True) and sum(scores) < 1.001
    rivals = {row["key"]: float(row["score"]) for row in rows if row["text"] == "fee" or row["text"] == "charged"}
    sentence = STORY.partition(". ")[2]
    expected = {sense.key: sense.score for word in ("fee", "charged") for sense in bundled.disambiguate(word, sentence)}
    assert len(rivals) > 3
    assert rivals == pytest.approx({key: expected[key] for key in rivals}, abs=0.02)


def test_another_language_shows_the_translation(get):
    pairs = {(row["table"], row["word"]) for row in rows_of(get("compare.csv", q="dog", other="es").content)}
    assert pairs == {("English", "dog"), ("Spanish", "perro")}
    page = get("compare", q="dog", other="es", q2="gato").text
    assert ">gato</h2>" in page and re.search(r"In Spanish:\s+<a[^>]*>perro</a>", page)


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("elephnat", r"made up from.*misspelling of\s+<a [^>]*>elephant</a>"),
        ("zorpish quux", r"no row for <bdi>zorpish quux</bdi>, so its vector is made up from\s+<code"),
        ("?!?!", "can make nothing of it"),
        ("BANKERS", r"Found as\s+<a [^>]*>bankers</a>"),
    ],
)
def test_a_word_with_no_row_is_explained(get, word, said):
    assert re.search(said, get("word", q=word).text, re.DOTALL)


def test_a_saved_map_has_its_legend_and_no_links(get, bundled):
    svg, meaning = get("word.svg", q="spring").content, bundled.meanings("spring")[0]
    assert any(label.startswith(f"1. {meaning.share:.0%} {meaning.gloss[:10]}") for label in labels_of(svg))
    assert b"href=" not in svg and len(labels_of(svg)) > 25


def test_a_search_gives_more_hits_on_request(get):
    assert len(rows_of(get("search.csv", q="onion").content)) == 20
    assert "n=40" in get("search", q="onion").text
    assert len(rows_of(get("search.csv", q="onion", n=40).content)) >= 30
    assert "Show more" not in get("search", q="onion", n=40).text
    assert rows_of(get("search.csv", q="refund").content)[0]["passage"].startswith("'=A refund")


@settings(max_examples=12)
@given(st.sampled_from(["word", "text", "compare", "search"]), st.sampled_from(["en", "odd"]), st.text(max_size=30))
def test_any_text_gets_a_page_and_stays_text(get, view, table, text):
    answer = get(view, q=f"{text}<blink>", text=f"{text}<blink>", n=text, table=table)
    assert answer.status_code == (400 if (view, table) == ("text", "odd") else 200)
    assert "&lt;blink&gt;" in answer.text and "<blink" not in answer.text


# Guards


def test_it_listens_on_loopback_alone(server):
    listening = [each.laddr for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", server.port)]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000"}, 200),  # as through a forwarded port
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_it_answers_only_to_its_own_name_and_pages(get, headers, status):
    answer = get("search", headers, q="volcano")
    assert (answer.status_code, "lava" in answer.text) == (status, status == 200)


def test_an_address_cannot_name_a_path(get, odd_table):
    answer = get("word", q="bank", table=str(odd_table))
    assert answer.status_code == 400 and "no table named" in answer.text


@pytest.mark.parametrize(("length", "status"), [(10_001, 400), (3_000_000, 413)])
def test_an_oversized_text_gets_a_message(server, http, length, status):
    answer = http.post(f"{server.origin}/text", {"text": "x" * length})
    assert answer.status_code == status and "10,000" in answer.text and "staticlookup tag FILE" in answer.text
    assert ("x" * length in answer.text) == (status == 400)


def test_other_faults_get_a_page_with_the_cause(get):
    assert "may have 200 characters, and this has 201" in get("word", q="x" * 201).text
    assert "this has 2,001" in get("search", q="x" * 2001).text
    assert "10,001 characters" in get("text", text="x" * 10_001).text
    assert "there is no such page" in get("elsewhere").text
    assert [get(view).status_code for view in ("", "word.csv", "word.svg", "text.csv")] == [200, 404, 404, 404]


def test_a_busy_port_gets_a_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert re.match(f"error: cannot listen on port {port}: .*--port", cli("explore", "--port", port).error)


# One file


def test_a_page_replaces_only_its_own_kind(cli, folder, tmp_path):
    page, write = tmp_path / "page.html", partial(cli, "explore", "bank", "--table", folder, "--out")
    assert not write(page).error and not write(page).error
    assert "the slope beside a river" in page.read_text("utf-8") and str(folder.parent) not in page.read_text("utf-8")
    page.write_text("<html>my own")
    assert "--overwrite" in write(page).error and page.read_text() == "<html>my own"
    assert not write(page, "--overwrite").error
    assert "an input" in write(folder / "page.html").error


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--out", "page.html"], "name the word"),
        (["bank", "--out", "page.csv"], "ends in .html"),
        (["?!", "--out", "page.html"], "can make nothing of"),
        (["bank", "--out", "page.html", "--index", "ix"], "cannot search an index"),
        (["--index", "ix", "--port", "0"], "ix"),
    ],
)
def test_the_command_refuses_what_it_cannot_do(cli, folder, tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    assert said in cli("explore", *arguments, "--table", folder).error
    assert not list(tmp_path.iterdir())


def test_a_page_of_another_language_or_of_senses_alone(cli, store, table_data, tmp_path):
    page = tmp_path / "page.html"
    assert not cli("explore", "perro", "--language", "es", "--compare", "en", "--out", page).error
    assert re.findall(r'<h2 lang="(..)" dir="auto">(\w+)', page.read_text("utf-8")) == [("es", "perro"), ("en", "dog")]
    senses = store(TableData({name: table_data.parts[name] for name in ("senses", "synsets")}, table_data.about))
    assert not cli("explore", "bank", "--table", senses, "--out", page).error
    assert "a lender" in page.read_text("utf-8")


# In a browser


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium")):
        pytest.skip("needs the browser chromium on the PATH, as from `apt-get install chromium`")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=path, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )


@pytest.fixture
def page(browser, server):
    """It fails the test if a script fails, the policy stops anything, or anything is loaded beside the page."""
    faults = []
    with browser.new_context(base_url=server.origin) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
        yield page
    assert not faults


def saved(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).first.click()
    return download.value.path().read_bytes()


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def test_a_visitor_types_a_word_clicks_on_and_goes_back(page, bundled):
    page.goto("/")
    page.wait_for_selector("input:focus")
    page.keyboard.type("spring")
    press(page, "Enter")
    assert page.locator(".meaning").count() == len(bundled.meanings("spring"))
    labels = page.locator("figure text").evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")
    assert len(labels) > 25
    for a, b in itertools.combinations(labels, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
    neighbour = page.locator("figure svg a text").first
    word = neighbour.text_content()
    assert word in labels_of(saved(page, "Save as SVG"))
    assert word in [row["neighbour"] for row in rows_of(saved(page, "Save as CSV"))]
    with page.expect_navigation():
        neighbour.click()
    assert page.inner_text("h1") == word
    page.go_back()
    assert (page.inner_text("h1"), page.input_value("input")) == ("spring", "spring")
    page.set_viewport_size({"width": 320, "height": 640})
    assert fits(page)


def test_a_text_is_read_by_keyboard_at_a_phones_width(page, bundled):
    text, card = f"\n{STORY}\n{MARKUP}", page.locator(".candidates:visible")
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto("/text")
    page.fill("textarea", text)
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    press(page, "Enter")
    page.goto(page.url)  # as a bookmark
    assert page.input_value("textarea") == text and not card.count()
    shown = (
        "all => { all = all.cloneNode(true); all.querySelectorAll('.cue, .candidates').forEach(each => each.remove()); "
    )
    assert page.locator(".tagged").evaluate(shown + "return all.textContent }") == text
    page.focus("button")
    for tag in bundled.tag(text)[:4]:
        page.keyboard.press("Tab")
        assert card.locator(".candidate").first.text_content().endswith(tag.sense.gloss)
        assert card.bounding_box()["x"] >= 0 and fits(page)
    page.keyboard.press("Escape")
    assert not card.count()
    page.locator(".written").first.hover()
    assert bundled.tag(text)[0].sense.gloss in card.text_content()
    press(page, "Enter")
    assert page.inner_text("h1") == tag.text


def test_a_tables_keys_stay_text_beside_another_table(page, server):
    page.goto(server.start)
    left, right = (page.locator(".entry").nth(i) for i in (0, 1))
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert set(right.locator(".nearest a").all_text_contents()) == set(ODD_KEYS[1:])
    assert {"</text></svg><script>", "$x^2$"} <= set(right.locator("svg text").all_text_contents())
    assert not page.locator("main img, main script").count()
    assert "'=1+1" in [row["neighbour"] for row in rows_of(saved(page, "Save as CSV"))]
    with page.expect_navigation():
        right.locator("svg text", has_text="a&b").click()
    assert right.locator("h2").inner_text() == "a&b #c?d=e"
    page.set_viewport_size({"width": 320, "height": 640})
    assert fits(page)


def test_a_search_marks_the_passage_and_its_words(page):
    page.goto("/search")
    page.fill("input", "volcanoes")
    press(page, "Enter")
    hit = page.locator(".hit").first
    assert "minutes" in hit.locator("h2").inner_text() and "lava reached" in hit.locator("mark").inner_text()
    assert hit.locator("mark b").all_inner_texts() == ["volcano"]
    assert len(hit.locator("mark").inner_text()) < len(hit.locator(".excerpt").inner_text()) < 2000
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto("/search?q=refund")
    assert hit.inner_text().count(MARKUP) == 3 and not page.locator("img").count() and fits(page)


def test_one_file_shows_a_word_with_no_server(page, cli, odd_table, tmp_path):
    assert not cli("explore", MARKUP, "--table", odd_table, "--out", tmp_path / "page.html").error
    page.goto((tmp_path / "page.html").as_uri())
    assert page.inner_text("h1") == MARKUP and page.locator("svg text").count() == len(ODD_KEYS)
    assert not page.locator("img, script, form, a:not([download])").count()
    assert "熊猫" in labels_of(saved(page, "Save as SVG"))
    assert len(rows_of(saved(page, "Save as CSV"))) == len(ODD_KEYS) - 1


def test_another_sites_page_reads_nothing(browser, server, tmp_path):
    target = f"{server.origin}/search?{urlencode({'q': 'volcano'})}"
    (tmp_path / "index.html").write_text(f'<iframe src="{target}"></iframe><a href="{target}">link</a>')
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, browser.new_context() as context:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        (page := context.new_page()).goto(f"http://127.0.0.1:{site.server_port}")
        site.shutdown()
        assert page.evaluate("url => fetch(url).then(answer => answer.text(), () => 'refused')", target) == "refused"
        assert "lava" not in page.frames[1].content()
        with page.expect_navigation():
            page.click("a")
        assert "does not answer other sites" in page.inner_text("body")
        page.goto(target)
        assert "lava" in page.inner_text("body")
