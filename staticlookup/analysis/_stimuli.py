"""A file of an experiment's stimuli, each a word and perhaps its sense, and the row that stands for each."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._errors import InputError, UnknownKeyError
from staticlookup._files import columns
from staticlookup._files.columns import (
    choose_column,
    column_kinds,
    column_name,
    find_header,
    headings_among,
    is_default_header,
    reading_notes,
    without_unfilled_rows,
)
from staticlookup._files.sheets import Row, Sheet, is_missing, read_sheet
from staticlookup._lookup.list_case import keys_meant
from staticlookup._lookup.results import Sense
from staticlookup._lookup.senses import check_version, describe_senses, is_reference, is_sense_key
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._sources.vector_files.affixes import advice_on_affixes
from staticlookup._store.read import StoredPart
from staticlookup._table import Table, lexicon_of, stored_of
from staticlookup._tagging.scorer import prior_weights
from staticlookup._text.normalise import as_lemma

MAX_STIMULI = 10_000
_SENSE_COLUMNS = ("sense", "senses", "sense key", "synset", "synsets", "wordnet id", "wordnet", "offset")
_ROWS_SAMPLED = 20
_LONGEST_NAME = 255
# A picture's folder, its name, a number such as THINGS' `_01b`, and its ending.
_PICTURE = re.compile(r"(?:.*[/\\])?([^/\\]+)\.(?:png|jpe?g|gif|bmp|tiff?|webp|svg|heic|avif|p[bgp]m)", re.IGNORECASE)
_PICTURE_NUMBER = re.compile(r"\A\d+[ _-]+|[ _-]*\(?\d+[a-z]?\)?\Z")

# Chosen on fluency lists and on THINGS. The weight is set against the log of the tag count.
_CONTEXT_WEIGHT = 10.0
_ROUNDS = 3
_SMOOTHING = 0.5
_KIND = re.compile(r"%(\d)(?::(\d\d):)?")  # the part of speech and, in WordNet's keys, a class such as `noun.animal`
_KINDS = 110


class Stimulus(NamedTuple):
    line: int
    word: str
    sense: str | None


@dataclass(frozen=True)
class Resolved:
    """`how` is that of `lookup`, or `sense`, `synset` or `missing`. `senses` are the choices for an ambiguous word,
    and `reason` says why the stimulus is missing or its sense doubtful."""

    stimulus: Stimulus
    how: str
    key: str | None = None
    vector: Floats | None = field(default=None, repr=False, compare=False)
    senses: tuple[Sense, ...] = ()
    reason: str | None = None


class StimuliFile(NamedTuple):
    stimuli: list[Stimulus]
    notes: list[str]


def read_stimuli(
    path: Path,
    table: Table,
    word_column: str | int | None,
    sense_column: str | int | None,
    *,
    encoding: str | None = None,
    worksheet: str | None = None,
) -> StimuliFile:
    """A column is given by its heading or its number. With no header, senses follow the words."""
    word_names = tuple(headings_among(word_column)) or columns.WORD_HEADINGS
    sense_names = tuple(headings_among(sense_column)) or _SENSE_COLUMNS
    sheet = without_unfilled_rows(read_sheet(path, max_rows=MAX_STIMULI, encoding=encoding, worksheet=worksheet))
    sheet = _split_header(sheet, word_names, sense_names, lambda text: _has_row(table, text))
    if not 0 < len(sheet.rows) <= MAX_STIMULI:
        raise InputError(f"{path} has {len(sheet.rows):,} stimuli; it needs from 1 to {MAX_STIMULI:,}")
    if word_column is None:
        is_word = (lambda text: _has_row(table, text)) if "word" in table.levels else _is_plain
        words = columns.word_column(sheet, is_word=is_word)
    else:
        words = choose_column(sheet, word_column)
    senses = sheet.column(*sense_names) if sense_column is None else choose_column(sheet, sense_column)
    is_headed = sheet.header is not None and not is_default_header(sheet.header)
    if senses is None and not is_headed and words + 1 in column_kinds(sheet)[1]:
        # Having chosen among columns, the user need not be told that the next holds no senses.
        is_last_resort = word_column is None and words == column_kinds(sheet)[1][0]
        senses = words + 1 if is_last_resort or words + 1 in _columns_of_senses(sheet) else None
    if senses is None and word_column is None and len(sole := set(_columns_of_senses(sheet)) - {words}) == 1:
        [senses] = sole
    stimuli = [Stimulus(row.line, sheet.text(row, words), _sense(sheet, row, senses)) for row in sheet.rows]
    roles = {"the words": [words], "their senses": [] if senses is None else [senses]}
    notes = reading_notes(sheet, roles, "--word-column" if word_column is None else None)
    if bare := picture_words([each.word for each in stimuli], table):
        stimuli = [each._replace(word=bare.get(each.word, each.word)) for each in stimuli]
        notes += picture_notes(bare)
    if senses is None and (unread := [column for column in _columns_of_senses(sheet) if column != words]):
        places = " or ".join(column_name(sheet, column) for column in unread)
        notes.append(f"to use the senses in {places}, give --sense-column")
    return StimuliFile(stimuli, notes)


def picture_words(labels: Sequence[str], table: Table) -> dict[str, str]:
    """`ice cream` for `images/ice_cream_01b.jpg`, for each label that is a picture's file and no key."""
    words = {}
    for label in labels:
        if (match := _PICTURE.fullmatch(label)) and label not in table:
            name = match[1]
            if not is_reference(name) and name not in table:
                name = (_PICTURE_NUMBER.sub("", name[:_LONGEST_NAME]) or name).replace("_", " ")
            words[label] = name
    return words


