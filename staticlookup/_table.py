"""A table: several levels in one space, acting as its word level."""

import copy
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from staticlookup._forking import cached_property
from staticlookup._lookup import open_lexicon
from staticlookup._lookup.arguments import Key, as_list, as_text, as_texts, each_text
from staticlookup._lookup.lexicon import StoredLexicon, WordLexicon
from staticlookup._lookup.neighbours import InContext
from staticlookup._lookup.results import Meaning, Neighbour, ScoredSense, Sense, Synset, Tag
from staticlookup._lookup.senses import check_version, describe_senses, find_sense, find_synset, is_sense_key
from staticlookup._maths.linalg import Floats
from staticlookup._sources.names import Source
from staticlookup._sources.opening import open_language, open_stored, pickled, reopen
from staticlookup._store.data import LEVELS
from staticlookup._store.read import Fetch, StoredTable
from staticlookup._vectors import Vectors, vectors_at

if TYPE_CHECKING:
    from staticlookup._adapt.glossary import Glossary
    from staticlookup._encode.languages import LanguageEncoder
    from staticlookup._encode.sentence_rows import SentenceRowEncoder
    from staticlookup._encode.word_rows import SifEncoder
    from staticlookup._tagging.tagger import Tagger

_WARM_UP_TEXT = "<b>Dr. O’Neil</b> didn't reset 2 pass\xadwords &amp; ran out :) to the pasword café,\nwww.example.com"


