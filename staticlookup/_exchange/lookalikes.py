"""Models and other files that are taken for vector files: what each is, and the way to its vectors."""

import re
from pathlib import Path

from staticlookup._errors import InputError, TableError
from staticlookup._userfiles.kinds import refuse_other_formats

_SAVE = "`numpy.savez('vectors.npz', keys=words, vectors={})`"
_FILES = {
    rb"\x80[\x02-\x05]": (
        "a pickle, such as gensim's own format, and opening one could run code; in gensim, save the vectors with "
        "`save_word2vec_format('vectors.bin', binary=True)`"
    ),
    # Before 2017 a model had no signature, and began with its settings: six sizes, then the loss and the kind.
    rb"\xba\x16\x4f\x2f|(?s:..\0\0)(?s:...\0){5}[\1-\4]\0\0\0[\1-\3]\0\0\0": (
        "a whole fastText model; use the .vec file that goes with it"
    ),
    rb"\x93NUMPY": f"a NumPy array, which has no keys; save both with {_SAVE.format('array')}",
    rb"PK\x03\x04(?s:.{26})[^\0]{1,200}/data\.pkl": (
        f"a PyTorch file, and opening one could run code; use {_SAVE.format('array')}"
    ),
    rb'\{\s*"format": "staticlookup"|(?s:.{8})\{"': "JSON or safetensors; to open a table, name its folder",
}
# By the files that each holds. The first that fits counts.
_FOLDERS = {
    ("vocab/vectors",): f"a spaCy pipeline; for your words, use {_SAVE.format('[nlp.vocab[w].vector for w in words]')}",
    ("*/vocab/vectors",): "a spaCy package; name the pipeline inside it",
    ("model.safetensors", "tokenizer.json"): (
        "a model, such as model2vec's or a transformer, whose rows are pieces of words; for your words, use "
        f"{_SAVE.format('model.encode(words)')} and convert that, or distil a transformer with `builder build --model`"
    ),
}


def refuse_lookalike_file(path: Path, start: bytes) -> None:
    for signature, kind in _FILES.items():
        if re.match(signature, start):
            raise InputError(f"{path} is {kind}") from None
    refuse_other_formats(path, start)


def refuse_lookalike_folder(folder: Path) -> None:
    for patterns, kind in _FOLDERS.items():
        if all(any(folder.glob(pattern)) for pattern in patterns):
            raise TableError(f"{folder} is not a table but {kind}")
