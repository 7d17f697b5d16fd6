"""The cells of a logs file as facts."""

import re
from collections.abc import Sequence
from typing import Any

from ..core.corpus import Facts, Unusable


def shared_fact(sides: Sequence[Facts], column: str) -> Any:
    values = {side[column] for side in sides if column in side}
    if len(values) > 1:
        raise Unusable(f"its rows disagree on {column}")
    return values.pop() if values else None


def read_number(cell: str) -> float:
    digits = re.sub(r"[\s'\u2019]", "", cell)
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(r"-?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+", digits):
        digits = digits.replace(".", "").replace(",", ".")
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", digits) or len(digits) > 40:
        raise ValueError("is not a number")
    return float(digits)
