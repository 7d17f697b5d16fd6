import csv
import json
import shutil
from pathlib import Path

import pytest

import nego_offline
from nego_offline.core.registry import make_game
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.games import GAMES
from nego_offline.games.bargaining.scripts import BargainingScripts

BASELINES = BargainingScripts.baselines
SCRIPTS = ["hardliner", "conceder", "linear"]


def test_the_matrix_has_the_known_answers_and_ignores_the_order_of_names():
    report = nego_offline.tournament(SCRIPTS, game="price", scenarios=40)
    assert report == nego_offline.tournament(SCRIPTS[::-1], game="price", scenarios=40)
    payoffs = {
        one: {other: cell["mean"] for other, cell in row.items()} for one, row in report["payoffs"].items()
    }
    assert payoffs["hardliner"]["hardliner"] == 0  # neither gives way
    assert payoffs["linear"]["conceder"] > payoffs["conceder"]["linear"]
    # A deal shares out ten points, and from both seats a player gets half of those against itself.
    test_set = EvaluationSet.of(make_game("price"), count=40)
    for one, other in (("linear", "conceder"), ("conceder", "conceder")):
        deals = test_set.play(BASELINES[one], BASELINES[other]).agreed.mean()
        assert payoffs[one][other] + payoffs[other][one] == pytest.approx(10 * deals)

    means = [row["points_per_game"]["mean"] for row in report["ranking"]]
    assert means == sorted(means, reverse=True)
    assert means == pytest.approx([sum(payoffs[row["player"]].values()) / 3 for row in report["ranking"]])
    assert report["ranking"][0]["lead_over_next"]["mean"] == pytest.approx(means[0] - means[1])


def test_a_lead_is_paired():
    report = nego_offline.tournament(
        {"a": "linear", "b": "linear", "c": "boulware"}, game="division", scenarios=30
    )
    own, lead = report["payoffs"]["a"]["c"], report["leads"]["a"]["b"]
    assert lead["high"] - lead["low"] < (own["high"] - own["low"]) / 4


@pytest.mark.parametrize("game", GAMES)
def test_the_baselines_of_any_game_are_ranked(nego, game):
    names = ["random", "trader" if game == "trade" else "linear"]
    report = json.loads(
        nego("tournament", ",".join(names), "--game", game, "--scenarios", 10, "--json").stdout
    )
    assert [row["player"] for row in report["ranking"]] == names[::-1] and report["simulated"]


def test_a_model_plays_the_baselines_and_a_formula_stays_text(nego, sales_model):
    shutil.copytree(sales_model.path, "=SUM(A1)")
    shutil.copy(sales_model.card.buffer, "buffer.h5")
    result = nego("tournament", "=SUM(A1)", "--csv", "pairs.csv", "--heatmap", "map.png")
    assert "validation split" in result.stdout and "tit-for-tat" in result.stdout
    with open("pairs.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 7 * 7 and {row["player"] for row in rows if "SUM" in row["player"]} == {"'=SUM(A1)"}
    assert min(float(row["lead"]) for row in rows) < 0  # a negative number is no formula
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (
            "trade-2m multi-issue",
            "multi-issue plays multi-issue (deadline 60), which is another game than trade",
        ),
        ("trade-2m --game price", "trade-2m is of another game: trade, not the price game"),
        ("linear boulware", "which game"),
        ("trade-2m --no-baselines", "from 2 to 40 different players, not 1"),
        ("trade-2m nobody", "Unknown opponent 'nobody'"),
        ("trade-2m --csv notes.h5", "End it in .csv"),
        ("trade-2m --heatmap map.txt", "End it in .png"),
    ],
)
def test_a_bad_request_is_named(nego, words, cause):
    result = nego("tournament", *words.split())
    assert result.exit_code == 1 and cause in result.stderr
