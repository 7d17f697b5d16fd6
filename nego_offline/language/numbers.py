"""Numbers in digits, as messages and files write them: with a decimal point or a decimal comma."""

import re

POINT, COMMA = ".", ","


def readings(text: str) -> dict[str, float]:
    """A number's value under each decimal mark that fits it. Only the likes of 1.750 and 1,750 have two."""
    found = {}
    for mark, thousands in ((POINT, COMMA), (COMMA, POINT)):
        if re.fullmatch(rf"(\d{{1,40}}|[1-9]\d{{0,2}}([{thousands}]\d{{3}}){{1,4}})([{mark}]\d+)?", text):
            found[mark] = float(text.replace(thousands, "").replace(mark, POINT))
    return found


def read_amount(text: str) -> float | None:
    """Read an amount of money. Money has no third decimal, so 1.750 and 1,750 are both thousands."""
    found = readings(text)
    if len(text.rpartition(COMMA)[2]) > 2 and COMMA in text:  # "8,1234" is a list
        found.pop(COMMA, None)
    return max(found.values(), default=None)
