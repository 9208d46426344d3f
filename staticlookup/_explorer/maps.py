"""A map of a word's neighbours, coloured by meaning, as SVG."""

import io
import textwrap
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from staticlookup._explorer.words import Word
from staticlookup._report import COLOURS, label_text, new_figure

# For the commonest meanings. The reports' sixth colour would be a second blue.
MEANING_COLOURS = (*COLOURS[:5], "#7f56d9")
_WIDTH, _FONT, _LINE, _GAP, _STEP = 330, 9.5, 15, 2, 2.0  # points, as are all lengths here
_LONGEST_LABEL = 22
_ROUNDS = 40


class _Point(NamedTuple):
    """A neighbour, or the centre of a `group` of them."""

    label: str
    key: str | None
    group: int
    vector: np.ndarray


def map_of(word: Word, link: Callable[[str], str] | None = None, *, legend: bool = False) -> str:
    """Gives an `svg` element, or nothing if there are too few neighbours. `link` gives a neighbour's address."""
    if len(points := _points(word)) < 3:
        return ""
    sizes = np.array([(max(_width(each.label) + 0.6 * _LINE, _LINE), _LINE) for each in points])
    sizes[[each.key is None for each in points]] *= 1.2
    height = float(np.clip(3.1 * sizes.prod(axis=1).sum() / _WIDTH, 150, 420))
    places = _scaled(np.array([each.vector for each in points]))
    places = _parted(places, sizes + _GAP, np.array([_WIDTH, height]))
    captions = _captions(word) if legend else []
    with new_figure(_WIDTH / 72, (height + _LINE * len(captions)) / 72, layout=None) as figure:
        _draw(figure, points, places + np.array([0, _LINE * len(captions)]), sizes, link, captions)
        file = io.StringIO()
        figure.savefig(file, format="svg", transparent=not legend, metadata=dict.fromkeys(("Date", "Creator", "Type")))
    svg = file.getvalue()
    # The lists have the same links, so the keyboard need not pass through these.
    return svg[svg.index("<svg") :].replace('" target="_blank">', '" tabindex="-1">')


def _points(word: Word) -> list[_Point]:
    """The centres come first. A word that is near several meanings goes with the one that it is nearest to."""
    groups = [(str(each.number), each.neighbours) for each in word.meanings[: len(MEANING_COLOURS)]]
    if len(groups) < 2:
        groups = [(_short(word.text), word.nearest)]
    if not all(near for _, near in groups):
        return []
    table = word.source.table
    scored = sorted((score, key, group) for group, (_, near) in enumerate(groups) for key, score in near)
    group_of = {key: group for _, key, group in scored}
    centres = [
        _Point(label, None, group, table.get_mean_vector([key for key, _ in near]))
        for group, (label, near) in enumerate(groups)
    ]
    keys = dict.fromkeys(key for _, near in groups for key, _ in near)
    return [*centres, *(_Point(_short(key), key, group_of[key], table[key]) for key in keys)]


def _short(text: str) -> str:
    return label_text(text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…")


def _captions(word: Word) -> list[str]:
    lines = [
        textwrap.shorten(f"{each.number}. {each.meaning.share:.0%} {each.meaning.gloss}", 68, placeholder="…")
        for each in word.meanings[: len(MEANING_COLOURS)]
    ]
    return [label_text(line, 68) for line in (f"{word.text} ({word.source.title})", *lines)]


def _width(label: str) -> float:
    """The viewer's font draws the label, so this is a generous estimate."""
    ems = (
        1 if unicodedata.east_asian_width(each) in "WF" or each in "mwMW…" else 0.36 if each in " fijlrt.'-" else 0.64
        for each in label
    )
    return _FONT * (sum(ems) + 0.1 * sum(map(str.isupper, label)))


def _scaled(vectors: np.ndarray) -> np.ndarray:
    """Multidimensional scaling by stress majorisation, in which short distances count most (Gansner et al. 2004)."""
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    cosines = (units @ units.T).astype(np.float64)
    distances = (1 - cosines).clip(0.05) ** 2
    weights = (1 - np.eye(len(units))) / distances
    variances, axes = np.linalg.eigh(cosines - cosines.mean(0) - cosines.mean(1, keepdims=True) + cosines.mean())
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(len(axes))])  # so that no machine mirrors the map
    places = axes[:, -2:] * np.sqrt(variances[-2:].clip(0))
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, 1e-9, hermitian=True)
    for _ in range(_ROUNDS):
        pulls = weights * distances / np.linalg.norm(places[:, None] - places, axis=2).clip(1e-6)
        places = inverse @ (pulls.sum(axis=1, keepdims=True) * places - pulls @ places)
    return np.asarray(places)