def picture_notes(words: dict[str, str]) -> list[str]:
    return [
        f"{len(words):,} named as pictures, and taken as their bare words: {label} -> {words[label]}"
        for label in list(words)[:1]
    ]


def resolve_all(table: Table, stimuli: list[Stimulus], *, compose: bool, wordnet: str | None) -> list[Resolved]:
    meant = keys_meant(lexicon_of(table), [each.word for each in stimuli]) if "word" in table.levels else {}
    return [
        replace(_by_word(table, each._replace(word=meant[each.word]), compose), stimulus=each, how="case")
        if each.word in meant and each.sense is None
        else resolve(table, each, compose=compose, wordnet=wordnet)
        for each in stimuli
    ]


def resolve(table: Table, stimulus: Stimulus, *, compose: bool, wordnet: str | None) -> Resolved:
    """A sense that is not found leaves its stimulus missing: the word's vector would be of something else."""
    try:
        if stimulus.sense is None:
            return _by_word(table, stimulus, compose)
        return _by_sense(table, stimulus, stimulus.sense, wordnet)
    except UnknownKeyError as error:
        return Resolved(stimulus, "missing", reason=str(error))


def stimulus_matrix(table: Table, resolved: list[Resolved], power: float | None) -> Floats:
    """A missing stimulus keeps its row and column, filled with NaN, so that the order stays that of the file."""
    present = [i for i, each in enumerate(resolved) if each.vector is not None]
    if not present:
        advice = advice_on_affixes(lexicon_of(table).keys) if "word" in table.levels else None
        cause = advice or f"the first: {resolved[0].reason}"
        raise InputError(f"none of the {len(resolved):,} stimuli was found; {cause}")
    vectors = [each.vector for each in resolved if each.vector is not None]
    matrix = np.full((len(resolved),) * 2, np.nan, np.float32)
    matrix[np.ix_(present, present)] = table.similarity_matrix(vectors, power=power)
    return matrix


def suggested_senses(table: Table, resolved: list[Resolved]) -> Iterator[list[str]]:
    """A file of stimuli in which each word that had no sense has the one that best suits the rest of the list."""
    senses = stored_of(table).part("senses")
    choices = [
        [] if each.stimulus.sense or each.vector is None else lexicon_of(table).senses(each.stimulus.word)
        for each in resolved
    ]
    vectors = [np.zeros(table.vector_size, np.float32) if each.vector is None else each.vector for each in resolved]
    yield ["word", "sense", "other senses"]
    for each, positions in zip(resolved, fitting_senses(senses, choices, np.array(vectors)), strict=True):
        _, word, given = each.stimulus
        if not positions:
            yield [word, given or ""]
            continue
        ranked = describe_senses(senses, positions)
        # Glosses are cut at a semicolon, which on most lines would pass for the file's separator.
        yield [word, *(f"{sense.synset or sense.key} ({sense.gloss.partition(';')[0]})" for sense in ranked)]


def labels(stimuli: list[Stimulus]) -> list[str]:
    """Each word, with its sense where the file has that word in several."""
    senses: dict[str, set[str | None]] = {}
    for each in stimuli:
        senses.setdefault(each.word, set()).add(each.sense)
    return [f"{word} ({sense})" if sense and len(senses[word]) > 1 else word for _, word, sense in stimuli]


def _by_word(table: Table, stimulus: Stimulus, compose: bool) -> Resolved:
    if not compose and not _has_row(table, stimulus.word):
        table.get_index(stimulus.word)  # raises, with suggestions
    match = table.lookup(stimulus.word, correct=False)
    senses = table.senses_of(stimulus.word) if "sense" in table.levels else []
    return Resolved(stimulus, match.how, match.key, match.vector, tuple(senses) if len(senses) > 1 else ())


