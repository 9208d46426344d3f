"""The settings of a build: one validated recipe, read from TOML and overridden by flags."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from staticlookup import InputError
from staticlookup._files.decoding import read_text

WORDNET_CORPUS = "wordnet:"
_MAX_BYTES = 16 << 20
_BACKSLASHES = "write a Windows path in 'single quotes', or with forward slashes"
_NAMED = Path(__file__).parent / "recipes"
_PATH_KEYS = ("corpus", "vocab", "word_counts", "glossary", "wordnet", "sense_vectors")

Level = Literal["word", "sense", "concept", "synset"]
Pooling = Literal["mean", "min", "max", "first", "last"]
TextPooling = Literal["mean", "first", "last"]
Aggregation = Literal["mean", "min", "max"]
Precision = Literal["auto", "fp32", "bf16", "fp16", "int8"]


class SettingError(InputError):
    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


def _paths_as_text(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_paths_as_text(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _comma_separated(value: object) -> object:
    return [item.strip().lower() for item in value.split(",")] if isinstance(value, str) else _listed(value)


Count = Annotated[int, Field(ge=0, le=100_000_000)]
Weight = Annotated[float, Field(ge=0)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Layers = Annotated[tuple[int, ...], BeforeValidator(_comma_separated), Field(min_length=1)]


class Recipe(BaseModel):
    """The settings of a build, by the names in docs/recipes.md. Raises `InputError` for one that cannot be used."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    corpus: Texts = ()
    corpus_licence: str = ""
    text_field: str = "text"

    vocab: str | tuple[str, ...] = ""  # a file, or the words themselves
    common_words: Count | None = None  # None: 20,000, unless the vocabulary has another source
    min_frequency: Count = 1
    word_counts: str = ""
    glossary: str = ""
    names: bool = False
    phrases: Count = 0
    wordnet_lemmas: bool = False
    minor_below: Count = 0
    wordnet: str = ""
    levels: Annotated[tuple[Level, ...], BeforeValidator(_comma_separated), Field(min_length=1)] = (
        "word", "sense", "concept", "synset",
    )  # fmt: skip

    contexts: Count = 10
    context_tokens: Annotated[int, Field(ge=0, le=10**12)] = 0
    sampling: Literal["shared", "uniform"] = "shared"
    context: Literal["sentence", "window", "paragraph"] = "sentence"
    window: Annotated[int, Field(ge=0, le=200)] = 10
    preferred_length: Annotated[tuple[Count, Count], BeforeValidator(_comma_separated)] = (6, 40)
    polysemy_boost: Annotated[float, Field(ge=1, le=100)] = 4
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0

    model: Annotated[str, Field(min_length=1)] = "sentence-transformers/all-MiniLM-L12-v2"
    revision: str = ""
    layers: Layers | None = None  # None: those that suit the model
    pooling: Pooling = "mean"
    prompt: Annotated[str, Field(max_length=500)] | None = None  # None: the model's own
    text_pooling: TextPooling | None = None  # likewise
    special_tokens: Literal["pooled", "input", "none"] = "pooled"
    precision: Precision = "auto"
    pieces: Count = 30_000

    semcor: bool = True
    sense_confidence: Annotated[float, Field(ge=0, le=1)] = 0.5
    sense_prior: Weight = 1
    sense_vectors: str = ""
    sense_model: str = ""
    sense_layers: Layers = (-4, -3, -2, -1)

    aggregation: Aggregation = "mean"
    embedding_weight: Weight = 0
    alone_weight: Weight = 1
    context_weight: Weight = 1
    gloss_weight: Weight = 1.5
    example_weight: Weight = 1
    half_weight_contexts: Weight = 1
    unspell: Annotated[float, Field(ge=0, le=4)] = 0

    centre: bool = True
    remove_top: Count = 0
    dimensions: Count = 0
    power: Annotated[float, Field(ge=0, le=8)] = 1
    steps: Texts = ()
    without: str = ""

    dtype: Literal["float32", "float16", "int8"] = "float32"
    keep_contexts: Count = 0
    keep_sentences: bool | Literal["steps"] = False

    def __init__(self, /, **settings: Any) -> None:
        for key in settings:
            check_key(key)
        try:
            super().__init__(**{key: _paths_as_text(value) for key, value in settings.items()})
        except ValidationError as invalid:
            error = invalid.errors()[0]
            if not error["loc"]:
                raise SettingError(error["msg"].removeprefix("Value error, ")) from None
            key = str(error["loc"][0])
            raise SettingError(f"{key} = {error['input']!r:.200}: {error['msg']}", key) from None

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if not (self.embedding_weight or self.alone_weight or self.context_weight or self.gloss_weight):
            raise ValueError("every source has weight 0")
        if bool(self.sense_vectors) != bool(self.sense_model):
            raise ValueError("sense_vectors and sense_model go together: the vectors, and the encoder they live in")
        if self.preferred_length[0] > self.preferred_length[1]:
            raise ValueError(f"preferred_length {list(self.preferred_length)} should be [fewest, most] words")
        if not (self.vocab or self.word_counts or self.glossary or self.wordnet_lemmas or common_words_of(self)):
            raise ValueError("the vocabulary is empty: set vocab, common_words or wordnet_lemmas")
        for key in ("keep_contexts", "context_tokens", "glossary"):
            if getattr(self, key) and "word" not in self.levels:
                raise ValueError(f"{key} needs the word level")
        return self


