import base64
import csv
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from staticlookup.evaluate import evaluate, save_csv, save_html

KEYS = ["<script>document.title='ran'</script>", '"><img src=x>', "a&amp;b", "$x^$", "猫"]
NAMES = ["=1+1", "_<b>$\\bad$</b>猫"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def svg_texts(svg):
    return {text.strip() for text in ElementTree.fromstring(svg).itertext()}


@pytest.fixture(scope="module")
def evaluation(make_table, tmp_path_factory):
    random = np.random.default_rng(0)
    path = tmp_path_factory.mktemp("report") / "<i>.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows((KEYS[0], key, i) for i, key in enumerate([*KEYS, "<u>unknown"]))
    tables = {name: make_table({key: random.normal(size=3) for key in KEYS}) for name in NAMES}
    return evaluate(tables, [path, "geometry"])


@pytest.fixture(scope="module")
def report(evaluation, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    save_html(evaluation, path)
    return path


def check_page(html):
    page = Page(html)
    assert set(KEYS + NAMES) <= set(page.texts)
    assert "Unknown words (1): <u>unknown" in page.texts
    assert not {"script", "b", "i", "u"} & {tag for tag, _ in page.tags}
    links = [value for _, attrs in page.tags for name, value in attrs.items() if name in ("src", "href")]
    assert all(link.startswith(("data:", "#")) for link in links)
    return page


def test_the_report_is_self_contained_and_keeps_text_as_text(report):
    page = check_page(report.read_text(encoding="utf-8"))
    overview = next(attrs["src"] for tag, attrs in page.tags if tag == "img")
    assert set(NAMES) <= svg_texts(base64.b64decode(overview.partition(",")[2]))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_draws_every_plot(report, tmp_path):
    # The page forbids scripts, so one in a frame around it does the looking.
    (tmp_path / "frame.html").write_text(
        f"<iframe src='{report.as_uri()}' width=1200></iframe><script>onload = () => {{"
        "const page = frames[0].document, widths = [...page.images].map(image => image.naturalWidth);"
        "document.body.textContent = `widths ${widths} title ${page.title.slice(0, 10)}`}</script>"
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    flags += "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox"  # which cannot start for root, or under Ubuntu's AppArmor; the page is our own
    arguments = [
        "chromium",
        *flags.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "frame.html").as_uri(),
    ]
    seen = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    widths = re.search(r"widths ([\d,]+) title Evaluation", seen)[1].split(",")
    assert len(widths) == report.read_text(encoding="utf-8").count("<img ") == 11
    assert min(map(int, widths)) > 300


def test_csv_holds_every_result_and_no_formula(evaluation, tmp_path):
    save_csv(evaluation, tmp_path / "results.csv")
    with (tmp_path / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["score"]) if row["score"] else None for row in rows] == [r.score for r in evaluation.results]
    assert (rows[0]["table"], rows[1]["table"], rows[1]["paired_against"]) == ("'=1+1", NAMES[1], "'=1+1")
