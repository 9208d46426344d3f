"""`staticlookup similar`, `analogy` and `senses`."""

from pathlib import Path
from typing import Annotated

import typer

from staticlookup._cli.options import (
    ComposeOption,
    JsonOption,
    SheetChoice,
    TableChoice,
    TopnOption,
    WordNetAloneOption,
    note,
    show_columns,
    show_json,
)
from staticlookup._errors import InputError
from staticlookup._lookup.arguments import Term
from staticlookup._lookup.as_json import plain
from staticlookup._lookup.results import Meaning, Neighbour, ScoredSense, Sense
from staticlookup._lookup.senses import is_added, is_reference, is_sense_key
from staticlookup._table import Table, lexicon_of
from staticlookup._vectors import Vectors, vectors_at

_Pos = Annotated[str | None, typer.Option(metavar="n|v|a|r", help="Only this part of speech.")]
_Exact = Annotated[bool, typer.Option("--exact", help="Compare with every row, even in a large table.")]
_NoVariants = Annotated[
    bool, typer.Option("--exclude-variants", help="Give one answer to a lemma, and none for the query's.")
]


def similar(
    word: Annotated[str, typer.Argument(help="A word or phrase, or a sense key, synset name or offset.")],
    *,
    chosen: TableChoice,
    topn: TopnOption = 10,
    context: Annotated[str | None, typer.Option(metavar="TEXT", help="Take the word as it is used here.")] = None,
    level: Annotated[
        str | None, typer.Option(metavar="word|sense|concept|synset", help="The answers' level; default, the query's.")
    ] = None,
    pos: _Pos = None,
    among: Annotated[Path | None, typer.Option(metavar="FILE", help="Rank only what this sheet lists.")] = None,
    exclude_variants: Annotated[
        bool | None,
        typer.Option(
            "--exclude-variants/--include-variants",
            help="Give one answer to a lemma, and none for the query's; the default among words, but not with --among.",
            show_default=False,
        ),
    ] = None,
    compose: ComposeOption = False,
    exact: _Exact = False,
    reading: SheetChoice,
    as_json: JsonOption = False,
) -> None:
    """List the nearest neighbours of a word, sense or synset."""
    source, term = _query(table := chosen.load(), word, compose)
    if context is not None and not isinstance(term, str):
        term = table.in_context(word, context)
    target = source if level is None else vectors_at(source, level)
    keys = None if among is None else _listed_keys(target, among, reading, compose)
    if among is None and any(reading):
        note("--word-column, --encoding and --sheet have no effect without --among")
    if exclude_variants is None:
        exclude_variants = among is None and lexicon_of(source).name == lexicon_of(target).name == "words"
    found = source.most_similar(
        [term],
        topn=topn,
        context=context,
        among=keys,
        pos=pos,
        level=level,
        exclude_variants=exclude_variants,
        exact=exact,
    )
    _show_neighbours(target, found, as_json)


def analogy(
    a: str,
    b: str,
    c: str,
    *,
    chosen: TableChoice,
    topn: TopnOption = 10,
    pos: _Pos = None,
    exclude_variants: _NoVariants = False,
    compose: ComposeOption = False,
    exact: _Exact = False,
    as_json: JsonOption = False,
) -> None:
    """A is to B as C is to what? For instance: man king woman."""
    words = chosen.load().words
    meant = lexicon_of(words).words.names_meant([a, b, c])
    for text, name in meant.items():
        note(f"taking {text!r} for {name!r}, like the other names; write those with capitals to keep {text!r}")
    first, second, third = (_word(words, meant.get(text, text), compose) for text in (a, b, c))
    found = words.most_similar([second, third], [first], topn, pos=pos, exclude_variants=exclude_variants, exact=exact)
    _show_neighbours(words, found, as_json)


def senses(
    word: Annotated[str, typer.Argument(help="A word or phrase, or a sense key, synset name or offset.")],
    *,
    chosen: TableChoice,
    pos: _Pos = None,
    context: Annotated[str | None, typer.Option(metavar="TEXT", help="Rank them for this use of the word.")] = None,
    wordnet: WordNetAloneOption = None,
    topn: Annotated[int, typer.Option("--topn", "-n", min=0, metavar="N", help="Neighbours to a meaning.")] = 5,
    as_json: JsonOption = False,
) -> None:
    """List a word's meanings with their shares, neighbours and senses, or describe one sense or synset."""
    opened = chosen.load()
    if is_reference(word) and not is_sense_key(word):
        synset = plain(opened.synset(word, wordnet=wordnet))
        if as_json:
            show_json([synset])
        else:
            shown = {name: ", ".join(each) if isinstance(each, list) else each for name, each in synset.items()}
            show_columns([(name, str(value)) for name, value in shown.items() if value not in (None, "")])
        return
    found = _senses(opened, word, pos, context, wordnet)
    if context is None and not is_sense_key(word):
        _show_meanings(opened, found, opened.meanings(word, pos, wordnet=wordnet), topn, as_json)
        return
    if as_json:
        show_json(plain(found))
        return
    scores = [[f"{sense.score:.3f}"] if isinstance(sense, ScoredSense) else [] for sense in found]
    show_columns(
        [[*score, each.key, each.synset or "", _credited(each)] for score, each in zip(scores, found, strict=True)]
    )


