"""Turkish finds its lemmas by the grammar, since simplemma's dictionary may be for non-commercial use only."""

import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def turkish(english):
    return english.language("tr")


@pytest.mark.parametrize(
    ("form", "lemma"),
    [
        ("KÖPEKLERİMİZDEN", "köpek"),
        ("kitaplarınızdaki", "kitap"),
        ("balığımızı", "balık"),
        ("burnumuzdan", "burun"),
        ("hakkınızdan", "hak"),
        ("gidiyormuşsunuz", "gitmek"),
        ("bekliyormuş", "beklemek"),
        ("içmeyeceğiz", "içmek"),
        ("sattıklarımız", "satmak"),
    ],
)
def test_a_rare_form_finds_its_lemma(turkish, form, lemma):
    assert turkish.lookup(form).key == lemma


@pytest.mark.parametrize("word", ["köpekxyz", "evrelax", "kitapllar", "atwood1"])
def test_a_word_that_only_starts_like_one_has_no_row(turkish, word):
    assert word not in turkish


def test_a_common_form_has_its_lemmas_senses(turkish):
    assert "dog.n.01" in [sense.synset for sense in turkish.senses_of("köpekler")]


def test_simplemma_is_never_loaded():
    program = (
        "import sys, staticlookup; turkish = staticlookup.load().language('tr'); "
        "turkish.encode('Köpeklerimizden korkuyormuşsunuz, zzqx.'); sys.exit('simplemma' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
