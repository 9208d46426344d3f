import json

import numpy as np
import pytest
from huggingface_hub import DatasetCard

import staticlookup
from staticlookup_builder.cli import main
from tests.library.sources.conftest import sample
from tests.library.sources.stand_in_hub import READ_TOKEN, RESET_SECONDS, TOKEN
from tests.tables import Part, TableData, flip_a_bit, write_table

NAME = "owner/vectors"
LEVELS = ("words", "senses", "concepts", "synsets")
# The client's large-file upload calls its own HTTP library in a deprecated way.
pytestmark = pytest.mark.filterwarnings("ignore:Use 'content=<...>' to upload:DeprecationWarning")


@pytest.fixture
def publish(cli, table, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    return lambda *options, name=NAME: cli("publish", table, name, *options, main=main)


def published_card(hub):
    return hub.repositories[NAME].files["README.md"].decode()


def test_a_release_is_one_commit_that_loads_back(publish, cli, hub, table):
    files = {path.name: path.read_bytes() for path in table.iterdir()}
    (table / "private-notes.txt").write_text("not for others")
    result = publish("--tag", "v1.0", "--licence", "CC-BY-4.0")
    repository = hub.repositories[NAME]
    assert not result.error and repository.head in result.out
    assert (len(repository.commits), repository.tags, repository.private) == (2, {"v1.0": repository.head}, False)
    assert set(repository.files) == {*files, *(f"{part}.parquet" for part in LEVELS), ".gitattributes"}
    assert [name for name in files if repository.files[name] != files[name]] == ["README.md"]
    assert DatasetCard(published_card(hub)).data.license == "cc-by-4.0"
    # Large files went up both whole and in parts.
    assert {path.count("/") for method, path in hub.requests if method == "PUT"} == {2, 3}
    np.testing.assert_array_equal(staticlookup.load(f"{NAME}@v1.0").vectors, sample().parts["words"].matrix)
    assert not cli("verify", NAME).error


def test_a_later_release_replaces_the_table_and_nothing_else(publish, hub, table):
    publish("--tag", "v1")
    repository = hub.repositories[NAME]
    repository.commit({**repository.files, "words.csv": b"someone's own file"})
    write_table(table, TableData({"words": sample(seed=1).parts["words"]}))
    assert not publish("--tag", "v2").error
    assert set(repository.files) == {
        ".gitattributes",
        "words.csv",
        "words.parquet",
        *(path.name for path in table.iterdir()),
    }
    assert len(staticlookup.load(f"{NAME}@v1").senses) == 2
    np.testing.assert_array_equal(staticlookup.load(NAME).vectors, sample(seed=1).parts["words"].matrix)


def test_publishing_the_same_table_again_adds_no_commit(publish, hub):
    assert not publish().error and not publish().error
    assert len(hub.repositories[NAME].commits) == 2


def test_private_is_never_published_in_public(publish, hub):
    assert not publish("--private").error and not publish().error
    assert hub.repositories[NAME].private
    hub.repositories[NAME].private = False
    assert "exists and is public" in publish("--private", "--tag", "v2").error
    assert len(hub.repositories[NAME].commits) == 2


def test_a_tag_never_moves(publish, hub, table):
    publish("--tag", "v1")
    write_table(table, sample(seed=1))
    assert "already has a tag or branch v1" in publish("--tag", "v1").error
    assert len(hub.repositories[NAME].commits) == 2


@pytest.mark.parametrize("name", ["train.csv", "manifest.json"])
def test_another_dataset_is_not_overwritten(publish, hub, tmp_path, name):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / name).write_text("{}")
    commit = hub.put(NAME, tmp_path / "other")
    assert "holds something other than a table" in publish().error
    assert hub.repositories[NAME].head == commit


