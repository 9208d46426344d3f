"""A Hugging Face model: checked and identified without loading its weights, and loaded on demand."""

import copy
import hashlib
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

from staticlookup import InputError
from staticlookup._userfiles import names_in, sha256
from staticlookup_builder.teacher.tokenizer import Tokenizer

_LONGEST_INPUT = 512
_MODEL_FILES = (".json", ".txt", ".model", ".safetensors", ".bin")


class Model:
    def __init__(self, source: str, revision: str = "") -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.source = source
        self._is_folder = Path(source).is_dir()
        self._options: dict[str, Any] = {"trust_remote_code": False}
        try:
            if self._is_folder:
                self.folder = Path(source)
                self.revision = _digest_folder(self.folder)
            else:
                self.folder = Path(
                    huggingface_hub.hf_hub_download(source, "config.json", revision=revision or None)
                ).parent
                self.revision = self.folder.name
                # Each call would look a branch up again, and the weights may load hours after the tokenizer.
                self._options["revision"] = self.revision
            self.config = transformers.AutoConfig.from_pretrained(source, **self._options)
            tokenizer = transformers.AutoTokenizer.from_pretrained(source, **self._options)
        except Exception as error:  # noqa: BLE001 - the hub client, transformers and tokenizers share no base class
            raise InputError(
                f"model {source!r} is not a model folder, nor a model on the Hugging Face Hub that can be read "
                f"from here: {_first_line(error)}"
            ) from None
        if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(f"model {source!r} has no fast tokenizer, which is needed to find a word's pieces")
        if not all(isinstance(getattr(self.config, size, None), int) for size in ("num_hidden_layers", "hidden_size")):
            raise InputError(f"model {source!r} is a {self.config.model_type}, not one stack of layers that reads text")
        self.depth: int = self.config.num_hidden_layers
        self.width: int = self.config.hidden_size
        # RoBERTa and its kin keep two positions back.
        positions = (getattr(self.config, "max_position_embeddings", 0) or 0) - 2
        longest = min(_LONGEST_INPUT, tokenizer.model_max_length, positions if positions > 0 else _LONGEST_INPUT)
        self.tokenizer = Tokenizer(tokenizer.backend_tokenizer, longest, tokenizer.pad_token_id or 0, source)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the model for itself."""
        source = str(self.folder.resolve()) if self._is_folder else self.source
        return _reopened, (source, self.revision)

    @property
    def name(self) -> str:
        """The model as a table may name it: never a local path."""
        return self.folder.resolve().name if self._is_folder else self.source

    @cached_property
    def licence(self) -> str | None:
        try:
            card = huggingface_hub.ModelCard.load(self.folder / "README.md" if self._is_folder else self.source)
        except (OSError, ValueError, huggingface_hub.errors.EntryNotFoundError):
            return None
        return str(card.data.license) if card.data.license else None

    def resolve_layers(self, layers: Sequence[int]) -> tuple[int, ...]:
        for layer in layers:
            if not -self.depth - 1 <= layer <= self.depth:
                raise InputError(
                    f"layer {layer} is out of range: {self.source} has layers 0 (the embeddings) to {self.depth}, "
                    "and -1 is the last"
                )
        return tuple(sorted({layer % (self.depth + 1) for layer in layers}))

    def load(self, depth: int | None = None) -> torch.nn.Module:
        """The network in fp32, with only its first `depth` layers."""
        config = copy.deepcopy(self.config)
        config.num_hidden_layers = self.depth if depth is None else min(depth, self.depth)
        config.use_cache = False
        try:
            network, loading = transformers.AutoModel.from_pretrained(
                self.source, config=config, dtype=torch.float32, output_loading_info=True, **self._options
            )
        except Exception as error:  # noqa: BLE001
            raise InputError(f"model {self.source!r}: its weights cannot be loaded: {_first_line(error)}") from None
        # transformers fills missing weights with random numbers. The pooler is never run here.
        if missing := sorted(key for key in loading["missing_keys"] if not key.startswith(("pooler.", "decoder."))):
            raise InputError(f"model {self.source!r}: its files lack {len(missing)} weights, such as {missing[0]}")
        encoder: torch.nn.Module = network.get_encoder() if config.is_encoder_decoder else network
        return encoder.eval().requires_grad_(False)


@cache
def _reopened(source: str, revision: str) -> Model:
    if (model := Model(source, revision)).revision != revision:
        raise InputError(f"model {source!r} has other files for a worker; give every machine the same files")
    return model


def _digest_folder(folder: Path) -> str:
    files = [folder / name for name in names_in(folder) if name.endswith(_MODEL_FILES)]
    return hashlib.sha256(" ".join(map(sha256, files)).encode()).hexdigest()[:40]


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
