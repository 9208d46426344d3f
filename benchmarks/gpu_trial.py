"""All that should be run on a GPU, in under ten minutes: its tests, a real build, and the benchmarks with a profile.

python benchmarks/gpu_trial.py [--corpus PATH] [--model ID|DIR] [--random-weights]

With no network, carry all-MiniLM-L6-v2 in the Hugging Face cache for the tests and the build. For the benchmarks,
--random-weights needs only a folder with the model's configuration and tokenizer.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
import transformers

ROOT = Path(__file__).parents[1]
SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def with_random_weights(model, folder):
    torch.manual_seed(0)
    transformers.AutoModel.from_config(transformers.AutoConfig.from_pretrained(model)).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(model).save_pretrained(folder)
    return folder


def passes(title, *arguments):
    print(f"\n== {title}", flush=True)
    start = time.perf_counter()
    code = subprocess.run([sys.executable, *map(str, arguments)], check=False).returncode
    print(f"== {title}: {'FAILED' if code else 'done'} in {time.perf_counter() - start:.0f} s", flush=True)
    return not code


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", default="wordnet:", help="about 50 MB of text suits an H100")
    parser.add_argument("--model", default="sentence-transformers/all-mpnet-base-v2")
    parser.add_argument("--random-weights", action="store_true")
    arguments = parser.parse_args()
    if not torch.cuda.is_available() and not torch.backends.mps.is_available():
        sys.exit("error: this install of torch finds no GPU")
    with tempfile.TemporaryDirectory() as scratch:
        model = arguments.model
        if arguments.random_weights:
            model = with_random_weights(model, Path(scratch, "random"))
        table, corpus = Path(scratch, "table"), ["--corpus", arguments.corpus]
        builder, library = (
            f"from {name} import main; main()" for name in ("staticlookup_builder.cli", "staticlookup._cli")
        )
        speed = ROOT / "benchmarks" / "model_speed.py"
        results = [
            passes("tests", "-m", "pytest", "-q", ROOT / "tests" / "builder" / "teacher" / "test_gpu.py"),
            passes("build", "-c", builder, "build", table, "--model", SMALL_MODEL, *corpus),
            passes("neighbours", "-c", library, "similar", "bank", "--table", table),
            passes("tokens", speed, "tokens", "--model", model, *corpus, "--contexts", 200, "--profile"),
            passes("contexts", speed, "contexts", "--model", model, *corpus),
        ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
