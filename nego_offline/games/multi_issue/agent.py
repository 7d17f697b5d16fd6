"""Agents that play one game at a time, and the adapters between them and batched players."""

from collections import Counter
from numbers import Integral
from typing import Any

import numpy as np

from ...core.game import Array
from ...core.player import ExternalPlayer, Player, name_of
from ...errors import NegoError
from .domain import Bid, Profile, encode
from .game import FIRST_BID, FORFEIT, MultiIssueGame, MultiIssueState, profile_of
from .side import ACCEPT, QUIT, Response, Side


class Agent:
    """A negotiator that plays one multi-issue game at a time. Subclass it, and override `respond`.

    Args:
        max_round: The agent's own deadline. If that is earlier than the game's, it plans for it, then leaves.
        name: Its name in results. By default, that of its class.
    """

    ACCEPT, QUIT = ACCEPT, QUIT
    name: str = "agent"
    max_round: int | None = None

    def __init__(self, max_round: int | None = None, name: str | None = None) -> None:
        if max_round is not None and not (isinstance(max_round, Integral) and max_round > 0):
            raise NegoError(f"max_round must be a whole number above 0, not {max_round!r}.")
        self.max_round, self.name = max_round, type(self).__name__ if name is None else str(name)

    def respond(self, side: Side) -> Response:
        """Return the agent's move: a bid, a target utility to turn into a bid, `ACCEPT` or `QUIT`.

        `side` has these fields:

        - `offer`: the bid that can be accepted, or None. `received` and `sent` hold each side's bids so far.
        - `round`, `rounds`, and `time` from 0 to 1. `first` says whether this side opened.
        - `profile`: its own `issues`, `reservation` and `discount`.
        - `utility(bid)`: its undiscounted utility. `bid_near(target)` is the bid that a target would become.
        - `notes`: a dictionary that lasts for the game. `rng` is the seeded generator.
        """
        raise NotImplementedError(f"{type(self).__name__} must define respond(self, side).")


class PlayerAgent(Agent):
    """An `Agent` that asks a batched player for its moves."""

    def __init__(self, player: Player, max_round: int | None = None, name: str | None = None) -> None:
        super().__init__(max_round, name)
        self._player = player

    def respond(self, side: Side) -> Response:
        return side.ask(self._player)


class AgentPlayer(ExternalPlayer):
    """An arena player that asks an `Agent` for its moves. A `profile` replaces the scenario's."""

    def __init__(self, agent: Agent, profile: Profile | None = None) -> None:
        self.name, self._agent, self._profile = agent.name, as_agent(agent), profile
        self.failures: Counter[str] = Counter()

    def move(self, game: Any, state: MultiIssueState, memory: Array, rng: np.random.Generator) -> Array:
        moves = []
        for row, (turn, notes) in enumerate(zip(state.turn.tolist(), memory, strict=True)):
            if "side" not in notes:
                profile = self._profile or profile_of(state.scenarios[row, turn % 2])
                notes["side"] = Side(profile, game.rounds, turn % 2 == 0, rng)
            side = notes["side"]
            side.round = turn // 2
            if turn:
                side.hear(side.profile.bid(state.choices[row, turn - 1]))
            moves.append(self._move(side))
        return np.array(moves)

    def _move(self, side: Side) -> int:
        try:
            reply = take_turn(self._agent, side)
        except Exception as error:
            self.failures[describe_failure(error)] += 1
            return FORFEIT
        if isinstance(reply, str):
            return (ACCEPT, QUIT).index(reply)  # their action ids
        return FIRST_BID + int(encode(side.profile.choices(reply), np.array(side.profile.sizes)))


def as_agent(agent: Agent | Player) -> Agent:
    """Return an agent unchanged, or wrap a player as one. Raise now for anything that could only forfeit."""
    if isinstance(agent, Agent):
        if type(agent).respond is Agent.respond:
            raise NegoError(f"{type(agent).__name__} must define respond(self, side).")
        return agent
    if not isinstance(agent, Player):
        raise NegoError(f"An Agent is needed, such as RandomAgent() or a loaded model, not {agent!r}.")
    if not isinstance(game := getattr(agent, "game", MultiIssueGame()), MultiIssueGame):
        raise NegoError(f"{name_of(agent)} plays the {game.name} game, and a multi-issue model is needed.")
    return PlayerAgent(agent, name=name_of(agent))


def take_turn(agent: Agent, side: Side) -> Bid | str:
    """The agent's checked move, within its own deadline."""
    if agent.max_round is not None:
        side.rounds = min(side.rounds, agent.max_round)
    return side.play(agent.respond(side) if side.round < side.rounds else QUIT)


def describe_failure(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error)[:200]}"
