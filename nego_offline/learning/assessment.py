"""Everything that a report shows of some models, each part measured when it is first asked for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..agents.base import Player
from ..agents.lineup import require_plays
from ..agents.model import Model
from ..agents.rosters import baselines
from ..arena.metrics import Results
from ..arena.venue import Venue
from ..buffer.contents import Buffer
from ..buffer.split import Split
from ..errors import NegoError
from ..games.base import Array, Game
from ..progress import Track, untracked
from .calibration import Forecasts
from .evaluation import meet, panel, with_clone
from .sparring import spar
from .stages import buffer_for, part_of

_STAGES = {"offline": "offline", "finetune": "fine-tuned"}


def own_part(model: Model, buffer: Buffer, split: str) -> Buffer:
    """The buffer's games on the domains that the model learned from.

    A few held-out games can miss a domain. Then its training games stand for the split: they hold the same
    domain, and only the scenarios are to be used.
    """
    part = part_of(buffer, model.card.settings.get("part", ""))
    if split in buffer.splits and split not in part.splits:
        return replace(part, splits=part.splits | {split: part.split("train")})
    return part


def name_models(models: Sequence[Model]) -> dict[str, Model]:
    """By stage and style, or by folder where that would not tell two apart."""

    def kind(model: Model) -> str:
        stage, style = (
            model.card.stage,
            "cql" if model.card.settings.get("algo") == "cql" else model.card.style,
        )
        return f"{_STAGES[stage]} {style}" if stage in _STAGES else style

    kinds = Counter(map(kind, models))
    return {kind(model) if kinds[kind(model)] == 1 else model.name: model for model in models}


@dataclass(frozen=True)
class Assessment:
    models: dict[str, Model]  # the first is the one that is looked into
    buffer: Buffer | None
    venue: Venue
    notes: list[str]
    track: Track = untracked

    @classmethod
    def of(
        cls, models: Sequence[Model], buffer: Buffer | None = None, seed: int = 0, track: Track = untracked
    ) -> "Assessment":
        """On the held-out scenarios of the buffer, or the first model's. Without any, a note says so."""
        first, notes = models[0], []
        for model in models:
            require_plays(model, buffer.game if buffer else first.game)
            if not model.card.finished:
                notes.append(f"The training of {model.name} was cut short. This is its last saved epoch.")
        if not buffer and first.card.buffer:
            try:
                buffer = own_part(first, buffer_for(first, None), "validation")
            except NegoError as error:
                notes.append(str(error))
        if buffer and "validation" in buffer.splits:
            venue = Venue.held_out(buffer, seed=seed)
        else:
            venue = Venue.of(first.game, None, seed)
            notes.append("There are no held-out scenarios to play on, so these are generated ones.")
        return cls(name_models(models), buffer, venue, notes, track)

    @property
    def game(self) -> Game:
        return self.venue.game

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
    def opponents(self) -> dict[str, Player]:
        return panel(self.game, self.buffer, self.track)

    @cached_property
    def results(self) -> dict[str, Results]:
        """Each model's, the clone's and each baseline's games against the whole panel."""
        players = with_clone(self.models) | self.models | baselines(self.game)
        met = meet(self.venue, players, self.opponents, self.track)
        return {player: Results.pooled(list(rows.values())) for player, rows in met.items()}

    @cached_property
    def sparring(self) -> tuple[Split, Array]:
        return spar(self.model, self.venue)

    @cached_property
    def forecasts(self) -> Forecasts:
        return Forecasts.of(self.model, *self.sparring)
