import random
import zipfile

import pytest

import staticlookup
from staticlookup import InputError
from staticlookup_builder.corpus.sampling import sample_texts
from staticlookup_builder.lexicon.inflect import inflections
from staticlookup_builder.lexicon.vocabulary import make_build_keys
from staticlookup_builder.lexicon.wordnet import find_wordnet, load_wordnet, open_folder, read_semcor
from staticlookup_builder.pipeline.plan import make_targets
from staticlookup_builder.recipe import Recipe


def test_all_of_wordnet_is_read(wordnet):
    assert (wordnet.version, len(wordnet.synsets), len(wordnet.senses_by_lemma)) == ("3.0", 117_659, 147_306)
    assert len(wordnet.senses) == 206_941  # 37 fewer than its lemma entries, since 'Earth' and 'earth' share a key


def test_sense_keys_resolve_to_their_synsets(wordnet):
    assert wordnet.senses["deal%1:10:00::"].synset == "bargain.n.01"
    assert wordnet.senses["first%5:00:00:ordinal:00"].synset == "first.s.02"
    assert [sense.synset for sense in wordnet.senses_by_lemma["bank"][:2]] == [
        "bank.n.01",
        "depository_financial_institution.n.01",
    ]


def test_glosses_and_relations(wordnet):
    bank = wordnet.synsets["bank.n.01"]
    assert bank.definition == "sloping land (especially the slope beside a body of water)"
    assert bank.examples[0] == "they pulled the canoe up on the bank"
    assert bank.hypernyms == ("slope.n.01",)
    assert wordnet.senses["able%3:00:00::"].antonyms == ("unable%3:00:00::",)


def test_the_zip_that_nltk_downloads_reads_like_a_folder(wordnet, tmp_path, monkeypatch):
    """It holds only the adverbs that point to no other synset, so that it is quick to read."""
    folder = open_folder(find_wordnet(), "wordnet")
    kept = {
        "index.sense": lambda line: "%4:" in line,
        "data.adv": lambda line: line.startswith(" ") or " 000 | " in line,
        "adv.exc": bool,
    }
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora" / "wordnet.zip", "w") as archive:
        for file in (file for file in folder.iterdir() if file.is_file()):
            lines = filter(kept[file.name], file.read_text().splitlines()) if file.name in kept else ()
            archive.writestr(f"wordnet/{file.name}", "\n".join(lines))
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    assert find_wordnet() == tmp_path / "corpora" / "wordnet.zip"
    adverbs = {name: synset for name, synset in wordnet.synsets.items() if synset.pos == "r" and not synset.relations}
    assert load_wordnet().synsets == adverbs != {}


def test_a_damaged_wordnet_is_named(tmp_path):
    for name in ("data.noun", "index.sense"):
        (tmp_path / name).write_text("nonsense")
    with pytest.raises(InputError, match="damaged"):
        load_wordnet(tmp_path)


@pytest.mark.parametrize(
    ("lemma", "pos", "expected"),
    [
        ("hop", "v", {"hops", "hopped", "hopping"}),
        ("hope", "v", {"hopes", "hoped", "hoping"}),
        ("die", "v", {"dies", "died", "dying"}),
        ("see", "v", {"sees", "saw", "seen", "seeing"}),
        ("city", "n", {"cities"}),
        ("ice cream", "n", {"ice creams"}),
        ("happy", "a", {"happier", "happiest"}),
        ("beautiful", "a", set()),
        ("u", "n", set()),
        ("thi", "n", set()),
    ],
)
def test_inflections(wordnet, lemma, pos, expected):
    assert set(inflections(lemma, pos, wordnet)) == expected


def test_strict_synonyms(wordnet, morphology):
    def names(synset):
        return [sense.lemma for sense in morphology.strict_synonyms(wordnet.synsets[synset])]

    assert "automobile" in names("car.n.01")
    assert "machine" not in names("car.n.01")
    assert "anteater" not in names("aardvark.n.01")


def test_spellings(morphology):
    build_keys = make_build_keys(["ice cream", "iceskate", "blackbird", "in to", "into"], morphology)
    assert build_keys.spellings == [
        ("ice cream", "icecream"),
        ("iceskate", "ice skate"),
        ("blackbird",),
        ("in to",),
        ("into",),
    ]


def test_words_with_many_senses_get_more_contexts_for_them(morphology):
    targets = make_targets(make_build_keys(["bank", "aardvark"], morphology), morphology, Recipe(contexts=10))
    assert [target.quota for target in targets.all[:2]] == [10, 10]
    assert {target.spellings[0]: target.quota for target in targets.all[targets.first_lemma :]} == {
        "bank": 40,
        "aardvark": 10,
    }


def test_a_form_is_a_candidate_only_for_its_own_parts_of_speech(morphology):
    build_keys = make_build_keys(["bank", "grind", "in"], morphology)
    forms = make_targets(build_keys, morphology, Recipe()).senses_of_form
    assert {build_keys.senses[i].pos for i in forms["banked"]} == {"v"}
    assert {build_keys.senses[i].pos for i in forms["banks"]} == {"n", "v"}
    assert "ground" not in forms
    assert "in" not in forms


def test_case_variants_in_the_vocabulary_split_by_case():
    targets = make_targets(make_build_keys(["apple", "Apple", "Paris"], None), None, Recipe())
    sample = sample_texts(["Now Apple sold an apple, APPLE too, in PARIS and paris"], targets.all, 0, (0, 99))
    assert sample.frequency.tolist() == [2, 1, 2]


def test_semcor_tags_point_at_their_words(tmp_path):
    for section in ("brown1", "brown2", "brownv"):
        (tmp_path / section / "tagfiles").mkdir(parents=True)
    (tmp_path / "brown1" / "tagfiles" / "a.xml").write_text(
        '<contextfile><s><wf lemma="person" lexsn="1:03:00::" pn="person">Ann_Lee</wf>'
        '<wf lemma="take_place" lexsn="2:30:00::">took_place</wf><punc>.</punc></s></contextfile>'
    )
    assert list(read_semcor(tmp_path)) == [("Ann Lee took place.", [(8, 18, "take_place%2:30:00::")])]


def test_the_bundled_tables_hypernyms_are_wordnets(wordnet):
    table = staticlookup.load()
    names = random.Random(0).sample(sorted(wordnet.synsets), 300)
    for name in [*names, "breathe.v.01", "entity.n.01"]:  # the last two have one offset
        synset = table.synset(name)
        assert set(synset.hypernyms) == set(wordnet.synsets[name].hypernyms)
        assert all(name in table.synset(above).hyponyms for above in synset.hypernyms)
