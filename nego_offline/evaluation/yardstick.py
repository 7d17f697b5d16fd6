"""The yardstick: a model of the held-out people, and the best script against it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..agents.model import Model
from ..arena.play import play
from ..buffer.contents import Buffer
from ..buffer.split import MOST_PARTNERS, Split, thinned
from ..core.bargaining import Act
from ..core.player import Player, Players
from ..partners.decisions import FEWEST_DECISIONS, Decisions
from ..partners.trees import PeopleModel
from .best_script import GAMES, best_script
from .evaluation import Evaluation, Matches
from .metrics import Results, lead, summarise
from .panel import PEOPLE, people_model

BEST_SCRIPT = "best script"
LEAST_GAMES, MOST_REPEATS = 3000, 4  # the games wanted for each player; the cap on repeats to reach that
MOST_PREDICTED = 3000  # sides whose moves a model is scored on


def has_yardstick(buffer: Buffer | None, split: str = "validation") -> bool:
    """Whether a buffer holds out enough dialogues to fit a model of people to."""
    if not (buffer and buffer.game.spec.haggling):
        return False
    held_out = buffer.split(split)
    return bool(np.diff(held_out.bounds)[held_out.logged_episodes].sum() >= FEWEST_DECISIONS)


def repeated(evaluation: Evaluation) -> Evaluation:
    """The evaluation with each scenario played several times, since people's moves vary much."""
    repeats = min(-(-LEAST_GAMES // (4 * len(evaluation.test_set.tables))), MOST_REPEATS)
    return replace(evaluation, test_set=replace(evaluation.test_set, repeats=repeats), played={})


def prediction(model: Any, buffer: Buffer, split: Split) -> dict[str, Any]:
    """Score a model of people on a split's moves: the AUC of accepting, and the accuracy of the act."""
    from sklearn.metrics import roc_auc_score  # slow to import

    logged = Decisions.of(buffer.game, split, thinned(split.logged_episodes, MOST_PREDICTED))
    chances, (asked, yes) = model.probabilities(logged.view), logged.answers["accepts"]
    by_act = np.column_stack([(chances * (logged.acts == act)).sum(axis=1) for act in Act])
    both = yes[asked].any() and not yes[asked].all()
    return {
        "moves": len(yes),
        "auc_of_a_yes": float(roc_auc_score(yes[asked], by_act[asked, Act.ACCEPT])) if both else None,
        "kinds_right": float((by_act.argmax(axis=1) == buffer.game.acts[logged.actions]).mean()),
    }


@dataclass(frozen=True)
class Yardstick:
    """A model of the people in a held-out split, the best script against it, and checks of its fit."""

    people: PeopleModel
    script: Player
    checks: dict[str, Any]

    @classmethod
    def fit(cls, buffer: Buffer, split: str = "validation", seed: int = 0, games: int = GAMES) -> Self:
        """Fit the model of people, and tune the script on training scenarios with about `games` a round."""
        game, people, held_out = buffer.game, people_model(buffer.game, buffer, split), buffer.split(split)
        rng, train = np.random.default_rng([seed, *b"yardstick"]), buffer.split("train")
        script = best_script(game, [people], thinned(train.dialogues["scenario"], games), rng, games)
        sides = held_out.logged_episodes
        checks = {
            "dialogues": len(held_out.dialogues["moves"]),
            **({"fitted_to": len(thinned(sides, MOST_PARTNERS))} if len(sides) > MOST_PARTNERS else {}),
            "of_people": not buffer.provenance.simulated,
            "few_dialogues": not has_yardstick(buffer, split),
            "script": str(script),
            "prediction": {PEOPLE: prediction(people, buffer, train)},
        }
        if not game.has_one_role:  # with one role, the model of people knows only the other side
            tables = np.asarray(thinned(held_out.dialogues["scenario"], MOST_PREDICTED))
            moves = play(game, tables, [people], np.zeros((len(tables), 2), int), rng)
            rows, seats = np.divmod(np.arange(2 * len(tables)), 2)
            checks["with_itself"] = summarise(
                Results.of(game, tables[rows], moves[rows], seats, rows), game.points
            )
        return cls(people, script, checks)

    def report(self, players: Players, played: Matches, evaluation: Evaluation) -> dict[str, Any]:
        """The figures of the games that were `played` against it, with the first player's leads."""
        (name, first), *others = ((name, games[PEOPLE]) for name, games in played.items())
        predictions, buffer = dict(self.checks["prediction"]), evaluation.buffer
        model = players[name]
        if buffer and isinstance(model, Model) and model.partner and model.game == buffer.game:
            predictions["partner model"] = prediction(model.partner, buffer, buffer.split(evaluation.split))
        return self.checks | {
            "prediction": predictions,
            "games": len(first.payoff),
            "players": {name: evaluation.figures(games[PEOPLE]) for name, games in played.items()},
            "lead": {name: lead(first, games, evaluation.game.points) for name, games in others},
        }
