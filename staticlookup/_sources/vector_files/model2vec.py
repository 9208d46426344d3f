"""The sentence rows as a folder that model2vec and sentence-transformers load."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._encode.sentence_rows import SentenceRowEncoder
from staticlookup._errors import InputError
from staticlookup._files.atomic import replacing
from staticlookup._files.disk import names_in
from staticlookup._store.card import render_notice
from staticlookup._store.manifest import CARD
from staticlookup._store.read import StoredTable
from staticlookup._store.tensors import save_tensors
from staticlookup._text.tokens import is_number

_UNKNOWN = "[UNK]"
_TOKENS = r"\d+(?:[.:/]\d+)*|\p{L}[\p{L}\p{M}\d]*(?:'\p{L}+)*[+#]*|[$%\p{Sc}\p{So}]"
_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {"idx": 1, "name": "1", "path": "1_Normalize", "type": "sentence_transformers.models.Normalize"},
]
LOSSES = "their tokenizer has no phrases, capitals or cleaning, so its vectors differ a little from those of `encode`"


def write_model2vec(table: StoredTable, folder: Path) -> int:
    """Returns the number of tokens."""
    if table.language:
        raise InputError(f"the language {table.language!r} has no sentence rows, which a model2vec model is made of")
    if (rows := table.sentence_rows()) is None:
        raise InputError(f"{table.folder} has no sentence rows to export; the builder's step sentence-rows trains them")
    if folder.exists() and (not folder.is_dir() or names_in(folder)):
        raise InputError(f"{folder} exists already; a model2vec model needs a new or empty folder")
    (keys, vectors), encoder = rows.unpack(), SentenceRowEncoder(rows)
    kept = {key.decode(): row for row, key in enumerate(keys) if key and key == key.lower() and b" " not in key}
    embeddings = np.vstack([np.zeros_like(vectors[0]), vectors[list(kept.values())]])
    for place, token in enumerate(kept, 1):
        if is_number(token.encode()):
            embeddings[place] = vectors[encoder.rows(token)].sum(axis=0)  # with its hashed features
    # Unless `max_length` is null, model2vec reads only a text's first 512 tokens.
    config = {"model_type": "model2vec", "normalize": True, "hidden_dim": embeddings.shape[1], "max_length": None}
    files = {
        "config.json": config,
        "modules.json": _MODULES,
        "tokenizer.json": _tokenizer([_UNKNOWN, *kept]),
    }
    with replacing(folder.resolve(), folder=True) as temporary:
        for name, contents in files.items():
            (temporary / name).write_text(json.dumps(contents), encoding="utf-8")
        save_tensors(temporary / "model.safetensors", {"embeddings": embeddings})
        shutil.copymode(temporary / "config.json", temporary / "model.safetensors")  # which safetensors makes private
        (temporary / CARD).write_text(_model_card(table), encoding="utf-8", newline="\n")
    return len(embeddings)


def _model_card(table: StoredTable) -> str:
    credits = table.credits()
    licence = f'license: "{credits.licence}"\n' if credits.licence else ""
    return (
        f'---\nlibrary_name: "model2vec"\n{licence}---\n\n# Static sentence vectors\n\n'
        f"The sentence rows of a `staticlookup` table, in model2vec's form.\n\n{render_notice(table.manifest, credits)}"
    )


def _tokenizer(tokens: list[str]) -> dict[str, Any]:
    folding = {"clean_text": True, "handle_chinese_chars": False, "strip_accents": True, "lowercase": True}
    apostrophes = {"type": "Replace", "pattern": {"String": "’"}, "content": "'"}
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": [{"type": "BertNormalizer", **folding}, apostrophes]},
        "pre_tokenizer": {"type": "Split", "pattern": {"Regex": _TOKENS}, "behavior": "Removed", "invert": True},
        "model": {
            "type": "WordPiece",
            "unk_token": _UNKNOWN,
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: place for place, token in enumerate(tokens)},
        },
    }
