"""A buffer's summary as a table."""

from collections.abc import Mapping
from typing import Any

from ..display import Table

_COUNTS = "dialogues", "episodes", "transitions"
_MEANS = {"agreement": "agreement", "points_per_deal": "points a deal", "length": "length"}


def splits_table(summary: Mapping[str, Any]) -> Table:
    game = summary["game"]
    rows = [
        [
            split,
            source,
            *(f"{figures[name]:,}" for name in _COUNTS),
            *("-" if figures[name] is None else f"{figures[name]:.2f}" for name in _MEANS),
        ]
        for split, contents in summary["splits"].items()
        for source, figures in contents["sources"].items()
    ]
    rules = (
        f"The {game['name']} game, {game['deadline']} turns: {summary['features']} features, "
        f"{summary['actions']} actions. Splits found: {', '.join(summary['splits'])}."
    )
    return Table(
        f"{summary['dataset']}, {summary['credit']}, {summary['licence']}",
        ["split", "source", *_COUNTS, *_MEANS.values()],
        rows,
        "\n".join([rules, *summary["notes"]]),
        summary["simulated"],
    )