def _parted(places: np.ndarray, sizes: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Stretches the places over the frame, and gives each box in turn the nearest place where it covers no other."""
    wanted = frame * (0.08 + 0.84 * (places - places.min(axis=0)) / np.ptp(places, axis=0).clip(1e-9))
    xs, ys = (np.arange(0, length, _STEP) for length in frame)
    parted: np.ndarray = np.zeros_like(wanted)
    for i, ((x, y), (width, height)) in enumerate(zip(wanted, sizes, strict=True)):
        across = (xs - x) ** 2 + 1e9 * (abs(xs - frame[0] / 2) > (frame[0] - width) / 2)
        costs = across[:, None] + ((ys - y) ** 2 + 1e9 * (abs(ys - frame[1] / 2) > (frame[1] - height) / 2))
        reach = (sizes[:i] + sizes[i]) / 2
        lows, highs = (np.ceil((parted[:i] + side) / _STEP).clip(0).astype(int).tolist() for side in (-reach, reach))
        for (left, bottom), (right, top) in zip(lows, highs, strict=True):
            costs[left:right, bottom:top] = np.inf
        column, row = np.unravel_index(costs.argmin(), costs.shape)
        parted[i] = xs[column], ys[row]
    return np.asarray(parted)


def _draw(
    figure: Any,
    points: list[_Point],
    places: np.ndarray,
    sizes: np.ndarray,
    link: Callable[[str], str] | None,
    captions: list[str],
) -> None:
    """It draws on the figure itself, since axes would take longer than all the rest."""
    from matplotlib.collections import LineCollection
    from matplotlib.colors import to_rgb
    from matplotlib.transforms import Affine2D

    in_points = Affine2D().scale(1 / 72) + figure.dpi_scale_trans

    def lines(starts: np.ndarray, ends: np.ndarray, colours: np.ndarray, **look: Any) -> None:
        segments = list(np.stack([starts, ends], axis=1))
        figure.add_artist(LineCollection(segments, colors=colours, capstyle="round", transform=in_points, **look))

    # Each label lies on a short, thick line.
    is_word, groups = np.array([each.key is not None for each in points]), [each.group for each in points]
    colours = np.array(list(map(to_rgb, MEANING_COLOURS)))[groups]
    widths, thickness = sizes.T
    half = np.stack([(widths - thickness) / 2 + 0.01, 0 * widths], axis=1)
    lines(places, places[groups], colours, linewidths=0.7, alpha=0.45)
    lines(
        places - half,
        places + half,
        np.where(is_word[:, None], 0.8 + 0.2 * colours, 0.75 * colours),
        linewidths=thickness,
    )
    look = {"transform": in_points, "size": _FONT, "family": "sans-serif"}
    for (x, y), (label, key, _, _) in zip(places, points, strict=True):
        address = link(key) if link and key else None
        colour, weight = ("#16181d", "normal") if key else ("white", "bold")
        figure.text(x, y - 0.35 * _FONT, label, ha="center", color=colour, weight=weight, url=address, **look)
    for line, caption in enumerate(captions):
        ink = tuple(0.75 * np.array(to_rgb(MEANING_COLOURS[line - 1]))) if line else "black"
        y = _LINE * (len(captions) - line - 0.7)
        figure.text(6, y, caption, color=ink, weight="normal" if line else "bold", **look | {"size": 8})
