"""A user's own file: rated pairs of words, senses or synsets, or analogies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from staticlookup._errors import TableError, UnavailableError, UnknownKeyError
from staticlookup._files.pairs import Pairs, rated_pairs_in, read_pair_sheet
from staticlookup._lookup.list_case import keys_meant
from staticlookup._lookup.senses import find_sense, find_synset, is_reference, is_sense_key
from staticlookup._sources.vector_files.affixes import affixed_example, without_affix
from staticlookup._store.data import LEVELS
from staticlookup._text.normalise import as_phrase
from staticlookup.evaluate._evaluated_table import MIXED, EvaluatedTable, FoundRows
from staticlookup.evaluate._results import Measure
from staticlookup.evaluate._tasks.analogies import (
    Question,
    Questions,
    Relations,
    holds_questions,
    measure_analogies,
    questions_in,
)
from staticlookup.evaluate._tasks.pairs import measure_rows

# Solving a relation takes memory for its questions times its words.
_WORDS_TO_A_PART = 1000
_QUESTIONS_TO_A_PART = 5000


def read_own_file(
    path: Path, columns: Sequence[str | int] = (), encoding: str | None = None, worksheet: str | None = None
) -> Pairs | Questions:
    sheet = read_pair_sheet(path, encoding, worksheet)
    if len(columns) == 4 or (not columns and holds_questions(sheet)):
        return questions_in(sheet, columns)
    return rated_pairs_in(sheet, columns)


def measure_own_file(data: Pairs | Questions, evaluated: EvaluatedTable) -> Iterator[Measure]:
    measures = [_measure_pairs(data, evaluated)] if isinstance(data, Pairs) else _measure_questions(data, evaluated)
    level = evaluated.settings.level
    for measure in measures:
        notes = [*data.notes, *measure.notes]
        if measure.level == "word" and level not in (None, "word", MIXED):
            notes.append(f"--level {level} has no effect: the file lists words, and no sense keys or synsets")
        yield replace(measure, notes=notes)


def _measure_questions(questions: Questions, evaluated: EvaluatedTable) -> list[Measure]:
    words = [word for rows in questions.relations.values() for row in rows for word in row]
    plain, notes = _recased(*_unmarked(list(dict.fromkeys(words)), evaluated), evaluated)
    relations: Relations = {}
    for name, rows in questions.relations.items():
        for number, part in enumerate(_parts(rows), 1):
            asked = [Question(plain[a], plain[b], plain[c], (plain[d],)) for a, b, c, d in part]
            relations[name if number == 1 else f"{name} (part {number})"] = asked
    return [replace(measure, notes=notes) for measure in measure_analogies(relations, evaluated)]


def _parts(rows: list[list[str]]) -> Iterator[list[list[str]]]:
    start, words = 0, set[str]()
    for end, row in enumerate(rows, 1):
        words.update(row)
        if end == len(rows) or len(words) >= _WORDS_TO_A_PART or end - start == _QUESTIONS_TO_A_PART:
            yield rows[start:end]
            start, words = end, set()


def _measure_pairs(pairs: Pairs, evaluated: EvaluatedTable) -> Measure:
    """Every level is in one space, so a file may set a synset against a word."""
    entries = pairs.words
    levels = np.array([_level_of(entry, evaluated) for entry in entries])
    vectors = np.zeros((len(entries), evaluated.stored.manifest.dimensions), np.float32)
    rows = FoundRows(vectors, np.zeros(len(entries), bool), np.zeros(len(entries), bool))
    notes: list[str] = []
    for level in (used := list(dict.fromkeys(levels.tolist()))):
        places = np.flatnonzero(levels == level)
        listed = [entries[place] for place in places]
        found, said = _word_rows(listed, evaluated) if level == "word" else _sense_rows(listed, level, evaluated)
        for whole, part in zip(rows, found, strict=True):
            whole[places] = part
        notes += said
    measure = replace(measure_rows(pairs, rows, evaluated), level=used[0] if len(used) == 1 else MIXED, notes=notes)
    return measure if "word" in used else replace(measure, unknown=evaluated.policy_without_lookup)


def _level_of(entry: str, evaluated: EvaluatedTable) -> str:
    level = evaluated.settings.level
    if level == "word":
        return level
    if level in LEVELS:
        is_key = evaluated.has(LEVELS[level]) and evaluated.part(LEVELS[level]).keys.find(entry) is not None
        return level if is_key or is_reference(entry) else "word"
    # A file of sense vectors that is opened as it stands has its keys among the words.
    if not is_reference(entry) or (evaluated.has("words") and evaluated.position(entry) >= 0):
        return "word"
    fitting = ["sense", "synset"] if is_sense_key(entry) else ["synset", "concept"]
    return next((level for level in fitting if evaluated.has(LEVELS[level])), "word")


def _word_rows(words: list[str], evaluated: EvaluatedTable) -> tuple[FoundRows, list[str]]:
    plain, notes = _recased(*_unmarked(words, evaluated), evaluated)
    rows = evaluated.rows([plain[word] for word in words])
    if lost := [word for word, known in zip(words, rows.known, strict=True) if not known and is_reference(word)]:
        cause = "--level is word" if evaluated.settings.level == "word" else "the table has no such level"
        notes.append(f"senses and synsets, such as {lost[0]!r:.60}, were sought among the words, since {cause}")
    return rows, notes


def _sense_rows(references: list[str], level: str, evaluated: EvaluatedTable) -> tuple[FoundRows, list[str]]:
    part, positions = evaluated.part(LEVELS[level]), []
    for reference in references:
        try:
            position = (find_sense if level == "sense" else find_synset)(part, reference)
        except UnknownKeyError:
            position = None
        except TableError as error:
            raise UnavailableError(str(error)) from None
        positions.append(-1 if position is None else position)
    rows = evaluated.take(part.name, positions)
    notes = [f"entries such as {references[0]!r:.60} were taken for {part.name}"]
    if not rows.known.all():
        notes.append(
            f"the table's {part.name} lack {(~rows.known).sum():,}, such as {references[rows.known.argmin()]!r:.60}"
        )
    return rows, notes


def _recased(plain: dict[str, str], notes: list[str], evaluated: EvaluatedTable) -> tuple[dict[str, str], list[str]]:
    if evaluated.settings.match != "lower" or not evaluated.has("words"):
        return plain, notes
    meant = keys_meant(evaluated.lexicon, list(plain.values()))
    # Other forms, such as the lemma, are not for a benchmark to fall back on.
    meant = {word: key for word, key in meant.items() if as_phrase(word) == as_phrase(key)}
    said = [f"the file is capitalised throughout, so {word!r:.60} is {key!r:.60}" for word, key in meant.items()]
    return {word: meant.get(each, each) for word, each in plain.items()}, notes + said[:1]


def _unmarked(words: list[str], evaluated: EvaluatedTable) -> tuple[dict[str, str], list[str]]:
    """The word to look up for each: `cat` for `cat-n`, unless the table's keys have such marks too."""
    if (example := affixed_example(words)) is None:
        return {word: word for word in words}, []
    plain = {word: word if evaluated.position(word) >= 0 else without_affix(word).word for word in words}
    changed = next(
        (word for word in [example, *words] if plain[word] != word and evaluated.position(plain[word]) >= 0), None
    )
    if changed is None:
        return plain, []
    return plain, [
        f"marks such as suffixes for parts of speech were dropped: {changed!r:.60} is {plain[changed]!r:.60}"
    ]
