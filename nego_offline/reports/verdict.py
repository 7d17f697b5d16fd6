"""The estimate from users' logs in words: would the agent have done better than the logged side?"""

from collections.abc import Mapping
from typing import Any

from ..display import Table, plural

Figures = Mapping[str, Any]
_ANSWERS = {"yes": "Likely yes", "no": "Likely not", "cannot tell": "The logs cannot tell"}
_MONEY = ", in the logs' currency"
_UNITS = {
    "profit": "the price less its minimum",
    "revenue": "the price",
    "saving": "its budget, or else the listing price, less the price",
}


def verdict_table(role: str, figures: Figures, simulated: bool) -> Table:
    unit, parts = figures["unit"], {"all": figures, **figures["by_category"]}
    deals = "units sold" if role == "seller" else "deals"
    header = ["category", f"logged {unit}", f"change in {unit}", f"logged {deals}", f"change in {deals}"]
    rows = [
        [
            name,
            _whole(own["total"]["logged"]),
            _change(own),
            _whole(own["deals"]["logged"]),
            _span(own["deals"]["lead"]),
        ]
        for name, own in parts.items()
    ]
    counts = [plural(figures[f"{kind}s"], kind) for kind in ("listing", "dialogue") if f"{kind}s" in figures]
    total, sold = figures["total"], figures["deals"]
    lines = [
        f"Would the agent have done better than the logged {role}? {_ANSWERS[figures['verdict']]}.",
        f"Total {unit}{_MONEY * (unit != 'points')}: {_whole(total['agent'])} for the agent, against "
        f"{_whole(total['logged'])} logged, a change of {_change(figures)}.",
        f"{deals.capitalize()}: {_whole(sold['agent'])} against {_whole(sold['logged'])}, "
        f"a change of {_span(sold['lead'])}.",
        f"This is an estimate on {' with '.join(counts)}, and no trial with people. "
        f"Brackets hold {figures['level']:.0%} intervals.",
        *figures.get("samples", ()),
        *(f"Warning: {each}" for each in figures["warnings"]),
    ]
    notes = ["It assumes that:", *(f"- {each}" for each in figures["assumes"])]
    meanings = [
        'A part of the logs. "all" is the whole of them.',
        f"What the logged {role} really made: {_UNITS.get(unit, f'its {unit}')}, summed over its deals.",
        "How much more, or less, the agent is estimated to make in its place.",
        "How many there really were.",
        "How many more, or fewer, the agent is estimated to have.",
    ]
    key = dict(zip(header, meanings, strict=True))
    return Table("\n".join(lines), header, rows, "\n".join(notes), simulated, key)


def _whole(interval: Figures) -> str:
    return f"{interval['mean']:,.0f}"


def _change(figures: Figures) -> str:
    """Format the change as a share of the logged total, or as an amount if that total is not positive."""
    return (
        _span(figures["total"]["lead"])
        if figures["change"]["mean"] is None
        else _span(figures["change"], "+.0%")
    )


def _span(interval: Figures, form: str = "+,.0f") -> str:
    ends = "" if interval["low"] is None else f" ({interval['low']:{form}} to {interval['high']:{form}})"
    return f"{interval['mean']:{form}}{ends}"