def test_a_dry_run_needs_no_token_and_sends_nothing(publish, hub, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    result = publish("--dry-run", "--tag", "v1")
    assert f'staticlookup.load("{NAME}@v1")' in result.out and "words.safetensors" in result.out
    assert "needs a Hugging Face token" in publish().error
    assert hub.requests == []


@pytest.mark.parametrize(("token", "message"), [("expired", "refused the token"), (READ_TOKEN, "has no permission")])
def test_a_wrong_token_is_named_but_not_shown(publish, hub, monkeypatch, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    error = publish().error
    assert message in error and token not in error
    assert hub.repositories == {}


def test_a_failed_upload_commits_nothing_and_can_be_run_again(publish, hub):
    hub.broken = r"/lfs/\w+/2"
    assert "status 400 (out of order)" in publish("--tag", "v1").error
    assert (len(hub.repositories[NAME].commits), hub.repositories[NAME].tags) == (1, {})
    hub.broken = "/tag/"
    assert "which was published" in publish("--tag", "v1").error
    hub.broken = None
    assert not publish("--tag", "v1").error
    assert (len(hub.repositories[NAME].commits), list(hub.repositories[NAME].tags)) == (2, ["v1"])


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_waited_for_at_every_request(publish, hub, table, monkeypatch, status):
    monkeypatch.setattr("time.sleep", (waits := []).append)
    for release in (1, 2):
        hub.refuse_at_first(status)
        write_table(table, sample(seed=release))
        assert not publish("--tag", f"v{release}").error
    assert (len(hub.repositories[NAME].commits), list(hub.repositories[NAME].tags)) == (3, ["v1", "v2"])
    assert (min(waits) >= RESET_SECONDS) == (status == 429)


@pytest.mark.parametrize("place", ["/api/datasets/", "/validate-yaml", "/create"])
def test_a_hub_that_stays_busy_is_given_up_on(publish, hub, monkeypatch, place):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    hub.busy = lambda method, path: place in path and 503
    assert "status 503 (Service Unavailable); try again later" in publish().error
    assert not hub.repositories


def test_the_hubs_own_objections_are_passed_on_before_anything_is_made(publish, hub):
    assert '"license" must be one of' in publish("--licence", "made-up").error
    assert not hub.repositories
    assert not publish("--private").error
    assert '"license" must be one of' in publish("--licence", "made-up").error
    hub.stop()
    assert "cannot be reached" in publish().error


def test_mistakes_are_caught_before_any_request(publish, hub, table):
    assert "does not name a Hub repository" in publish(name="vectors").error
    assert "--tag v1" in publish(name=f"{NAME}@v1").error
    assert "cannot be a tag" in publish("--tag", "my release").error
    assert "licence identifiers" in publish("--licence", "mit\nviewer: true").error
    flip_a_bit(table / "words.safetensors")
    assert "checksum of words.safetensors" in publish().error
    assert hub.requests == []


def test_no_local_path_is_published(publish, hub, table, tmp_path):
    write_table(table, sample(about={"recipe": {"corpus": [str(tmp_path / "wiki.txt")]}}))
    assert not publish().error
    assert not any(tmp_path.name.encode() in content for content in hub.repositories[NAME].files.values())
    assert b"wiki.txt" in hub.repositories[NAME].files["manifest.json"]


def test_what_the_user_wrote_in_the_card_is_kept(publish, hub, table):
    with (table / "README.md").open("a") as card:
        card.write("\n## How to cite\n")
    publish()
    assert published_card(hub).endswith("-->\n\n## How to cite\n") and NAME in published_card(hub)
    (table / "README.md").write_text("# All mine\n")
    assert "is your own card" in publish("--licence", "mit").error
    publish()
    assert published_card(hub) == "# All mine\n"


def test_scores_come_from_the_evaluation(publish, cli, hub, table, tmp_path):
    write_table(table, sample(about={"knowledge": ["wordnet-relations"]}))
    pairs, scores = tmp_path / "pairs.tsv", tmp_path / "scores.json"
    pairs.write_text("".join(f"bank\tword{number}\t{number}\n" for number in (*range(9), 999)))
    scores.write_text(cli("eval", pairs, "--table", table, "--json").out)
    assert not publish("--scores", scores).error
    [row] = [line for line in published_card(hub).splitlines() if line.startswith("| `pairs.tsv` |")]
    assert f"{json.loads(scores.read_text())[0]['score']:.3f}" in row
    assert "9 of 10" in row and row.endswith("| WordNet's relations |")
    assert tmp_path.name not in published_card(hub)


def test_unusable_scores_are_refused(publish, table, tmp_path):
    write_table(tmp_path / "other", sample(seed=1))
    score = {"task": "men", "score": 0.5, "covered": 1, "total": 2}
    for content, message in [
        ("men 0.5", "Invalid JSON"),
        ([{**score, "score": "high"}], "entry 1, score"),
        ([{**score, "table": "a"}, {**score, "table": "b"}], "scores of 2 tables"),
        ([{**score, "table": str(tmp_path / "other")}], "scores of another table"),
    ]:
        (tmp_path / "scores.json").write_text(content if isinstance(content, str) else json.dumps(content))
        assert message in publish("--scores", tmp_path / "scores.json", "--dry-run").error


@pytest.mark.parametrize("path", [r"/lfs/\w+/2", "/commit/"])
def test_an_upload_cut_short_leaves_the_earlier_release_whole(publish, hub, table, monkeypatch, path):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between the client's retries
    assert not publish().error
    earlier = hub.repositories[NAME].files
    write_table(table, sample(seed=1))
    hub.cut = path
    assert "broke off" in publish("--tag", "v2").error
    assert (hub.repositories[NAME].files, hub.repositories[NAME].tags) == (earlier, {})
    hub.cut = None
    assert not publish("--tag", "v2").error
    np.testing.assert_array_equal(staticlookup.load(f"{NAME}@v2").vectors, sample(seed=1).parts["words"].matrix)


@pytest.mark.parametrize(("kept", "flag"), [("contexts", "--private"), ("sentences", "--with-sentences")])
def test_sentences_of_the_corpus_are_not_made_public_unasked(publish, hub, table, kept, flag):
    data = sample()
    width = data.parts["words"].matrix.shape[1]
    tensors = {"vectors": np.ones((1, width), np.float16), "text": np.frombuffer(b"Ann is ill.", np.uint8)}
    if kept == "contexts":
        tensors |= {"words": np.zeros(1, np.int32), "lines": np.zeros(1, np.int32)}
    write_table(table, TableData(data.parts, data.about, {kept: tensors}))
    assert f"keeps sentences of its corpus, in {kept}.safetensors" in publish().error
    assert not hub.requests
    assert not publish(flag).error
    assert f"{kept}.safetensors" in hub.repositories[NAME].files


def test_the_glosses_of_prototypes_are_sentences_of_the_corpus(publish, table):
    words = sample().parts["words"]
    senses = Part(["cell%k:1"], words.matrix[:1], texts={"gloss": ["Ann is ill."]})
    write_table(table, TableData({"words": words, "senses": senses}, {"steps": [{"name": "prototypes"}]}))
    assert "in senses.gloss.txt" in publish().error
