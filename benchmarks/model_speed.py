"""The builder's encoding beside plain transformers, in one run, on a CPU or a GPU.

python benchmarks/model_speed.py tokens [--model ID] [--corpus PATH] [--profile]
python benchmarks/model_speed.py contexts --corpus PATH [--words 20000] [--contexts 10]

`tokens`: tokens/s beside length-sorted fp32 transformers, and how well finished rows agree with fp32.
`contexts`: context vectors/s beside the usual script, which encodes a random sentence for each occurrence.
Without --corpus the text is WordNet's.
"""

import argparse
import gc
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers

from staticlookup._maths.linalg import unit
from staticlookup_builder.pipeline.assemble import assemble
from staticlookup_builder.pipeline.encode import encode_plan, make_encoder
from staticlookup_builder.pipeline.inputs import open_inputs
from staticlookup_builder.pipeline.plan import choose_vocabulary, make_plan
from staticlookup_builder.recipe import Recipe, load_recipe
from staticlookup_builder.runtime.devices import describe_device, resolve_device
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.teacher.choose import choose_backend, trial_samples
from staticlookup_builder.teacher.shard import Job, run_job


class Plain:
    """transformers as its documentation shows it."""

    def __init__(self, model, device):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(model)
        self.network = transformers.AutoModel.from_pretrained(model).to(device).eval()
        self.batch_size = 32 if device.type == "cpu" else 256
        self.seconds([("warming up", 0, 7)])

    @torch.inference_mode()
    def seconds(self, occurrences):
        start, vectors = time.perf_counter(), []
        for first in range(0, len(occurrences), self.batch_size):
            batch = occurrences[first : first + self.batch_size]
            inputs = self.tokenizer([text for text, _, _ in batch], padding=True, truncation=True, return_tensors="pt")
            states = self.network(**inputs.to(self.network.device)).last_hidden_state
            for row, (_, begin, end) in enumerate(batch):
                tokens = inputs.char_to_token(row, begin) or 0, inputs.char_to_token(row, end - 1) or 0
                vectors.append(states[row, tokens[0] : tokens[1] + 1].mean(dim=0))
        torch.stack(vectors).cpu()
        return time.perf_counter() - start


def seconds_to_run(job, encoder):
    """Tokenising, the model, pooling, accumulating and writing the shards."""
    encoder.encode(job.spans.select(np.arange(8)))
    with tempfile.TemporaryDirectory() as folder, (work := WorkFolder(Path(folder))).locked():
        start = time.perf_counter()
        run_job(job, encoder, work)
        return time.perf_counter() - start


def occurrences_of(sample, chosen):
    return [(sample.texts[sample.text[i]], int(sample.start[i]), int(sample.end[i])) for i in chosen]


