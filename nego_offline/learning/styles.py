"""Risk styles: which of a move's possible returns an agent looks at."""

import numpy as np

from ..core.game import Array
from ..errors import NegoError

STYLES = {"conservative": 0.1, "neutral": 0.5, "aggressive": 0.9}


def alpha_of(style: str) -> float:
    if style.lower() not in STYLES:
        raise NegoError(f"Unknown style {style!r}. Choose one of {', '.join(STYLES)}, or give an alpha.")
    return STYLES[style.lower()]


def style_name(alpha: float) -> str:
    return next((name for name, value in STYLES.items() if value == alpha), f"alpha-{alpha:g}")


def style_weights(alpha: float, quantiles: int) -> Array:
    """Each quantile's share of the window that is centred on `alpha` and reaches the nearer end."""
    reach = max(min(alpha, 1 - alpha), 1e-6)
    overlap = np.diff(np.linspace(0, 1, quantiles + 1).clip(alpha - reach, alpha + reach))
    return (overlap / overlap.sum()).astype(np.float32)
