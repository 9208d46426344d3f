"""What adapting gains and costs, beside gensim's word2vec on the same text.

    python -m benchmarks.adapting [--dev] [--show] [jargon] [search] [speed]

`--dev` takes the corpora and collections that the settings were chosen on. The probes of jargon.tsv and
jargon_senses.tsv are model-labelled. It needs STATICLOOKUP_DATA, Git's manual pages, and for --dev NLTK's Reuters.
"""

import argparse
import multiprocessing
import random
import re
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import staticlookup
from benchmarks.jargon_corpora import CORPORA, collection, wikipedia
from staticlookup._table import lexicon_of
from staticlookup.documents import Index
from staticlookup.evaluate import evaluate
from staticlookup.evaluate._tasks.retrieval import ndcg

FIRST, USES = 5, 12
JARGON = {"dev": ["python", "finance"], "test": ["aerodynamics", "medicine", "git"]}
SEARCH = {"dev": ["cacm", "cosqa-dev", "xquad-en"], "test": ["cranfield", "medline", "dbpedia"]}
GENERAL = {"dev": ["simverb", "men", "stsb-dev"], "test": ["simlex", "men", "stsb"]}
# Its defaults suit far more text, so on these corpora it also runs as it is usually tuned for little.
WORD2VEC = {"word2vec": {}, "word2vec, tuned": {"sg": 1, "epochs": 15, "min_count": 3}}


def probes(file: str, corpus: str) -> dict[str, set[str]]:
    rows = (line.split("\t") for line in Path(__file__).with_name(file).read_text(encoding="utf-8").splitlines()[2:])
    return {term: set(answers.split()) for name, term, answers in rows if name == corpus}


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def word2vec(texts, **settings):
    from gensim.models import Word2Vec

    return Word2Vec(list(map(words_of, texts)), workers=1, seed=0, **settings).wv


def neighbours(vectors, term: str, **options) -> list[str]:
    """A term with no row is composed, or for word2vec the mean of its words."""
    if isinstance(vectors, staticlookup.Table):
        query = term if term in vectors else vectors.lookup(term).vector
    elif not (query := [word for word in term.split() if word in vectors]):
        return []
    return [key.lower() for key, _ in vectors.most_similar(query, topn=FIRST, **options)]


def answered(table, vectors, asked: dict[str, set[str]], show: bool = False, **options) -> float:
    def forms(word):
        return {word, word.removesuffix("s"), *(lemma for _, lemma in lexicon_of(table).lemmas(word))}

    right = 0
    for term, answers in asked.items():
        found = neighbours(vectors, term, **options)
        right += (is_right := any(forms(word) & answers for word in found))
        if show and not is_right:
            print(f"    {term}: {', '.join(found)}")
    return right / len(asked)


def tagged_rightly(table, texts: list[str], asked: dict[str, set[str]]) -> float:
    """The share of some uses of each word that get the sense which it nearly always has in that field."""
    shares, cut = [], [text.split() for text in random.Random(1).sample(texts, len(texts))]
    for word, synsets in asked.items():
        places = [(words, words.index(word)) for words in cut if word in words][:USES]
        found = [table.disambiguate(word, " ".join(words[max(0, i - 15) : i + 16]))[0] for words, i in places]
        shares += [np.mean([sense.synset in synsets for sense in found])] if found else []
    return float(np.mean(shares))


def general(table, split: str) -> np.ndarray:
    return np.array(
        [result.score for result in evaluate(table, GENERAL[split], unknown="lookup", offline=True).results]
    )


def losses(table, split: str, before: np.ndarray) -> str:
    return ", ".join(f"{name} {x:+.3f}" for name, x in zip(GENERAL[split], general(table, split) - before, strict=True))


def adapted(table, texts):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        start, mine = time.process_time(), table.adapt(Path(folder, "mine"), texts)
        size = sum(path.stat().st_size for path in Path(folder, "mine").iterdir())
        words = mine.about["adaptation"]["words"]
        return mine, f"{words:,} words, {time.process_time() - start:.1f} s of CPU, {size / 1e6:.1f} MB"


def jargon(table, split: str, show: bool) -> None:
    before = general(table, split)
    for name in JARGON[split]:
        texts, asked, senses = CORPORA[name](), probes("jargon.tsv", name), probes("jargon_senses.tsv", name)
        mine, cost = adapted(table, texts)
        print(f"{name}: {cost}; {losses(mine, split, before)}")
        scores = {"before": answered(table, table, asked), "adapted": answered(table, mine, asked, show)}
        scores["adapted, without variants"] = answered(table, mine, asked, exclude_variants=True)
        for label, settings in WORD2VEC.items() if split == "test" else ():
            scores[label] = answered(table, word2vec(texts, **settings), asked)
        print(f"  {len(asked)} terms: " + "; ".join(f"{label} {score:.2f}" for label, score in scores.items()))
        shares = (f"{tagged_rightly(each, texts, senses):.2f}" for each in (table, mine))
        print(f"  the senses of {len(senses)} words: " + " to ".join(shares), flush=True)


def searched(table, found) -> float:
    answers = Index(found.documents, table).search_batch(found.queries, 10, mode="vector")
    return float(ndcg([[hit.index for hit in hits] for hits in answers], found).mean())


def search(table, split: str, show: bool) -> None:
    before, gains = general(table, split), []
    for name in SEARCH[split]:
        mine, cost = adapted(table, (found := collection(name)).documents)
        then, now = searched(table, found), searched(mine, found)
        gains.append(now - then)
        print(f"{name}: nDCG@10 {then:.3f} to {now:.3f}; {cost}; {losses(mine, split, before)}", flush=True)
    print(f"mean gain {np.mean(gains):+.3f}")


def timed(is_ours: bool, words: int) -> str:
    """It runs in a process of its own, for the peak of memory. word2vec's time is without tokenising."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with (path := Path(folder, "corpus.txt")).open("w", encoding="utf-8") as file:
            file.writelines(f"{text if is_ours else ' '.join(words_of(text))}\n" for text in wikipedia(words))
        start = time.process_time()
        if is_ours:
            with path.open(encoding="utf-8") as file:
                staticlookup.load().adapt(Path(folder, "mine"), file)
        else:
            from gensim.models import Word2Vec

            Word2Vec(corpus_file=str(path), workers=1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        return f"{time.process_time() - start:.0f} s of CPU, at most {peak:,.0f} MB"


def speed(table, split: str, show: bool) -> None:
    for is_ours, words in ((True, 10_000_000), (False, 10_000_000), (True, 30_000_000)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            result = pool.submit(timed, is_ours, words).result()
        print(f"{'adapt' if is_ours else 'word2vec'}, {words:,} words of Wikipedia: {result}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["jargon", "search", "speed"])
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--show", action="store_true", help="print the terms that were missed")
    options = parser.parse_args()
    for part in options.parts:
        run = {"jargon": jargon, "search": search, "speed": speed}[part]
        run(staticlookup.load(), "dev" if options.dev else "test", options.show)