def _by_sense(table: Table, stimulus: Stimulus, reference: str, wordnet: str | None) -> Resolved:
    if is_sense_key(reference):
        sense = table.sense(reference)
        doubt = _doubt(table, stimulus.word, [sense.key.rpartition("%")[0]])
        return Resolved(stimulus, "sense", sense.key, sense.vector, reason=doubt)
    if "synset" not in table.levels and "sense" in table.levels:
        check_version(stored_of(table), wordnet)
        for sense in table.senses_of(stimulus.word):
            if sense.synset == as_lemma(reference):
                return Resolved(stimulus, "sense", sense.key, sense.vector)
        raise UnknownKeyError(reference)
    synset = table.synset(reference, wordnet=wordnet)
    return Resolved(stimulus, "synset", synset.name, synset.vector, reason=_doubt(table, stimulus.word, synset.lemmas))


def _doubt(table: Table, word: str, lemmas: Sequence[str]) -> str | None:
    """A slipped row, or an offset from another WordNet, can name a sense that exists but is some other word's."""
    known = {root for lemma in lemmas for root in lexicon_of(table).roots(lemma)}
    return (
        f"it is a sense of {', '.join(lemmas)}" if known and known.isdisjoint(lexicon_of(table).roots(word)) else None
    )


def _has_row(table: Table, text: str) -> bool:
    return "word" in table.levels and lexicon_of(table).find(text) is not None


def _is_plain(text: str) -> bool:
    return not is_reference(text)


def _split_header(
    sheet: Sheet, word_names: tuple[str, ...], sense_names: tuple[str, ...], is_word: Callable[[str], bool]
) -> Sheet:
    """The names of columns are words too, so a row that holds one may be a stimulus."""
    names = word_names + sense_names
    if (headed := find_header(sheet, names, matches=2)).header:
        return headed
    headed = find_header(sheet, names)
    if not headed.header or any(is_reference(cell) for cell in headed.header.cells):
        return sheet
    if len(headed.header.cells) == 1 and any(is_word(row.cell(0)) for row in headed.titles):
        raise sheet.error(
            headed.header,
            f"{headed.header.cells[0]!r} may be a stimulus, or a header under a title; make the first line 'word'",
        )
    return headed


def _columns_of_senses(sheet: Sheet) -> list[int]:
    rows = sheet.rows[:_ROWS_SAMPLED]
    counts = Counter(i for row in rows for i, cell in enumerate(row.cells) if is_reference(cell.partition(" (")[0]))
    filled = Counter(i for row in rows for i, cell in enumerate(row.cells) if not is_missing(cell))
    return sorted(column for column, count in counts.items() if 2 * count > filled[column])


def _sense(sheet: Sheet, row: Row, column: int | None) -> str | None:
    if column is None or is_missing(cell := row.cell(column)):
        return None
    if not is_reference(reference := cell.partition(" (")[0]):  # a gloss may follow
        raise sheet.error(
            row,
            f"expected a sense in column {column + 1}, found {cell!r:.80}; write a sense key (bank%1:17:01::), a "
            "synset (bank.n.01) or an offset (09213565-n), or put 'word' and 'sense' above the right columns, or "
            "give their own headings with --word-column and --sense-column",
        )
    return reference


def fitting_senses(senses: StoredPart, choices: Sequence[list[int]], vectors: Floats) -> list[list[int]]:
    """Each entry's `choices` of sense, best first. `vectors` are the entries' own, or zero.

    A sense gains by being common, near the other entries, and of their part of speech and class: among animals,
    `turtle` is not the verb, though hunting turtles is near them too. Each choice changes the others', so it repeats.
    """
    open_places = [place for place, positions in enumerate(choices) if positions]
    options = {place: _options(senses, choices[place]) for place in open_places}
    directions, shares = unit(vectors), np.zeros((len(choices), _KINDS))
    total, counts, ranked = directions.sum(axis=0), np.zeros(_KINDS), list(choices)
    for _ in range(_ROUNDS):
        for place, (rows, prior, kinds) in options.items():
            total, counts = total - directions[place], counts - shares[place]
            evidence = _CONTEXT_WEIGHT * rows @ unit(total) + prior + kinds @ np.log(counts + _SMOOTHING)
            chances = np.exp(evidence - np.logaddexp.reduce(evidence))
            directions[place], shares[place] = unit(chances @ rows), chances @ kinds
            total, counts = total + directions[place], counts + shares[place]
            ranked[place] = [choices[place][i] for i in np.argsort(-evidence, kind="stable")]
    return ranked


def _options(senses: StoredPart, positions: list[int]) -> tuple[Floats, Array, Array]:
    kinds = np.zeros((len(positions), _KINDS), np.int8)
    for row, position in zip(kinds, positions, strict=True):
        if match := _KIND.search(senses.keys[position]):
            row[[int(match[1]), *([10 + int(match[2])] if match[2] else [])]] = 1
    return unit(senses.take(positions)), np.log(prior_weights(senses, positions)), kinds
