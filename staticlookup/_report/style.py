"""The look that every plot and figure shares."""

import importlib.util
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from staticlookup._errors import UnavailableError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "staticlookup",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "text.parse_math": False,  # a user's key may hold dollar signs
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}


def require_matplotlib() -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise UnavailableError("plots need matplotlib: pip install 'staticlookup[eval]'")


@contextmanager
def new_figure(width: float, height: float, layout: Any = "constrained") -> Iterator["Figure"]:
    """Sizes are in inches. Save it within the block, where the style holds."""
    require_matplotlib()
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text stays text in an SVG file, so the viewer's fonts draw what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure(figsize=(width, height), layout=layout)


def label_text(text: str, longest: int = 60) -> str:
    text = _NOT_IN_XML.sub(" ", text)
    return text if len(text) <= longest else f"…{text[1 - longest :]}"
