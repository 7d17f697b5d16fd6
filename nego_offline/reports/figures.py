"""Matplotlib figures in one style, for a file, the screen, a notebook or a report."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from ..display import labelled
from ..errors import NegoError
from ..files import Place, replacing

# Told apart with any colour vision.
BLUE, ORANGE = "#0072b2", "#d55e00"
PALETTE = BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
GREY = "#8c959f"
LONGEST_LABEL = 36
WIDTH = 4.4  # in inches, at which a phone still shows the labels large enough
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

    caption = ""  # how to read it: what each marker, colour and size means
    summary = ""  # its main figures in words, for a reader who cannot see it

    def picture(self, kind: str) -> bytes:
        """The plot as the bytes of a file of this kind, such as "png" or "svg"."""
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
            undated = {"Date": None} if kind == "svg" else None
            self.savefig(file := io.BytesIO(), format=kind, dpi=120, metadata=undated)
        return file.getvalue()

    def save(self, path: Place) -> None:
        """Write the plot to a file, whose suffix says its kind."""
        picture = self.picture(picture_kind(Path(path)))
        with replacing(Path(path)) as draft:
            draft.write_bytes(picture)

    def _repr_png_(self) -> bytes:
        return self.picture("png")


@contextmanager
def plotting(
    title: str, simulated: bool, size: tuple[float, float] = (WIDTH, 3.4), panels: int = 1
) -> Iterator[tuple[Plot, Axes]]:
    """Yield a titled plot of up to four panels, and the first panel's axes."""
    with matplotlib.rc_context(_STYLE):
        plot = Plot(size, layout="constrained")
        plot.suptitle(labelled(title, simulated), wrap=True)
        for n in range(1, panels + 1):
            plot.add_subplot(2 if panels > 2 else 1, min(panels, 2), n)
        yield plot, plot.axes[0]


def label(name: str) -> str:
    """A name for a legend: the end of a long one, where folders differ."""
    name = name if len(name) <= LONGEST_LABEL else f"…{name[1 - LONGEST_LABEL :]}"
    return f" {name}" if name.startswith("_") else name  # or Matplotlib would hide it


def say_empty(plot: Plot, words: str) -> None:
    axes, plot.summary = plot.axes[0], words
    axes.text(0.5, 0.5, words, ha="center", va="center", transform=axes.transAxes)
    axes.set_axis_off()


def picture_kind(path: Path) -> str:
    if (kind := path.suffix[1:].lower()) not in FigureCanvasBase.get_supported_filetypes():
        raise NegoError(f"{path} is not the name of a picture. End it in .png, .svg or .pdf.")
    return kind


@contextmanager
def publishing(path: Place | None, size: tuple[float, float] = (6.4, 6.4)) -> Iterator[Figure]:
    """Yield a figure, and then save it, or without a `path` show it."""
    with matplotlib.rc_context({"text.parse_math": False}):  # a name with dollar signs stays text
        if not path:
            from matplotlib import pyplot  # it chooses a backend, which a file does not need
        # One window for all, so that a loop of games piles none up.
        yield (figure := Figure() if path else pyplot.figure("nego-offline", clear=True))
        figure.set_size_inches(size)
        figure.set_layout_engine("constrained")
        if path:
            kind = picture_kind(Path(path))
            with replacing(Path(path)) as draft:
                figure.savefig(draft, format=kind, dpi=120)
        elif matplotlib.get_backend().lower() == "agg":
            hint = 'Name a file instead: render="bids.png".'
            warnings.warn(f"There is no screen to draw on. {hint}", stacklevel=1)
        else:
            pyplot.show()
