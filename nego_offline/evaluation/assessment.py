"""Everything that a report shows of some models, each part measured when it is first asked for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..agents.model import Model
from ..buffer.contents import Buffer
from ..buffer.split import Split
from ..core.game import Array, Game
from ..core.player import Players
from .calibration import Forecasts, require_forecasts
from .estimate import estimate_from_logs
from .evaluation import Evaluation, Matches
from .evaluation_set import EvaluationSet
from .metrics import Interval, Results, average, under_pressure
from .panel import PEOPLE, find_opponents, with_baselines
from .rollouts import roll_out
from .yardstick import BEST_SCRIPT, Yardstick, has_yardstick, repeated

_STAGES = {"offline": "offline", "finetune": "fine-tuned"}
FIRMNESSES, FEW = (0.0, 0.25, 0.5, 0.75, 1.0), 100  # the firmnesses to plot; the scenarios for each


def name_models(models: Sequence[Model]) -> dict[str, Model]:
    """Give each model its shortest unique name: stage and style, folder, or folder and mandate."""

    def names(model: Model) -> list[str]:
        card = model.card
        style = card.style if (algo := card.settings.get("algo", "dsac")) == "dsac" else algo
        kind = f"{_STAGES[card.stage]} {style}" if card.stage in _STAGES else card.style
        return [kind, model.name, f"{model.name}, {card.style}, firmness {card.firmness:g}"]

    choices = list(map(names, models))
    uses = Counter(name for own in choices for name in set(own))
    return {
        next((name for name in own if uses[name] == 1), f"{model.name} ({number})"): model
        for number, (model, own) in enumerate(zip(models, choices, strict=True), 1)
    }


@dataclass(frozen=True)
class Assessment:
    """Some models' games, from which `show` makes tables and plots. Detailed views use the first model."""

    models: dict[str, Model]
    buffer: Buffer | None
    test_set: EvaluationSet
    notes: list[str]

    @property
    def game(self) -> Game:
        return self.test_set.game

    @property
    def name(self) -> str:
        return next(iter(self.models))

    @property
    def model(self) -> Model:
        return self.models[self.name]

    @property
    def simulated(self) -> bool:
        on_made_up_logs = bool(self.buffer and self.buffer.provenance.simulated)
        return on_made_up_logs or any(model.card.simulated for model in self.models.values())

    @cached_property
    def opponents(self) -> Players:
        return find_opponents(None, self.game, self.buffer)

    @cached_property
    def _matches(self) -> Matches:
        return Evaluation(self.test_set).play_all(with_baselines(self.models, self.game), self.opponents)

    @cached_property
    def results(self) -> dict[str, Results]:
        """Each model's, the clone's and each baseline's games against the whole panel."""
        return {name: Results.pooled(games.values()) for name, games in self._matches.items()}

    @cached_property
    def on_panel(self) -> dict[str, Any]:
        """The figures of those games, as `evaluate` gives them."""
        return Evaluation(self.test_set).compare(self._matches, self.opponents)

    @cached_property
    def people_model(self) -> dict[str, Any]:
        """The figures against a model of the held-out people; none where too few are held out."""
        if not (self.buffer and "validation" in self.buffer.splits and has_yardstick(self.buffer)):
            return {}
        yardstick = Yardstick.fit(self.buffer, seed=self.test_set.seed)
        rivals = with_baselines(self.models, self.game) | {BEST_SCRIPT: yardstick.script}
        often = repeated(Evaluation(self.test_set, self.buffer))
        return yardstick.report(rivals, often.play_all(rivals, {PEOPLE: yardstick.people}), often)

    @cached_property
    def from_logs(self) -> dict[str, Any]:
        """By role, whether the first model would have done better than the logged side, in a user's logs."""
        if not (self.buffer and self.buffer.provenance.source == "logs" and self.game.spec.haggling):
            return {}
        split = "validation" if "validation" in self.buffer.splits else "train"
        return estimate_from_logs(self.model, self.buffer, split, self.test_set.seed)

    @cached_property
    def by_firmness(self) -> dict[float, tuple[Interval, Interval]]:
        """At each firmness, the first model's points on the panel, and the most that a bully takes."""
        evaluation, points = (
            Evaluation(replace(self.test_set, tables=self.test_set.tables[:FEW])),
            self.game.points,
        )
        figures = {}
        for firmness in sorted({*FIRMNESSES, self.model.card.firmness}):
            players = {"": self.model.with_mandate(firmness)}
            games = evaluation.play_pooled(players, self.opponents)[""]
            taken = under_pressure(evaluation.play_all(players, self.game.spec.scripts.pressure)[""], points)
            figures[firmness] = average(games.scenario, games.payoff * points), taken["takes"]
        return figures

    @cached_property
    def league_games(self) -> tuple[Split, Array]:
        return roll_out(self.model, self.test_set)

    @cached_property
    def forecasts(self) -> Forecasts:
        require_forecasts(self.model)
        return Forecasts.of(self.model, *self.league_games)