class Table(Vectors):
    """What `load` returns. A table may lack any level; using one that it lacks raises `TableError`."""

    _lexicon: WordLexicon

    def __init__(self, stored: StoredTable) -> None:
        super().__init__(open_lexicon(stored))
        self._stored = stored
        self._languages: dict[str, Table] = {}
        self._taggers: dict[WordLexicon, Tagger] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, pickled(self._stored)

    def __bool__(self) -> bool:
        return True  # even with no words, when it has no length

    def __repr__(self) -> str:
        sizes = ", ".join(f"{self._stored.manifest.parts[LEVELS[level]]:,} {LEVELS[level]}" for level in self.levels)
        language = f" ({self._stored.language})" if self._stored.language else ""
        return f"<Table{language}: {sizes} in {self.vector_size} dimensions>"

    @property
    def levels(self) -> tuple[str, ...]:
        """Which of `word`, `sense`, `concept` and `synset` the table has."""
        return tuple(level for level, name in LEVELS.items() if name in self._stored.manifest.parts)

    @property
    def about(self) -> dict[str, Any]:
        """A copy of the manifest's record of where the table came from."""
        return copy.deepcopy(self._stored.manifest.about)

    @property
    def digest(self) -> str:
        """A short string that changes whenever the keys or vectors do, to store beside results that depend on them."""
        return self._stored.manifest.digest

    @property
    def words(self) -> Vectors:
        """The word level. Raises `TableError` if the table has none."""
        return vectors_at(self, "words")

    @cached_property
    def senses(self) -> Vectors:
        """The sense level. Raises `TableError` if the table has none."""
        return vectors_at(self, "senses")

    @cached_property
    def concepts(self) -> Vectors:
        """The concept level. Raises `TableError` if the table has none."""
        return vectors_at(self, "concepts")

    @cached_property
    def synsets(self) -> Vectors:
        """The synset level. Raises `TableError` if the table has none."""
        return vectors_at(self, "synsets")

    def language(self, language: str | os.PathLike[str]) -> "Table":
        """Another language's table in this one's space, by its ISO 639-1 code or the folder that `builder language`
        wrote; `"en"` leads back. Raises `InputError` for an unknown code, and `TableError` if the package of languages
        is not installed or the language belongs to another English table."""
        if isinstance(language, str) and language in self._languages:
            return self._languages[language]
        stored = open_language(self._stored, language)
        table = self if stored is self._stored else Table(stored)
        # A folder may be built again.
        return self._languages.setdefault(language, table) if language == stored.language else table

    def senses_of(self, word: str, pos: str | None = None, *, wordnet: str | None = None) -> list[Sense]:
        """The senses of `word` in WordNet's order, then those of the lemmas that it is an inflection of; none for an
        unknown word. `wordnet="3.0"` leaves out the senses that were added to that version's.

        Raises `InputError` for an unknown `pos`, and `TableError` if the table has no senses or was not built on
        `wordnet`.
        """
        senses = self._stored.part("senses")
        return describe_senses(senses, self._words_of(wordnet).senses(as_text(word, "word"), pos))

    def meanings(self, word: str, pos: str | None = None, *, wordnet: str | None = None) -> list[Meaning]:
        """The answer of `senses_of`, grouped into the meanings that people would tell apart, commonest first. Their
        shares sum to 1. Raises as `senses_of` does."""
        from staticlookup._tagging.meanings import meanings_of

        self._stored.part("senses")
        senses = self._words_of(wordnet).senses(as_text(word, "word"), pos)
        return meanings_of(self._lexicon, word, senses, tagger_of(self, wordnet).usage(senses)) if senses else []

    def neighbours_of(self, meanings: Iterable[Meaning], topn: int = 10) -> list[list[Neighbour]]:
        """For each of one word's `meanings`, the words that are near it rather than near the others, one to a lemma.
        Raises `TableError` if the table has no words."""
        from staticlookup._tagging.meanings import contrasted

        return self.most_similar_batch(contrasted(as_list(meanings, "meanings")), topn, exclude_variants=True)

    def sense(self, key: str) -> Sense:
        """The sense with this sense key. Raises `UnknownKeyError`, or `TableError` if the table has no senses."""
        senses = self._stored.part("senses")
        if (position := find_sense(senses, as_text(key, "a sense key"))) is None:
            raise self._lexicon.level("senses").unknown(key)
        return describe_senses(senses, [position])[0]

    def synset(self, reference: str, *, wordnet: str | None = None) -> Synset:
        """The synset with this name, sense key or Princeton offset (`02121620-n`, `n02121620`).

        Raises `UnknownKeyError`; or `TableError` if the table has no synsets or no offsets, or was not built on
        `wordnet`, the version that a name or offset comes from.
        """
        part = self._stored.part("synsets")
        if not is_sense_key(as_text(reference, "a synset's name, sense key or offset")):
            check_version(self._stored, wordnet)
        if (position := find_synset(part, reference)) is None:
            raise self._lexicon.level("synsets").unknown(reference)
        return self._lexicon.hierarchy.synset(position)

    def disambiguate(
        self, word: str, context: str, pos: str | None = None, *, wordnet: str | None = None
    ) -> list[ScoredSense]:
        """The answer of `senses_of` with scores, likeliest in `context` first. Without `pos`, the word's neighbours
        there tell its part of speech. Raises as `senses_of` does."""
        return tagger_of(self, wordnet).rank(as_text(word, "word"), as_text(context, "context"), pos)

    def in_context(self, word: str, context: str, pos: str | None = None) -> Floats:
        """The unit vector of `word` as it is used in `context`: its senses by their fit there, with a little of the
        word's own vector and of the words around it. It needs no senses, and composes an unknown word. Raises
        `InputError` for an unknown `pos`, and `UnknownKeyError` if `word` has no letter or digit."""
        from staticlookup._tagging.meanings import vector_in_context

        word, context = as_text(word, "word"), as_text(context, "context")
        senses = tagger_of(self).rank(word, context, pos, by_topic=True) if "sense" in self.levels else []
        return vector_in_context(self._lexicon, word, context, senses, self._encoder.encode_one)

    def _in(self, context: str) -> InContext:
        return lambda word: self.in_context(word, context)

    def tag(self, text: str, *, wordnet: str | None = None) -> list[Tag]:
        """The content words and phrases of `text` in order, each with its likeliest sense in its sentence. Raises
        `InputError` if `text` is no string, and `TableError` as `senses_of` does."""
        return list(tagger_of(self, wordnet).tag(as_text(text, "text")))

    def tag_batch(self, texts: Iterable[str], *, wordnet: str | None = None) -> list[list[Tag]]:
        """The answer of `tag` for each of many texts, sooner if they are short. Raises as `tag` does, and
        `InputError` for one string, a data frame or a mapping in place of a list or column."""
        return tagger_of(self, wordnet).tag_batch(as_texts(texts))

    def encode(self, sentences: str | Iterable[str]) -> Floats:
        """A unit vector for one text, or a row for each of many; zeros for a text with nothing to read. Raises
        `InputError` for an item that is no string, and for a data frame or mapping in place of one column."""
        if isinstance(sentences, str):
            return self._encoder.encode_one(sentences)
        return self._encoder.encode(as_texts(sentences))

    def guessed_words(self, text: str) -> list[str]:
        """The words of `text` that have no row, so that `encode` takes them for typos or makes them up from their
        pieces: each once, in order. Raises `InputError` if `text` is no string."""
        return self._encoder.guessed_words(as_text(text, "text"))

    def warm_up(self) -> None:
        """Do now the reading and indexing that the first lookups, typos, neighbours, `encode` and `tag` would do. A
        service that calls it before it forks shares the results among its workers. Other levels' neighbours and other
        languages have a `warm_up` of their own. Raises `TableError` for damage."""
        super().warm_up()
        if self._stored.manifest.parts.get("words"):
            keys = self._lexicon.keys
            text = f"{_WARM_UP_TEXT} {' '.join(keys[:: len(keys) // 20 + 1])}"
            self.encode(text)
            if "sense" in self.levels:
                self.tag(text)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        words: Iterable[Key] | None = None,
        dimensions: int | None = None,
        dtype: str | None = None,
        compact: bool | None = None,
    ) -> "Table":
        """Write a new table and return it.

        `words` keeps only those, with their senses, synsets and concepts; `dimensions` reduces every level by one PCA.
        `dtype` (`float32`, `float16`, `int8` or `int4`) and `compact` default to this table's, but a PCA turns `int4`
        into `int8`. Raises `UnknownKeyError`, or `InputError` if `folder` is this table's or holds something other than
        a table.
        """
        from staticlookup._edit import derive
        from staticlookup._store.write import check_target, write_table

        target, source = Path(folder).expanduser(), self._stored
        check_target(target, *source.folders)
        positions = None if words is None else [self.get_index(word) for word in as_list(words, "words")]
        write_table(
            target,
            derive(source, positions, dimensions),
            dtype=source.dtype_of_copy(dtype, moved=dimensions is not None),
            compact=source.storage[1] if compact is None else compact,
            credits=source.credits(),
        )
        return Table(StoredTable(target))

    def adapt(
        self, folder: str | os.PathLike[str], texts: Iterable[str], *, glossary: "Glossary | None" = None
    ) -> "Table":
        """Learn the words and usage of `texts`, which are read once; write the new table to `folder`, and return it.

        `glossary` is a dict from each term to its definition or definitions, or a file with those two columns. The new
        table's `about["adaptation"]` reports what changed. Raises `InputError` if the texts hold no word, if the
        glossary cannot be read, or if `folder` is this table's or holds something other than a table.
        """
        from staticlookup._adapt import adapt

        adapt(self, self._lexicon, target := Path(folder).expanduser(), each_text(texts), glossary)
        return load(target)

    def _words_of(self, wordnet: str | None) -> WordLexicon:
        check_version(self._stored, wordnet)
        return self._lexicon if wordnet is None else self._lexicon.wordnet_alone

    @cached_property
    def _encoder(self) -> "SentenceRowEncoder | SifEncoder | LanguageEncoder":
        if self._stored.language is None and (rows := self._stored.sentence_rows()) is not None:
            from staticlookup._encode.sentence_rows import SentenceRowEncoder

            return SentenceRowEncoder(rows, self._lexicon)
        from staticlookup._encode.languages import LanguageEncoder
        from staticlookup._encode.word_rows import SifEncoder
        from staticlookup._lookup.language import Language

        if isinstance(self._lexicon, Language):
            return LanguageEncoder(self._lexicon)
        return SifEncoder(self._lexicon, hashed=True)


