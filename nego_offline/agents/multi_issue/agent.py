"""The class that users subclass."""

from numbers import Integral

from ...errors import NegoError
from ..base import Player
from .side import ACCEPT, QUIT, Move, Side
from .tactics import RandomTactic


class Agent:
    """Plays one multi-issue game at a time. Override `respond`.

    `max_round` is a deadline of its own: it plans for that, if it comes before the game's, and then leaves.
    """

    ACCEPT, QUIT = ACCEPT, QUIT
    name: str = "agent"
    max_round: int | None = None

    def __init__(self, max_round: int | None = None, name: str | None = None) -> None:
        if max_round is not None and not (isinstance(max_round, Integral) and max_round > 0):
            raise NegoError(f"max_round must be a whole number above 0, not {max_round!r}.")
        self.max_round, self.name = max_round, type(self).__name__ if name is None else str(name)

    def respond(self, side: Side) -> Move:
        """A bid, a target utility that is to become one, ACCEPT or QUIT."""
        raise NotImplementedError(f"{type(self).__name__} must define respond(self, side).")

    def require_ready(self) -> None:
        """Raises, before any game, if it could only forfeit."""
        if type(self).respond is Agent.respond:
            raise NegoError(f"{type(self).__name__} must define respond(self, side).")


class ScriptedAgent(Agent):
    """Any batched player, one game at a time."""

    def __init__(self, player: Player, max_round: int | None = None, name: str | None = None) -> None:
        super().__init__(max_round, name)
        self._player = player

    def respond(self, side: Side) -> Move:
        return side.ask(self._player)


class RandomAgent(ScriptedAgent):
    """Bids at random and now and then accepts, never below its reservation value."""

    def __init__(self, max_round: int | None = None, name: str | None = None) -> None:
        super().__init__(RandomTactic(), max_round, name)


def require_agent(agent: object) -> Agent:
    if not isinstance(agent, Agent):
        raise NegoError(f"An Agent is needed, such as RandomAgent() or a loaded model, not {agent!r}.")
    agent.require_ready()
    return agent


def take_turn(agent: Agent, side: Side) -> dict | str:
    """The agent's checked move, within its own deadline."""
    if agent.max_round is not None:
        side.rounds = min(side.rounds, agent.max_round)
    return side.play(agent.respond(side) if side.round < side.rounds else QUIT)
