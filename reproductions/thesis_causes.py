"""Why a result of ours differs from the thesis's, and the experiments that show it or rule a cause out."""

from typing import NamedTuple

from reproductions.thesis_claims import BASE, DEPTHS, WINDOWS, Claim
from reproductions.thesis_runs import INT8, RETRAINING, WORST_PAIRS, Cell, Run

PARAGRAPHS = Run(BASE, "paragraph", 1, INT8, is_trial=True)


class Cause(NamedTuple):
    """`text` has a pair of braces for the result of each of `trials`."""

    text: str
    trials: tuple[Claim, ...] = ()


def cause_of(claim, ours):
    cell = claim.cell
    if cell.run is None:
        return _small_vocabulary(cell) if not claim.less else None
    if cell.task in WORST_PAIRS:
        text = "Selection: these were the extremes of the thesis's vectors. Our own extremes give {}"
        return Cause(text, (_trial(cell._replace(variant="our own")),))
    if cell.task in RETRAINING:
        fewer = tuple(_trial(cell._replace(task="mse", contexts=count)) for count in (2, 5))
        return Cause("Probably too few contexts: `mse` is still rising, from {} with 2 and {} with 5", fewer)
    if cell.variant in ("sense", "synset"):
        return Cause("Not found. We tag senses with the bundled table, and lack the thesis's ARES to compare with")
    if claim.less or isinstance(claim.published, str):
        return None
    if cell.contexts == 1:
        return _one_context(cell)
    if ours.score < claim.published and cell.run.contexts < WINDOWS[BASE].contexts:
        return _few_contexts(cell)
    if cell.task == "things" and cell.run.model == BASE:
        trials = _trial(cell._replace(variant="no synonyms")), _paragraphs_less_windows(cell)
        return Cause("Not found. Without synonyms it is {}. With one context, whole paragraphs add {}", trials)
    return None


def _trial(cell, less=None):
    return Claim("", "", cell, less)


def _in_bert_base(cell):
    """The same score at the same share of the depth."""
    layer = cell.layer * DEPTHS[BASE] // DEPTHS[cell.run.model] if cell.layer != "best" else DEPTHS[BASE] // 2
    return cell._replace(run=WINDOWS[BASE], layer=layer)


def _small_vocabulary(cell):
    every = Cell(WINDOWS[BASE], cell.task, 11 if cell.task == "reweighted" else 12)
    trials = _trial(every), _trial(every._replace(variant="word2vec's objects"))
    return Cause("In part, fewer objects to fit: on those in the sample, BERT-base goes from {} to {}", trials)


def _few_contexts(cell):
    every, count = _in_bert_base(cell), min(cell.run.contexts, 2)
    trials = _trial(every._replace(contexts=count)), _trial(every)
    return Cause(
        f"Few contexts, at least in part: BERT-base's layer {every.layer} has {{}} from {count}, {{}} from all", trials
    )


def _paragraphs_less_windows(cell):
    window = _in_bert_base(cell)._replace(contexts=1)
    return _trial(window._replace(run=PARAGRAPHS), window)


def _one_context(cell):
    tried = {}
    if cell.run.contexts > 1:
        tried["Another draw gives {}"] = _trial(cell._replace(variant="second context"))
    if cell.task == "things" and cell.run.context == "window" and "BERT" in cell.run.model:
        tried["In BERT-base, whole paragraphs add {}"] = _paragraphs_less_windows(cell)
    return Cause(". ".join(["Not found", *tried]), tuple(tried.values()))