def _senses(table: Table, word: str, pos: str | None, context: str | None, wordnet: str | None) -> list[Sense]:
    if is_sense_key(word):
        return [table.sense(word)]
    found = [
        *(
            table.senses_of(word, pos, wordnet=wordnet)
            if context is None
            else table.disambiguate(word, context, pos, wordnet=wordnet)
        )
    ]
    if not found:
        if "word" in table.levels and not table.senses_of(word):
            table.get_index(word)  # a word that is not there at all gets suggestions
        raise InputError(f"the table has no senses of {word!r}{f' as part of speech {pos!r}' if pos else ''}")
    return found


def _show_meanings(table: Table, senses: list[Sense], meanings: list[Meaning], topn: int, as_json: bool) -> None:
    near: list[list[str]] = [[] for _ in meanings]
    if "word" in table.levels:
        near = [[key for key, _ in each] for each in table.neighbours_of(meanings, topn)]
    if as_json:
        fields = {
            sense.key: {"meaning": number, "share": meaning.share, "neighbours": words}
            for number, (meaning, words) in enumerate(zip(meanings, near, strict=True), 1)
            for sense in meaning.senses
        }
        show_json([plain(sense) | fields[sense.key] for sense in senses])
        return
    for meaning, words in zip(meanings, near, strict=True):
        share = f"{meaning.share:.0%}" if meaning.share >= 0.01 else "<1%"
        show_columns([(share.rjust(4), meaning.pos or "", ", ".join(words))])
        show_columns([("    ", sense.key, sense.synset or "", _credited(sense)) for sense in meaning.senses])


def _credited(sense: Sense) -> str:
    """A definition that is not WordNet's says whose it is."""
    return f"{sense.gloss} [{sense.source}]" if sense.source and is_added(sense.synset or "") else sense.gloss


def _query(table: Table, text: str, compose: bool) -> tuple[Vectors, Term]:
    """Returns the level that `text` belongs to, and its key or vector."""
    if is_reference(text) and not ("word" in table.levels and text in table):
        if is_sense_key(text):
            return table.senses, table.sense(text).key
        if "concept" in table.levels and "synset" not in table.levels:
            return table.concepts, text
        return table.synsets, table.synset(text).name
    return table.words, _word(table.words, text, compose)


def _word(words: Vectors, text: str, compose: bool) -> Term:
    match = words.lookup(text)
    if match.key is not None:
        if match.how != "exact":
            note(f"{text!r} is not in the table; using {match.key!r} ({match.how})")
        elif lexicon_of(words).has_names and text.islower():
            rows = lexicon_of(words).spellings(text)
            if min(rows) < rows[0]:
                note(f"using {text!r} as written; {lexicon_of(words).keys[min(rows)]!r} is another key, and commoner")
        return match.key
    from staticlookup._sources.vector_files.affixes import advice_on_affixes, without_affix

    advice = advice_on_affixes(lexicon_of(words).keys) if without_affix(text).word == text else None
    if not compose:
        if advice:
            raise InputError(f"{text!r} is not in the table; {advice}")
        error = lexicon_of(words).unknown(text)
        raise InputError(f"{error}{' Or' if error.suggestions else ';'} use --compose to make up a vector for it")
    if advice:
        note(advice)
    note(f"{text!r} is not in the table; composed from {' + '.join(match.parts) or 'nothing that it knows'}")
    for word, meant in match.corrections:
        note(f"{word!r} was taken for a misspelling of {meant!r}")
    return match.vector / (match.vector @ match.vector) ** 0.5


def _listed_keys(level: Vectors, path: Path, reading: SheetChoice, compose: bool) -> list[str]:
    """A text with a known word is always ranked, and one without only with `compose`."""
    from staticlookup._files.word_lists import read_word_column
    from staticlookup._text.pipeline import ENGLISH
    from staticlookup._text.tokens import has_word

    def is_key(text: str) -> bool:
        return lexicon_of(level).find(text) is not None

    def can_compose(text: str) -> bool:
        return lexicon_of(level).name == "words" and any(
            compose or is_key(w) for w in filter(has_word, ENGLISH.words(text))
        )

    column, encoding, sheet = reading
    listed = read_word_column(path, note, column=column, encoding=encoding, worksheet=sheet, is_word=is_key)
    ways = ["found" if is_key(text) else "composed" if can_compose(text) else "missing" for text in listed]
    if set(ways) == {"missing"}:
        raise InputError(f"{path}: none of its {len(listed):,} entries is among the table's {lexicon_of(level).name}")
    for way, fate in (("missing", "are not in the table"), ("composed", "are composed from their parts")):
        if count := ways.count(way):
            note(f"{path}: {count:,} of {len(listed):,} entries {fate}, such as {listed[ways.index(way)]!r:.60}")
    return [text for text, way in zip(listed, ways, strict=True) if way != "missing"]


def _show_neighbours(level: Vectors, found: list[Neighbour], as_json: bool) -> None:
    rows = [(neighbour, _gloss(level, neighbour.key)) for neighbour in found]
    if as_json:
        show_json([{**neighbour._asdict(), **({"gloss": gloss} if gloss else {})} for neighbour, gloss in rows])
    elif found:
        show_columns([(key, f"{score:.3f}", gloss) for (key, score), gloss in rows])
    else:
        note("no other key meets the conditions")


def _gloss(level: Vectors, key: str) -> str:
    part = lexicon_of(level).part
    if part.name == "senses":
        return Table(part.table).sense(key).gloss
    if (position := level.get_index(key, -1)) < 0:
        return ""
    return part.text_at("gloss", position) or part.text_at("lemmas", position).replace("\t", ", ")