def common_words_of(recipe: Recipe) -> int:
    """How many of the corpus's commonest words join the vocabulary."""
    if recipe.common_words is not None:
        return recipe.common_words
    return 0 if recipe.vocab != "" or recipe.wordnet_lemmas else 20_000


def has_wordnet_levels(recipe: Recipe) -> bool:
    return set(recipe.levels) != {"word"}


def assigns_senses(recipe: Recipe) -> bool:
    return "sense" in recipe.levels or "synset" in recipe.levels


def check_key(key: str) -> None:
    if key not in Recipe.model_fields:
        near = difflib.get_close_matches(key.lower(), Recipe.model_fields, 1)
        hint = f"did you mean {near[0]!r}?" if near else f"the keys are {', '.join(Recipe.model_fields)}"
        raise SettingError(f"unknown recipe key {key!r}; {hint}", key)


def load_recipe(
    source: Recipe | str | os.PathLike[str] | None = None, overrides: Mapping[str, Any] | None = None
) -> Recipe:
    """A recipe, a named one, a TOML file or the defaults, with `overrides` on top."""
    overrides = overrides or {}
    if source is None or isinstance(source, Recipe):
        return Recipe(**{**dict(source or ()), **overrides})
    try:
        return Recipe(**{**_read(os.fspath(source)), **overrides})
    except SettingError as error:
        if error.key in overrides:
            raise
        raise InputError(f"{os.fspath(source)}: {error}") from None


def parse_setting(text: str) -> tuple[str, Any]:
    """`KEY=VALUE`, where the value is a TOML list or plain text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if key == "prompt":  # its last space matters
        return key, text.partition("=")[2]
    if not equals:
        raise InputError(f"--set {text!r}: expected KEY=VALUE")
    check_key(key := key.replace("-", "_"))
    try:
        return key, tomllib.loads(f"v = {value}")["v"] if value.startswith("[") else value
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"--set {text!r}: {error}") from None


def _read(source: str) -> dict[str, Any]:
    named = {path.stem: path for path in sorted(_NAMED.glob("*.toml"))}
    path = named.get(source, Path(source))
    if not path.is_file():
        raise InputError(f"recipe {source!r} is neither a file nor one of {', '.join(named)}")
    text = read_text(path, max_bytes=_MAX_BYTES)
    try:
        settings = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = f"; {_BACKSLASHES}" if "Unescaped" in str(error) or "hex value" in str(error) else ""
        raise InputError(f"{path} is not TOML: {error}{hint}") from None
    for key in settings.keys() & _PATH_KEYS:
        if key != "vocab" or isinstance(settings[key], str):
            settings[key] = _beside_recipe(settings[key], path)
    return settings


def _beside_recipe(value: Any, recipe: Path) -> Any:
    if isinstance(value, list):
        return [_beside_recipe(item, recipe) for item in value]
    if not isinstance(value, str) or value in ("", WORDNET_CORPUS):
        return value
    if min(value) < " ":
        raise InputError(f"{recipe}: a backslash made a control character of part of {value!r}; {_BACKSLASHES}")
    return str(recipe.parent / Path(value).expanduser())
