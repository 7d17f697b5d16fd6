"""Risk styles: which quantiles of a move's return an agent maximises."""

import numpy as np

from ..errors import NegoError
from .game import Array

STYLES = {"conservative": 0.1, "neutral": 0.5, "aggressive": 0.9}


def alpha_of(style: str) -> float:
    if str(style).lower() not in STYLES:
        raise NegoError(f"Unknown style {style!r}. Choose one of {', '.join(STYLES)}, or give an alpha.")
    return STYLES[style.lower()]


def style_name(alpha: float) -> str:
    return next((name for name, value in STYLES.items() if value == alpha), f"alpha-{alpha:g}")


def style_weights(alpha: float | Array, quantiles: int) -> Array:
    """[..., quantiles]: each quantile's weight in a window centred on `alpha` that reaches the nearer end."""
    centre = np.asarray(alpha)[..., None]
    reach = np.minimum(centre, 1 - centre).clip(min=1e-6)
    overlap = np.diff(np.clip(np.linspace(0, 1, quantiles + 1), centre - reach, centre + reach))
    return (overlap / overlap.sum(axis=-1, keepdims=True)).astype(np.float32)
