"""The checks that evaluate runs when asked: --exploit, --calibration and --offline."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from nego_offline.errors import NegoError
from nego_offline.reports.evidence import calibration_table, exploit_table, offline_tables

from .domains import find_lineup
from .output import Output

if TYPE_CHECKING:
    from nego_offline.agents.model import Model
    from nego_offline.arena.venue import Venue
    from nego_offline.buffer.contents import Buffer
    from nego_offline.games.base import Game
    from nego_offline.games.scenarios import Scenarios

Finding = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Request:
    """What evaluate was given."""

    output: Output
    model: "Model"
    game: "Game"
    buffer: "Buffer | None"
    part: "Buffer | None"  # the buffer's games on the model's domains
    domains: "Scenarios | None"
    opponents: list[str]
    split: str
    count: int | None
    seed: int
    epochs: int | None

    def venue(self) -> "Venue":
        from nego_offline.arena.venue import Venue

        if self.part and not self.domains:
            return replace(Venue.held_out(self.part, self.split, self.seed, self.count), game=self.game)
        return Venue.of(self.game, self.domains, self.seed, self.count)


def exploit(request: Request) -> Finding:
    from nego_offline.learning import exploiter

    scenarios = request.domains or (request.part.scenarios("train") if request.part else None)
    epochs = request.epochs or exploiter.EPOCHS
    report = exploiter.exploit(
        request.model, request.venue(), scenarios, request.output.track, finetune_epochs=epochs
    )
    return exploit_table(report).text(), report


def calibration(request: Request) -> Finding:
    from nego_offline.learning.calibration import calibrate

    names = request.opponents
    opponents = find_lineup(names, request.game, request.seed, "opponent") if names else None
    report = calibrate(request.model, request.venue(), opponents)
    return calibration_table(report).text(), report


def offline(request: Request) -> Finding:
    from nego_offline.learning.fqe import evaluate_offline

    if request.buffer is None:
        raise NegoError(f"--offline needs logs, and {request.model.name} has none. Name them with --buffer.")
    logs, output = request.buffer, request.output
    if request.game.rounds != logs.game.rounds:
        output.note(f"--offline reads the logs as they were played, in {logs.game.rounds} rounds.")
    chosen = {"seed": request.seed} | ({"offline_epochs": request.epochs} if request.epochs else {})
    domains = list(dict.fromkeys(request.domains.titles)) if request.domains else []
    report = evaluate_offline(request.model, logs, request.split, output.track, domains=domains, **chosen)
    return offline_tables(report).text(), report


CHECKS = {"exploit": exploit, "calibration": calibration, "offline": offline}
