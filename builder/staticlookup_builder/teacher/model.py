"""A Hugging Face model: checked and identified without its weights, loaded on demand, and the pieces that it gives."""

import copy
import hashlib
import json
import threading
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
import yaml
from huggingface_hub.errors import EntryNotFoundError, GatedRepoError
from transformers.models.auto import modeling_auto

from staticlookup import InputError
from staticlookup._files.disk import names_in, sha256
from staticlookup._store.data import CONTINUATION, UNKNOWN_PIECE
from staticlookup_builder.recipe import TextPooling
from staticlookup_builder.teacher.tokenizer import UNKNOWN_SYMBOL, Reading, Tokenizer, own_prompt, own_text_pooling

_LONGEST_INPUT = 512
_MODEL_FILES = (".json", ".txt", ".model", ".safetensors", ".bin")
# Most often sentence encoders that were saved without their sentence-transformers files.
_HEADLESS = {"BertModel", "DistilBertModel", "MPNetModel"}
# While it loads, transformers patches its own classes. Two threads at once leave weights untied for good.
_LOADING = threading.Lock()
_FEWEST_PIECES, _PIECES_PER_WORD = 2000, 4


class Model:
    """A `prompt` or `text_pooling` of None is the model's own."""

    def __init__(
        self, source: str, revision: str = "", prompt: str | None = None, text_pooling: TextPooling | None = None
    ) -> None:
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
                config = huggingface_hub.hf_hub_download(source, "config.json", revision=revision or None)
                self.folder = Path(config).parent
                self.revision = self.folder.name
                # Each call would look a branch up again, and the weights may load hours after the tokenizer.
                self._options["revision"] = self.revision
            self._refuse_own_code()
            self.config = transformers.AutoConfig.from_pretrained(source, **self._options)
            tokenizer = _plain_tokenizer(source, self.revision)
        except InputError:
            raise
        except Exception as error:  # noqa: BLE001 - the hub client, transformers and tokenizers share no base class
            otherwise = "is not a model folder, nor a model on the Hugging Face Hub that can be read from here"
            raise InputError(f"model {source!r} {_explained(error, otherwise)}") from None
        if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(f"model {source!r} has no fast tokenizer, which is needed to find a word's pieces")
        if not all(isinstance(getattr(self.config, size, None), int) for size in ("num_hidden_layers", "hidden_size")):
            raise InputError(f"model {source!r} is a {self.config.model_type}, not one stack of layers that reads text")
        self.depth: int = self.config.num_hidden_layers
        self.width: int = self.config.hidden_size
        # RoBERTa and its kin keep two positions back.
        positions = (getattr(self.config, "max_position_embeddings", 0) or 0) - 2
        longest = min(_LONGEST_INPUT, tokenizer.model_max_length, positions if positions > 0 else _LONGEST_INPUT)
        self.is_decoder = _is_decoder(self.config)
        self.reading = self._reading(tokenizer, prompt, text_pooling)
        padding = tokenizer.pad_token_id or 0
        self.tokenizer = Tokenizer(tokenizer.backend_tokenizer, longest, padding, source, self.reading)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the model for itself."""
        source = str(self.folder.resolve()) if self._is_folder else self.source
        return _reopened, (source, self.revision, self.reading.prompt, self.reading.text_pooling)

    @property
    def name(self) -> str:
        """The model as a table may name it: never a local path."""
        return self.folder.resolve().name if self._is_folder else self.source

    @cached_property
    def licence(self) -> str | None:
        try:
            licence = huggingface_hub.ModelCard.load(path).data.license if (path := self._file("README.md")) else None
        except (OSError, ValueError, TypeError, yaml.YAMLError):
            return None
        return str(licence) if licence else None

    @cached_property
    def default_layers(self) -> tuple[int, ...]:
        """A language model's last layer is made to guess tokens, and says little of their meaning.

        The rule was chosen on MEN, by benchmarks/layers.py.
        """
        if self._file("modules.json") or _HEADLESS.intersection(self.config.architectures or ()):
            return (-1,)
        if self.is_decoder:
            return (max(self.depth * 5 // 6, 1),)
        # T5's states are of one scale only after its last norm.
        if self.config.model_type in modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES:
            return (-1,)
        return (1, self.depth - 1) if self.depth > 2 else (-1,)

    def resolve_layers(self, layers: Sequence[int]) -> tuple[int, ...]:
        for layer in layers:
            if not -self.depth - 1 <= layer <= self.depth:
                raise InputError(
                    f"layer {layer} is out of range: {self.source} has layers 0 (the embeddings) to {self.depth}, "
                    "and -1 is the last"
                )
        return tuple(sorted({layer % (self.depth + 1) for layer in layers}))

    def load(self, depth: int | None = None, dtype: torch.dtype = torch.float32) -> torch.nn.Module:
        """Loads the network with only its first `depth` layers; of an encoder and a decoder, the encoder."""
        config = copy.deepcopy(self.config)
        config.num_hidden_layers = self.depth if depth is None else min(depth, self.depth)
        config.use_cache = False
        for unused in ("num_decoder_layers", "decoder_layers"):
            if hasattr(config, unused):
                setattr(config, unused, 1)
        network, lacking = self._load_as(transformers.AutoModel, config, dtype)
        # The pooler is never run here.
        if missing := [key for key in lacking if not key.startswith(("pooler.", "decoder."))]:
            raise InputError(f"model {self.source!r}: its files lack {len(missing)} weights, such as {missing[0]}")
        # A T5 encoder saved alone denies being an encoder-decoder, and is still loaded as one.
        has_both = hasattr(network, "encoder") and hasattr(network, "decoder")
        encoder: torch.nn.Module = network.get_encoder() if has_both else network
        return encoder.eval().requires_grad_(False)

    def load_masked(self) -> tuple[Any, torch.nn.Module]:
        """Loads transformers' tokenizer, and the whole network with the head that fills a mask."""
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.source, **self._options)
        if tokenizer.mask_token is None or type(self.config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
            raise InputError(f"model {self.source!r} is no masked language model; try google-bert/bert-base-uncased")
        network, lacking = self._load_as(transformers.AutoModelForMaskedLM, self.config, torch.float32)
        if lacking:
            raise InputError(
                f"model {self.source!r} was saved without the head that fills a mask, as sentence encoders are"
            )
        return tokenizer, network.eval().requires_grad_(False)

    def _load_as(self, kind: Any, config: Any, dtype: torch.dtype) -> tuple[Any, list[str]]:
        """Gives the network, and the weights that its files lack, which transformers fills with random numbers."""
        try:
            with _LOADING:
                network, loading = kind.from_pretrained(
                    self.source, config=config, dtype=dtype, output_loading_info=True, **self._options
                )
        except Exception as error:  # noqa: BLE001
            otherwise = "was found, but its weights cannot be loaded"
            raise InputError(f"model {self.source!r} {_explained(error, otherwise)}") from None
        return network, sorted(loading["missing_keys"])

    def _file(self, name: str) -> Path | None:
        if self._is_folder:
            return self.folder / name if (self.folder / name).is_file() else None
        try:
            return Path(huggingface_hub.hf_hub_download(self.source, name, revision=self.revision))
        except EntryNotFoundError:
            return None

    def _settings(self, name: str) -> Any:
        """A JSON file of the model's, or nothing."""
        return json.loads(path.read_bytes()) if (path := self._file(name)) else {}

    def _refuse_own_code(self) -> None:
        """Where it knows the model's type, transformers would run its stock class in silence."""
        if own := self._settings("config.json").get("auto_map", {}).get("AutoModel"):
            raise InputError(
                f"model {self.source!r} needs code of its own ({own}), which is never run here. Choose another model; "
                "or, if transformers now has its architecture, take `auto_map` out of config.json in a copy of it"
            )

    def _reading(self, tokenizer: Any, prompt: str | None, text_pooling: TextPooling | None) -> Reading:
        try:
            prompt = own_prompt(self._settings, self.name) if prompt is None else prompt
            text_pooling = text_pooling or own_text_pooling(self._settings)
        except (OSError, ValueError, TypeError, LookupError, AttributeError) as error:
            raise InputError(
                f"model {self.source!r}: its sentence-transformers files cannot be read ({_first_line(error)}); "
                "mend them, or set both `prompt` and `text_pooling`"
            ) from None
        if not self.is_decoder:
            return Reading(prompt, text_pooling)
        if text_pooling == "first":
            raise InputError(f"text_pooling cannot be first for {self.source}: a decoder has read nothing by then")
        starts = tokenizer.bos_token_id, tokenizer.eos_token_id, *tokenizer.encode(".", add_special_tokens=False)
        return Reading(prompt, text_pooling, next(token for token in starts if token is not None))


@cache
def _reopened(source: str, revision: str, prompt: str, text_pooling: TextPooling) -> Model:
    if (model := Model(source, revision, prompt, text_pooling)).revision != revision:
        raise InputError(f"model {source!r} has other files for a worker; give every machine the same files")
    return model


@lru_cache(2)
def _plain_tokenizer(source: str, revision: str) -> Any:
    """Loads one that neither pads nor cuts. A revision never changes, so the next build in this process reuses it."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, revision=revision, trust_remote_code=False)
    if backend := getattr(tokenizer, "backend_tokenizer", None):
        backend.no_padding()
        backend.no_truncation()
        backend.encode_special_tokens = True  # '[SEP]' in a corpus is text
    return tokenizer


def _digest_folder(folder: Path) -> str:
    files = [folder / name for name in names_in(folder) if name.endswith(_MODEL_FILES)]
    return hashlib.sha256(" ".join(map(sha256, files)).encode()).hexdigest()[:40]


def _is_decoder(config: Any) -> bool:
    """Whether a token sees only those before it. BERT and its kin can generate too, but only if set to."""
    if config.is_encoder_decoder or config.model_type not in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
        return False
    if config.model_type in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        return bool(getattr(config, "is_decoder", False))
    return bool(getattr(config, "is_causal", True)) and not getattr(config, "use_bidirectional_attention", False)


def _explained(error: Exception, otherwise: str) -> str:
    """What follows the model's name in a message."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, GatedRepoError):
            return "is gated; accept its terms on the Hub, and sign in with `hf auth login` or set HF_TOKEN"
        cause = cause.__cause__
    text = " ".join(str(error).split())
    if "trust_remote_code" in text:
        return "needs code of its own, which is never run here; choose another model"
    if isinstance(error, ImportError) or "pip install" in text:
        return f"needs a package that is not installed: {text}"
    return f"{otherwise}: {_first_line(error)}"


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def choose_pieces(tokenizer: Tokenizer, words: Sequence[str], limit: int) -> dict[str, int]:
    """Maps each piece's key to its id in the model: single characters, the vocabulary's own, then the earliest.

    A small vocabulary gets fewer, so that they are never most of the work.
    """
    limit = min(limit, max(_FEWEST_PIECES, _PIECES_PER_WORD * len(words)))
    if not limit:
        return {}
    used = Counter(chain.from_iterable(tokenizer.ids([tokenizer.word_prefix + word for word in words])))
    written = _written_pieces(tokenizer.backend, tokenizer.word_prefix)

    def rank(number: int) -> tuple[bool, bool, int, bool]:
        text = written[number].strip()
        return text != text.lower(), not (len(text) == 1 and text.isascii()), -used[number], len(text) == 1

    pieces = {UNKNOWN_PIECE: tokenizer.ids([UNKNOWN_SYMBOL])[0][-1]}
    for number in sorted(written, key=rank):
        if len(pieces) < limit:
            text = written[number].lower()
            pieces.setdefault(text.strip() if text[0].isspace() else CONTINUATION + text.strip(), number)
    return pieces


@lru_cache(2)
def _written_pieces(backend: Any, word_prefix: str) -> dict[int, str]:
    """Decodes each piece of letters or digits after another word, where a space shows whether it starts a word."""
    before, added = backend.encode(word_prefix + "a", add_special_tokens=False).ids, backend.get_added_tokens_decoder()
    ids = [number for number in sorted(backend.get_vocab().values()) if number not in added]
    lead, texts = len(backend.decode(before)), backend.decode_batch([[*before, number] for number in ids])
    return {number: text[lead:] for number, text in zip(ids, texts, strict=True) if text[lead:].strip().isalnum()}
