"""The players of an evaluation: the panel of opponents, and the baselines that stand beside a model."""

from ..agents.network import NetworkPlayer
from ..agents.pool import Entrants, find_player, named_entrants
from ..buffer.contents import Buffer
from ..core.game import Game
from ..core.observer import Observer
from ..core.player import AnyPlayer, Player, Players
from ..learning.cloning import Cloner, CloneSettings
from ..progress import listener

CLONE, PANEL, PRESSURE = "clone", "panel", "pressure"


def find_opponents(
    given: Entrants, game: Game, buffer: Buffer | None, clone: Player | None = None
) -> dict[str, AnyPlayer]:
    """The opponents that are named, or else the panel, which training never meets.

    Where there are dialogues to clone, the panel has a clone of them, and "clone" names it. "pressure"
    names the bullies. `clone` is that clone, if it has been trained already.
    """
    cloned = [CLONE] if buffer and game.spec.language else []
    panel = {name: name for name in (*cloned, *game.spec.scripts.panel)}
    entrants = dict(named_entrants(given)) or panel
    groups = {PANEL: panel, PRESSURE: {name: name for name in game.spec.scripts.pressure}}
    for group, members in groups.items():
        if members and entrants.get(group) == group:
            entrants = {name: entrant for name, entrant in (members | entrants).items() if name != group}
    cloned = [name for name in cloned if entrants.get(name) == CLONE]
    found = {n: find_player(each, game, [CLONE, *groups]) for n, each in entrants.items() if n not in cloned}
    return {CLONE: clone or panel_clone(buffer), **found} if buffer and cloned else found


def panel_clone(buffer: Buffer, observer: type[Observer] | None = None) -> Player:
    """A clone with default settings and a seed that is no model's, so that every model plays the same one."""
    buffer = buffer.observed_by(observer or buffer.game.spec.observers[0])
    cloner = Cloner(buffer.observer, CloneSettings(device="cpu"), "panel clone")
    train = buffer.split("train")
    logged = cloner.sampler(train.partners(buffer.observer) if buffer.game.has_one_role else train)
    for epoch in listener().track(range(cloner.epochs), "panel's clone"):
        cloner.run_epoch(logged, epoch)
    return NetworkPlayer(cloner.clone)


def with_baselines(players: Players, game: Game) -> dict[str, AnyPlayer]:
    """The players, the first one's clone if it has one, and the game's scripted baselines."""
    clone = getattr(next(iter(players.values())), "networks", {}).get("clone")
    beside = {**({CLONE: NetworkPlayer(clone)} if clone else {}), **game.spec.scripts.baselines}
    return {**players, **beside, **players}
