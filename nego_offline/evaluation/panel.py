"""The players of an evaluation: the panel of opponents, and the baselines that stand beside a model."""

from functools import partial
from typing import Any

from ..agents.network import NetworkPlayer
from ..agents.pool import Entrants, find_player, named_entrants
from ..buffer.contents import Buffer
from ..core.game import Game
from ..core.observer import Observer
from ..core.player import AnyPlayer, Player, Players
from ..errors import NegoError
from ..learning.cloning import Cloner, CloneSettings
from ..partners.decisions import Decisions
from ..partners.trees import PeopleModel
from ..progress import listener

CLONE, PANEL, PEOPLE, PRESSURE = "clone", "panel", "people-model", "pressure"
CLONE_PASSES = 3  # over the held-out dialogues, in each epoch


def find_opponents(
    given: Entrants,
    game: Game,
    buffer: Buffer | None,
    ready: Players | None = None,
    split: str = "validation",
) -> dict[str, AnyPlayer]:
    """The opponents that are named, or else the panel, which training never meets.

    "clone" and "people-model" are fitted to the buffer's held-out `split`, unless they are `ready`. Where
    there are dialogues, the clone is on the panel. "pressure" names the bullies.
    """
    fitted: dict[str, Any] = {PEOPLE: partial(people_model, game)} | (
        {CLONE: panel_clone} if buffer and game.spec.language else {}
    )
    panel = {name: name for name in (*fitted.keys() - {PEOPLE}, *game.spec.scripts.panel)}
    entrants = dict(named_entrants(given)) or panel
    groups = {PANEL: panel, PRESSURE: {name: name for name in game.spec.scripts.pressure}}
    for group, members in groups.items():
        if members and entrants.get(group) == group:
            entrants = {name: entrant for name, entrant in (members | entrants).items() if name != group}

    def find(entrant: Any) -> AnyPlayer:
        if isinstance(entrant, str) and (name := entrant.lower()) in fitted:
            return (ready or {}).get(name) or fitted[name](buffer, split)
        return find_player(entrant, game, [CLONE, PEOPLE, *groups])

    return {name: find(entrant) for name, entrant in entrants.items()}


def people_model(game: Game, buffer: Buffer | None, split: str = "validation") -> PeopleModel:
    if not game.spec.haggling:
        raise NegoError(f"{PEOPLE} is for games of alternating offers, not the {game.name} game.")
    if buffer is None:
        raise NegoError(f"{PEOPLE} is fitted to held-out dialogues, and there are none. Name a --buffer.")
    return PeopleModel.fit(Decisions.of(buffer.game, buffer.split(split)))


def panel_clone(buffer: Buffer, split: str = "validation", seen: type[Observer] | None = None) -> Player:
    """A clone of the held-out dialogues, so that every model plays the same one, whatever it learned from."""
    logs = buffer.splits.get(split, buffer.split("train"))
    observer = buffer.game.spec.observer(buffer.game, seen or buffer.game.spec.observers[0])
    spoken = buffer.game.spec.language  # elsewhere only the logged side's moves are actions
    partners = logs.partners(observer) if spoken else logs.observed_by(observer)
    settings = CloneSettings(device="cpu", least_epoch_size=CLONE_PASSES * int(partners.bounds[-1]))
    cloner = Cloner(observer, settings, "panel clone")
    sampler = cloner.sampler(partners)
    for epoch in listener().track(range(cloner.epochs), "panel's clone"):
        cloner.run_epoch(sampler, epoch)
    return NetworkPlayer(cloner.clone)


def with_baselines(players: Players, game: Game) -> dict[str, AnyPlayer]:
    """The players, the first one's clone if it has one, and the game's scripted baselines."""
    clone = getattr(next(iter(players.values())), "networks", {}).get("clone")
    beside = {**({CLONE: NetworkPlayer(clone)} if clone else {}), **game.spec.scripts.baselines}
    return {**players, **beside, **players}