def _reopened(folder: Path | None, fetch: Fetch | None, language: str | Path | None = None) -> Table:
    """Stored pickles name this function and this module."""
    return Table(reopen(folder, fetch, language))


def load(source: Source = None) -> Table:
    """Open a table's folder, a word2vec, GloVe or fastText file, or `"OWNER/NAME[@REVISION]"` on the Hugging Face Hub.

    With no source, or `"bundled"`, open the bundled table. A vector file is converted once, into the user's cache. From
    the Hub, the words are fetched now and every other level on its first use. Raises `TableError` for a table that is
    missing, damaged or too new, and `InputError` for a vector file that cannot be read.
    """
    stored = open_stored(source)
    if "words" in stored.manifest.parts:
        stored.part("words")
    return Table(stored)


TableOrSource = Table | Source


def as_table(source: TableOrSource) -> Table:
    return source if isinstance(source, Table) else load(source)


def stored_of(source: TableOrSource) -> StoredTable:
    """For functions that take an open table as well as anything that `load` takes."""
    return source._stored if isinstance(source, Table) else open_stored(source)


def tagger_of(table: Table, wordnet: str | None = None) -> "Tagger":
    if (words := table._words_of(wordnet)) not in table._taggers:
        from staticlookup._tagging.tagger import open_tagger

        table._taggers[words] = open_tagger(words)
    return table._taggers[words]


@overload
def lexicon_of(vectors: Table) -> WordLexicon: ...
@overload
def lexicon_of(vectors: Vectors) -> StoredLexicon: ...
def lexicon_of(vectors: Vectors) -> StoredLexicon:
    """Gives the lexicon that an open table or level answers from, with all that it has worked out so far."""
    return vectors._lexicon
