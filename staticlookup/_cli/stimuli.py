"""`staticlookup ambiguity`, `match`, `weat` and `compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from staticlookup._cli.analyses import ScoresArgument, Shared, StimuliArgument, StimuliChoice, show_notes
from staticlookup._cli.options import JsonOption, OverwriteOption, TableChoice, note, show, show_columns, show_json
from staticlookup._errors import InputError

NormsOption = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Your norms: a word and its values to a row; repeatable.")
]
OutOption = Annotated[Path | None, Option("--out", metavar="FILE", help="A .csv, .xlsx or .json file to write.")]


def _listed(values: list[str] | None) -> list[str]:
    return [each.strip() for text in values or () for each in text.split(",") if each.strip()]


def ambiguity(
    stimuli: Annotated[
        Path | None, Argument(help="A file with a word to a row; default, find the most ambiguous common words.")
    ] = None,
    out: ScoresArgument = None,
    *,
    out_option: OutOption = None,
    pos: Annotated[str | None, Option(metavar="n|v|a|r", help="Count only meanings in this part of speech.")] = None,
    where: Annotated[
        list[str] | None, Option(metavar="CONDITION", help="Keep words that meet it, as 'dominance<0.7'; repeatable.")
    ] = None,
    norms: NormsOption = None,
    topn: Annotated[
        int | None, Option("--topn", "-n", metavar="N", help="Keep the most ambiguous; default, 100 or all of a file.")
    ] = None,
    reading: StimuliChoice,
    chosen: TableChoice,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Count each word's meanings, and measure how balanced and how related they are."""
    from staticlookup import analysis

    if out and out_option:
        raise InputError(f"{out} and {out_option} are both named as the output; name one")
    out, shared = out or out_option, Shared(*chosen, overwrite=overwrite, as_json=as_json)
    shared.check(analysis.Ambiguity._files(out), stimuli, *(norms or ()))
    result = analysis.ambiguity(
        stimuli and reading.file(stimuli),
        table=chosen.source(),
        pos=pos,
        where=where or (),
        norms=[analysis.File(path, encoding=reading.encoding) for path in norms or ()],
        topn=topn,
    )
    shared.deliver(result, out)


def match(
    stimuli: StimuliArgument,
    out: ScoresArgument = None,
    *,
    norms: NormsOption = None,
    on: Annotated[
        list[str] | None, Option(metavar="NAME", help="A norm, column or measure to match on as well; repeatable.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="NAME", help="Do not match on length, zipf, corpus_count or pos; repeatable.")
    ] = None,
    within: Annotated[
        list[str] | None, Option(metavar="NAME=N", help="The most that a pair may differ by, as length=0; repeatable.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="CONDITION", help="What controls must meet, as 'dominance>0.9'; repeatable.")
    ] = None,
    unrelated: Annotated[
        bool, Option("--unrelated", help="Keep controls apart from their stimuli in meaning.")
    ] = False,
    max_cosine: Annotated[float | None, Option(metavar="C", help="The same, with your own limit.")] = None,
    pool: Annotated[
        Path | None, Option(metavar="FILE", help="Words to choose from; default, the table's common words.")
    ] = None,
    controls: Annotated[int, Option(metavar="N", help="How many controls to each stimulus.")] = 1,
    balance: Annotated[Path | None, Option(metavar="FILE", help="Also write the table of the balance.")] = None,
    reading: StimuliChoice,
    chosen: TableChoice,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Choose a control for each stimulus, alike in length, frequency, part of speech and your own norms."""
    from staticlookup import analysis
    from staticlookup._files.sheets import parse_number
    from staticlookup._report import Grid
    from staticlookup.analysis._match import is_own_balance

    shared = Shared(*chosen, overwrite=overwrite, as_json=as_json)
    shared.check([*analysis.Matching._files(out), (balance, is_own_balance)], stimuli, pool, *(norms or ()))
    limits = {}
    for text in within or ():
        name, _, number = text.rpartition("=")
        if not name or (most := parse_number(number.strip())) is None:
            raise InputError(f"--within takes a name and a number, as length=0; found {text!r}")
        limits[name.strip()] = most
    result = analysis.match(
        reading.file(stimuli),
        table=chosen.source(),
        norms=[analysis.File(path, encoding=reading.encoding) for path in norms or ()],
        on=_listed(on),
        ignore=_listed(ignore),
        within=limits,
        where=where or (),
        unrelated=unrelated,
        max_cosine=max_cosine,
        pool=pool and analysis.File(pool, encoding=reading.encoding),
        controls=controls,
    )
    if balance:
        result.save_balance(balance, overwrite=True)
    shared.deliver(result, out)
    rows = [
        [name, "yes" if matched else "no", *rest] for name, matched, *rest in (vars(b).values() for b in result.balance)
    ]
    for line in (
        () if as_json else Grid(["", "matched", "stimuli", "SD", "controls", "SD", "difference", "p"], rows).lines()
    ):
        (show if out else note)(line)


def weat(
    lists: Annotated[
        list[Path],
        Argument(
            metavar="LISTS...",
            help="Four files: the targets X and Y, then the attributes A and B. Or one, with a column to each list, "
            "or with a word and its list to a row.",
        ),
    ],
    *,
    group: Annotated[str | None, Option(metavar="NAME", help="In one file, the column that names the lists.")] = None,
    order: Annotated[
        list[str] | None, Option(metavar="X,Y,A,B", help="Which list is which; default, in the order that they come.")
    ] = None,
    out: OutOption = None,
    reading: StimuliChoice,
    shared: Shared,
) -> None:
    """Test whether two lists of words differ in how they go with two others: the Word Embedding Association Test."""
    from staticlookup import analysis

    shared.check(analysis.Weat._files(out), *lists)
    result = analysis.weat(*map(reading.file, lists), group=group, order=_listed(order), **shared.arguments())
    if out:
        result.save(out, overwrite=True)
    if shared.as_json:
        show_json(result.to_dict())
    else:
        x, y, a, b = (f"{name} ({size:,})" for name, size in zip(result.names, result.sizes, strict=True))
        splits = f"{'all ' * result.settings['exact']}{result.settings['permutations']:,} permutations"
        show_columns(
            [
                ["effect size", f"{result.score:z.3f}, 95% interval {result.low:z.3f} to {result.high:z.3f}"],
                ["p", f"{result.p:.2g}, one-sided, by {splits}"],
                ["above 0", f"{x} with {a}, and {y} with {b}"],
            ]
        )
    show_notes(result)


def compare(
    stimuli: StimuliArgument,
    out: ScoresArgument = None,
    *,
    other: Annotated[str, Option(metavar="T", help="The table to compare with: a folder, a vector file or a name.")],
    topn: Annotated[int, Option("--topn", "-n", metavar="N", help="How many neighbours in each table.")] = 10,
    reading: StimuliChoice,
    shared: Shared,
) -> None:
    """Show how far each of your words has moved from one table to another, and its neighbours in both."""
    from staticlookup import analysis

    shared.check(analysis.Comparison._files(out), stimuli, other=other)
    shared.deliver(analysis.compare(reading.file(stimuli), other, topn=topn, **shared.arguments()), out)
