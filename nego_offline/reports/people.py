"""An evaluation's verdict, and its tables on the model of people."""

from collections.abc import Mapping
from typing import Any

from ..display import Table, plural
from ..evaluation.metrics import with_margin

Report = Mapping[str, Any]
_LIKENESS = {"agreement": "agreement", "points_per_deal": "points a deal", "length": "length"}


def model_of(people: Report) -> str:
    return "a model of people" if people["of_people"] else "a model of simulated players"


def verdict(report: Report) -> str:
    """One line on how the first player compares with the best script; empty without a comparison."""
    if (people := report.get("people_model")) and people["few_dialogues"]:
        dialogues = plural(people["dialogues"], "held-out dialogue")
        return f"Verdict: none, since {model_of(people)} needs more than {dialogues}."
    if people:
        against, script = model_of(people), "the best script tuned against it"
        lead, points = people["lead"]["best script"], next(iter(people["players"].values()))
    elif best := report.get("best_baseline"):
        against, script, lead = "programs", f"the best script, {best['name']}", best["lead"]
        points = next(iter(report["overall"].values()))
    else:
        return ""
    clear = lead["low"] is not None and lead["low"] * lead["high"] > 0
    finding = "cannot be told from" if not clear else "beats" if lead["mean"] > 0 else "loses to"
    earned = f"{points['points_per_game']['mean']:.2f} points a game, a lead of {with_margin(lead)}"
    return f"Verdict: against {against}, it {finding} {script}. It earns {earned}."


def people_note(people: Report) -> str:
    few, dialogues = (
        " That is too few to trust." * people["few_dialogues"],
        plural(people["dialogues"], "dialogue"),
    )
    if "fitted_to" in people:
        dialogues = f"{people['fitted_to']:,} evenly spaced episodes of the {dialogues}"
    return (
        f"This is a model, and no trial with people: boosted trees, fitted to {dialogues} that training never"
        f" used.{few}\nThe best script {people['script']}."
    )


def likeness_tables(people: Report, logged: Report | None) -> list[Table]:
    """Tabulate how well the people and partner models predict moves, and the people model's self-play."""
    rows = [
        [
            name,
            f"{each['moves']:,}",
            f"{each['auc_of_a_yes']:.2f}" if each["auc_of_a_yes"] else "-",
            f"{each['kinds_right']:.2f}",
        ]
        for name, each in people["prediction"].items()
    ]
    header = ["model", "moves", "AUC of a yes", "kind of move right"]
    tables = [Table("How well each model foresees moves that it was not fitted to:", header, rows)]
    if logged and "with_itself" in people:
        pairs = {"people-model with itself": people["with_itself"], "the held-out dialogues": logged}
        rows = [[name, *(with_margin(each[key]) for key in _LIKENESS)] for name, each in pairs.items()]
        tables.append(Table("How like the logs its own games are:", ["games", *_LIKENESS.values()], rows))
    return tables