def some_batches(job, encoder):
    batches = encoder.tokenise(job.spans)
    return batches[:: -(-len(batches) // 40)]


def print_profile(job, encoder):
    batches = some_batches(job, encoder)
    with torch.profiler.profile() as profile:
        encoder.tokens_per_second(batches)
    kernels = [event for event in profile.key_averages() if event.device_type.name == encoder.device.type.upper()]
    times = {event.key: event.self_device_time_total or event.self_cpu_time_total for event in kernels}
    for name in sorted(times, key=times.get, reverse=True)[:10]:
        print(f"{times[name] / sum(times.values()):6.1%} {name:.100}")


def compare_tokens(inputs, plan, encoder, work):
    job, plain = plan.jobs["contexts"], Plain(inputs.recipe.model, inputs.device)
    one_each = occurrences_of(plan.sample, np.unique(plan.sample.text, return_index=True)[1])
    lengths = [len(ids) for ids in plain.tokenizer([text for text, _, _ in one_each], truncation=True).input_ids]
    timed = np.argsort(lengths)[:: -(-len(lengths) // 20_000)]
    theirs = sum(lengths[i] for i in timed) / plain.seconds([one_each[i] for i in timed])
    ours = sum(lengths) / seconds_to_run(job, encoder)
    alone = encoder.tokens_per_second(some_batches(job, encoder))
    fast, exact = (
        assemble(inputs, plan, encode_plan(inputs, plan, each, work), each.backend).parts["words"].matrix
        for each in (encoder, make_encoder(inputs, "fp32"))
    )
    cosines = (unit(fast) * unit(exact)).sum(axis=1)
    print(f"{len(lengths):,} sentences, {sum(lengths):,} tokens")
    print(f"tokens/s: transformers {theirs:,.0f}, builder {ours:,.0f} in {encoder.backend}: {ours / theirs:.1f}x")
    print(f"the model alone: {alone:,.0f} tokens/s")
    print(f"cosine of {len(cosines):,} finished rows with fp32: mean {cosines.mean():.4f}, least {cosines.min():.4f}")


def compare_contexts(inputs, plan, encoder, work, share):
    job, sample, random = plan.jobs["contexts"], plan.sample, np.random.default_rng(0)
    plainly = open_inputs(load_recipe(inputs.recipe, {"sampling": "uniform"}), inputs.device.type)
    usual = make_plan(plainly, choose_vocabulary(plainly, work), work).sample
    chosen = random.permutation(len(usual.target))[: 640 if inputs.device.type == "cpu" else 20_000]
    theirs = len(chosen) / Plain(inputs.recipe.model, inputs.device).seconds(occurrences_of(usual, chosen))
    # A random share of the sentences, with every occurrence in them, keeps the whole job's occurrences to a sentence.
    spans = np.flatnonzero((random.random(len(sample.texts)) < share)[job.spans.text])
    links = np.flatnonzero(np.isin(job.link_span, spans))
    part = Job(
        "contexts", job.spans.select(spans), job.rows, np.searchsorted(spans, job.link_span[links]), job.link_row[links]
    )
    ours = len(links) / seconds_to_run(part, encoder)
    print(f"{len(sample.target):,} contexts of {len(plan.build_keys.words):,} words in {len(sample.texts):,} sentences")
    print(f"timed on {len(chosen):,} contexts for the usual script and {len(links):,} for the builder")
    print(
        f"context vectors/s: usual script {theirs:,.1f}, builder {ours:,.1f} in {encoder.backend}: {ours / theirs:.1f}x"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["tokens", "contexts"])
    parser.add_argument("--model", default=Recipe().model)
    parser.add_argument("--corpus", action="append")
    parser.add_argument("--words", type=int, help="default: 20,000, but 300 for `tokens` on a CPU")
    parser.add_argument("--contexts", type=int, default=10)
    parser.add_argument(
        "--share", type=float, default=1.0, help="of the job that the builder is timed on, for `contexts`"
    )
    parser.add_argument("--device", default="auto")
    parser.add_argument("--profile", action="store_true", help="list where the model's time goes")
    arguments = parser.parse_args()
    gc.set_threshold(200_000)
    small = arguments.measure == "tokens" and resolve_device(arguments.device).type == "cpu"
    recipe = Recipe(
        model=arguments.model,
        corpus=arguments.corpus or ["wordnet:"],
        common_words=arguments.words or (300 if small else 20_000),
        contexts=arguments.contexts,
        levels="word",
        pieces=0,
    )
    inputs = open_inputs(recipe, arguments.device)
    with tempfile.TemporaryDirectory() as folder, (work := WorkFolder(Path(folder))).locked():
        plan = make_plan(inputs, choose_vocabulary(inputs, work), work)
        samples = trial_samples([plan.jobs["contexts"].spans], inputs.device)
        best, _ = choose_backend(partial(make_encoder, inputs), "auto", samples)
        encoder = make_encoder(inputs, best.backend)
        print(f"{recipe.model} on {describe_device(inputs.device)}, {torch.get_num_threads()} threads")
        if arguments.measure == "tokens":
            compare_tokens(inputs, plan, encoder, work)
        else:
            compare_contexts(inputs, plan, encoder, work, arguments.share)
        if arguments.profile:
            print_profile(plan.jobs["contexts"], encoder)


if __name__ == "__main__":
    main()
