"""Run the studies behind docs/reproduction.md: Hansen 2022's, with as many contexts as two cores can afford.

    python benchmarks/thesis_runs.py OUT --files enwiki/*.xz [--only NAME]... [--dry-run]

Other flags go to `builder study` and override a run's own, so `--contexts 1000` raises every run's contexts.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

BERT = "--model google-bert/bert-base-uncased"
SENTENCE_BERT = "--model sentence-transformers/bert-base-nli-mean-tokens"
GPT2 = "--model openai-community/gpt2"
GPT2_MEDIUM = "--model openai-community/gpt2-medium"
# A paragraph costs five times as many tokens as one of these sentences.
SENTENCES = "--set context=sentence --set preferred_length=6,30"
RUNS = {
    "bert-things": f"{BERT} {SENTENCES} --task things-rsa --task things-reweighted --contexts 5",
    "bert-simlex": f"{BERT} {SENTENCES} --task simlex --contexts 3",
    "bert-curve": f"{BERT} {SENTENCES} --task ws353 --subset 120 --contexts 50",
    "gpt2-ws353": f"{GPT2} {SENTENCES} --task ws353 --contexts 15",
    "bert-paragraphs": f"{BERT} --task ws353 --contexts 2 --windows 0,2,5",
    "bert-levels": f"{BERT} {SENTENCES} --task things-rsa --subset 200 --contexts 5 --levels word,sense,concept,synset",
    "sentence-bert": f"{SENTENCE_BERT} {SENTENCES} --task simlex --contexts 3",
    "gpt2-simlex": f"{GPT2} {SENTENCES} --task simlex --contexts 1 --layers 0,1,2,3",
    "gpt2-medium": f"{GPT2_MEDIUM} {SENTENCES} --task ws353 --contexts 1",
}
# THINGS has rare words. For the pair sets alone, the first two files hold enough.
NEED_EVERY_FILE = ("bert-things", "bert-levels")
COMMON = "--recipe thesis --levels word --windows none --set semcor=false"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--files", nargs="+", required=True, help="the corpus")
    parser.add_argument("--only", action="append", choices=RUNS)
    arguments, others = parser.parse_known_args()
    builder = Path(sys.executable).with_name("builder")
    for name in arguments.only or RUNS:
        print(f"== {name}", flush=True)
        corpus = [f"--corpus={file}" for file in arguments.files[: None if name in NEED_EVERY_FILE else 2]]
        flags = [*shlex.split(f"{COMMON} {RUNS[name]}"), *corpus, "--work", arguments.out / "work", *others]
        subprocess.run([builder, "study", arguments.out / name, *flags], check=True)


if __name__ == "__main__":
    main()
