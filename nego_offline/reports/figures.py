"""Where a figure goes: to a file, the screen, a notebook or a report."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from ..display import labelled
from ..errors import NegoError
from ..files import replacing

# Told apart with any colour vision.
BLUE, ORANGE = "#0072b2", "#d55e00"
PALETTE = BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
GREY = "#8c959f"
LONGEST_LABEL = 36
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with dollar signs stays text
    "svg.hashsalt": "nego-offline",  # so that the same data gives the same file
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "figure.titleweight": "bold",
    "figure.titlesize": 11,
}


class Plot(Figure):
    """A figure that shows as a notebook cell's value, with no pyplot and no window."""

    def picture(self, kind: str) -> bytes:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
            undated = {"Date": None} if kind == "svg" else None
            self.savefig(file := io.BytesIO(), format=kind, dpi=120, metadata=undated)
        return file.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        picture = self.picture(picture_kind(Path(path)))
        with replacing(Path(path)) as draft:
            draft.write_bytes(picture)

    def _repr_png_(self) -> bytes:
        return self.picture("png")


@contextmanager
def plotting(title: str, simulated: bool, size: tuple[float, float] = (5.2, 3.4)) -> Iterator[Plot]:
    with matplotlib.rc_context(_STYLE):
        plot = Plot(size, layout="constrained")
        plot.suptitle(labelled(title, simulated), wrap=True)
        yield plot


def label(name: str) -> str:
    """A name for a legend: the end of a long one, where folders differ."""
    name = name if len(name) <= LONGEST_LABEL else f"…{name[1 - LONGEST_LABEL :]}"
    return f" {name}" if name.startswith("_") else name  # or Matplotlib would hide it


def say_empty(axes: Axes, words: str) -> None:
    axes.text(0.5, 0.5, words, ha="center", va="center", transform=axes.transAxes)
    axes.set_axis_off()


def picture_kind(path: Path) -> str:
    if (kind := path.suffix[1:].lower()) not in FigureCanvasBase.get_supported_filetypes():
        raise NegoError(f"{path} is not the name of a picture. End it in .png, .svg or .pdf.")
    return kind


@contextmanager
def publishing(path: str | PathLike[str] | None, size: tuple[float, float] = (6.4, 6.4)) -> Iterator[Figure]:
    """Yield a figure, and then save it, or without a `path` show it."""
    with matplotlib.rc_context({"text.parse_math": False}):  # a name with dollar signs stays text
        yield (figure := Figure() if path else _window())
        figure.set_size_inches(size)
        figure.set_layout_engine("constrained")
        if path:
            _save(figure, Path(path))
        else:
            _show()


def _save(figure: Figure, path: Path) -> None:
    kind = picture_kind(path)
    with replacing(path) as draft:
        figure.savefig(draft, format=kind, dpi=120)


def _window() -> Figure:
    from matplotlib import pyplot

    return pyplot.figure("nego-offline", clear=True)  # one for all, so that a loop of games piles none up


def _show() -> None:
    from matplotlib import pyplot

    if matplotlib.get_backend().lower() == "agg":
        warnings.warn('There is no screen to draw on. Name a file instead: render="bids.png".', stacklevel=1)
    else:
        pyplot.show()
