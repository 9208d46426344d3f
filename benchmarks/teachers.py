"""The same small build with each kind of teacher: python benchmarks/teachers.py FOLDER [TEACHER]...

Every second word of MEN, all four levels, and 3 contexts from WordNet's text. Tables already in FOLDER are kept.
"""

import argparse
import json
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import staticlookup
import staticlookup_builder
from staticlookup._maths.linalg import unit
from staticlookup.evaluate import evaluate
from staticlookup.evaluate._tasks.catalogue import load_task

TEACHERS = {
    "all-MiniLM-L6-v2": {"model": "sentence-transformers/all-MiniLM-L6-v2"},
    "gpt2": {"model": "openai-community/gpt2"},
    "gpt2, layer 4": {"model": "openai-community/gpt2", "layers": 4},
    "t5-small": {"model": "google-t5/t5-small"},
    "e5-small-v2": {"model": "intfloat/e5-small-v2"},
    "e5-small-v2, no prompt": {"model": "intfloat/e5-small-v2", "prompt": ""},
    "gpt2, last layer": {"model": "openai-community/gpt2", "layers": -1},
    "all-MiniLM-L12-v2": {"model": "sentence-transformers/all-MiniLM-L12-v2"},
    "all-mpnet-base-v2": {"model": "sentence-transformers/all-mpnet-base-v2"},
    "bert-base-uncased, last layer": {"model": "google-bert/bert-base-uncased", "layers": -1},
    "roberta-base, last layer": {"model": "FacebookAI/roberta-base", "layers": -1},
    "paraphrase-multilingual-MiniLM-L12-v2": {"model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"},
    "SmolLM2-135M-Instruct, layer 10": {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "layers": 10},
    "flan-t5-small": {"model": "google/flan-t5-small"},
    "distilbert-base-uncased, last layer": {"model": "distilbert/distilbert-base-uncased", "layers": -1},
    "xlm-roberta-base, last layer": {"model": "FacebookAI/xlm-roberta-base", "layers": -1},
}


def peak_of_build(out, settings):
    words = sorted({word.lower() for word in load_task("men").words})[::2]
    staticlookup_builder.build(out, vocab=words, corpus="wordnet:", contexts=3, pieces=300, semcor=False, **settings)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def tokens_per_second(table, settings):
    from staticlookup_builder.runtime.devices import resolve_device
    from staticlookup_builder.teacher.encoder import Encoder
    from staticlookup_builder.teacher.model import Model
    from staticlookup_builder.teacher.tokenizer import WHOLE, Spans

    model = Model(settings["model"], prompt=settings.get("prompt"))
    layers = model.resolve_layers(table.about["recipe"]["layers"])
    encoder = Encoder(model, layers, table.about["model"]["backend"], resolve_device("auto"))
    texts = [f"{word} is one of many words whose vectors are compared here" for word in table.index_to_key[:200]]
    return encoder.tokens_per_second(encoder.tokenise(Spans.of(texts, [(i, WHOLE, WHOLE) for i in range(len(texts))])))


def cosines_between_senses_of_a_word(table):
    lemmas = np.array([key.partition("%")[0] for key in table.senses.index_to_key])
    vectors = unit(table.senses.vectors)
    return (vectors @ vectors.T)[np.triu(lemmas[:, None] == lemmas, 1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("teachers", nargs="*", default=list(TEACHERS), help=", ".join(map(repr, TEACHERS)))
    arguments = parser.parse_args()
    print("| Teacher | MEN | By closest senses | Senses' cosine | Over 0.9 | Precision | Tokens/s | Peak GB |")
    for name in arguments.teachers:
        out, peak = arguments.folder / name, arguments.folder / f"{name}.json"
        if not peak.exists():
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
                peak.write_text(json.dumps(child.submit(peak_of_build, out, TEACHERS[name]).result()))
        table = staticlookup.load(out)
        words, senses = evaluate(table, ["men", "men-maxsim"]).results
        cosines = cosines_between_senses_of_a_word(table)
        print(
            f"| {name} | {words.score:.2f} ({words.low:.2f} to {words.high:.2f}, {words.scored} pairs) "
            f"| {senses.score:.2f} | {cosines.mean():.2f} | {(cosines > 0.9).mean():.1%} "
            f"| {table.about['model']['backend']} | {tokens_per_second(table, TEACHERS[name]):,.0f} "
            f"| {json.loads(peak.read_text()) / 1e9:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
