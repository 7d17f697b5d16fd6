"""Where a figure goes: to a file, or to the screen."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from ..errors import NegoError
from ..files import replacing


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
    if (kind := path.suffix[1:].lower()) not in figure.canvas.get_supported_filetypes():
        raise NegoError(f"{path} is not the name of a picture. End it in .png, .svg or .pdf.")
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
