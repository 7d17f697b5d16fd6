"""Learns a multi-issue policy from recordings, which give the result of every move, not just the one played.

It assumes that a recorded opponent's later turns do not depend on which bid it has just refused.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...agents.network import ILLEGAL, Inputs, MoveNetwork
from ...core.game import Array
from ...core.observer import stacked
from ...core.view import View
from ...learning.settings import Count, Positive, Settings, Weight, Whole
from ...progress import listener
from .bidding import TARGETS, TOLERANCE
from .domain import encode
from .game import FIRST_BID, FIRST_TARGET, QUIT, MultiIssueState
from .observer import conduct
from .preview import PREVIEWED, PreviewObserver
from .recordings import Recording

ACTIONS = np.arange(FIRST_TARGET + len(TARGETS))
ENDGAME = 5  # rounds. They decide most games, so most play starts there, from the recorded moves
WHOLE_GAMES, ENDGAMES, UPDATES = 3, 10, 50  # an iteration's recordings of each kind, and its updates
# The recordings were made by holding out, so they cannot show that partners concede less to a soft agent.
HOLD_UNTIL, HASTE_COST = 0.75, 0.15  # until this share of the deadline, each point conceded has this cost
SCALE = 0.012  # the return that one unit of a logit stands for


class PolicyIterationSettings(Settings):
    """The settings of policy iteration.

    Attributes:
        recordings: The number of recordings, each with one deadline, seat and number of issues.
        domains: The number of domains in each recording.
        envy: The cost of each point that the agent ends behind its partner.
    """

    algo: Literal["policy-iteration"] = "policy-iteration"
    observer: str = PreviewObserver.id()
    recordings: Count = 120
    domains: Count = 22
    iterations: Count = 80
    envy: Weight = 0.25
    batch_size: Count = 320
    learning_rate: Positive = 4e-3
    width: Count = 64
    blocks: Whole = 1
    heads: Whole = 2


class Decisions(NamedTuple):
    observations: Tensor
    moves: Tensor  # [decisions, actions, move features]
    legal: Tensor
    allowed: Tensor  # by the rules of conduct
    returns: Tensor  # of each action, if the policy plays on
    reach: Tensor  # the chance that the game gets this far


def joined(parts: Iterable[Sequence[Tensor]]) -> Decisions:
    return Decisions(*map(torch.cat, zip(*parts, strict=True)))


def log_policies(actor: MoveNetwork, seen: Sequence[Tensor]) -> Tensor:
    """[members, decisions, actions], from the first four columns of `Decisions`."""
    observations, moves, legal, allowed = seen[:4]
    games, slots = legal.nonzero(as_tuple=True)
    inputs = Inputs(observations, legal, torch.empty(0), games, slots, moves[legal])
    return (actor.move_scores(inputs) + ~allowed * ILLEGAL).log_softmax(dim=2)


def reward(payoffs: Array, seat: int, envy: float) -> Array:
    own, theirs = payoffs[..., seat], payoffs[..., 1 - seat]
    return own - envy * (theirs - own).clip(min=0)


def outcomes(recording: Recording, state: MultiIssueState, bids: Array) -> tuple[Array, Array]:
    """[games, actions]: whether each action ends the game, and both seats' payoffs if it does."""
    game, turn, rows = recording.game, state.turn.max(), np.arange(len(bids))
    reservation, discount = state.scenarios[:, :, 0, :2].transpose(2, 0, 1)
    adds = state.scenarios[rows[:, None, None], :, 1 + np.arange(bids.shape[2]), bids]
    worth = np.hstack([state.worth[:, turn - 1, None], reservation[:, None], adds.clip(min=0).sum(axis=2)])
    rounds = (turn + (ACTIONS >= FIRST_TARGET)) // 2
    least = recording.least[:, min(rounds[-1], game.rounds - 1), None]
    ends = (ACTIONS < FIRST_TARGET) | (worth[:, :, 1 - recording.seat] >= least - 10 * TOLERANCE)
    return ends, worth * discount[:, None] ** (rounds / game.rounds)[:, None]


@torch.no_grad()
def play_through(
    actor: MoveNetwork, recording: Recording, state: MultiIssueState, envy: float, rng: np.random.Generator
) -> Decisions:
    """Play on to the deadline, by drawing only bids that are refused."""
    game, seat, rows, steps = recording.game, recording.seat, np.arange(len(state.turn)), []
    observer, every, reach = PreviewObserver(game), np.tile(ACTIONS, (len(rows), 1)), np.ones(len(rows))
    for turn in range(state.turn.max(), game.deadline):
        if turn % 2 != seat:
            state = game.step(state, recording.moves[:, turn])
            continue
        position, legal = game.position(state), game.legal(state) | (every == QUIT)
        bids, worth = position.preview(position)
        observations = stacked(observer.preview_features(position, bids, worth))
        moves = np.stack(list(observer.move_features(observations, every).values()), dtype=np.float32)
        allowed = conduct(View(observer, observations, every, legal, moves)).allowed
        seen = list(map(torch.from_numpy, (observations, moves.transpose(1, 2, 0), legal, allowed)))
        # Sharpened, since the saved model plays its likeliest move.
        logits = 4 * log_policies(actor, seen).logsumexp(dim=0)
        policy, (ends, payoffs) = logits.softmax(dim=1).numpy(), outcomes(recording, state, bids)
        conceded = np.pad(1 - worth, ((0, 0), (FIRST_TARGET, 0))) * (turn < HOLD_UNTIL * game.deadline)
        cost = HASTE_COST * conceded * position.discount[:, None] ** 8  # unless waiting costs too
        steps.append((seen, policy, ends, reward(payoffs, seat, envy), cost, reach, state.done))
        reach = reach * (policy * ~ends).sum(axis=1)
        odds = np.where(legal, logits.numpy() + rng.gumbel(size=ends.shape) - 1e4 * ends, -np.inf)
        chosen = bids[rows, odds[:, FIRST_TARGET:].argmax(axis=1)]
        state = game.step(state, FIRST_BID + encode(chosen, state.sizes))

    # Backwards from the deadline: a refused bid is worth what the policy then earns.
    value, kept = reward(game.payoffs(state), seat, envy), []
    for seen, policy, ends, rewards, cost, reach, over in reversed(steps):
        returns = np.where(ends, rewards, value[:, None])
        value = np.where(over, value, (policy * returns).sum(axis=1))
        figures = torch.tensor(returns - cost).float(), torch.tensor(reach)
        kept.append([column[~over] for column in (*seen, *figures)])
    return joined(kept)


def loss(actor: MoveNetwork, batch: Decisions) -> Tensor:
    """Maximise the expected return, and regress the logits on returns so that rare moves still learn."""
    policies = (logs := log_policies(actor, batch)).exp()
    weights = (policies.detach() + 0.003) * batch.allowed
    weights = weights / weights.sum(dim=2, keepdim=True)
    errors = (SCALE * logs - batch.returns) * batch.allowed
    errors = errors - (weights * errors).sum(dim=2, keepdim=True)
    return (5 * weights * errors**2 - policies * (batch.returns - 0.003 * logs)).sum(dim=2).mean()


def learn(
    observer: PreviewObserver, recordings: Sequence[Recording], settings: PolicyIterationSettings
) -> MoveNetwork:
    """Again and again, play some recordings through, and move the policy towards the better actions."""
    actor, rng = MoveNetwork(observer, settings.architecture, members=2), settings.rng("iteration")
    optimiser = torch.optim.AdamW(actor.parameters(), weight_decay=0.15, fused=True)
    openings = [each.game.init(each.scenarios) for each in recordings]
    endgames = [each.game.replay(each.scenarios, each.moves[:, : -2 * ENDGAME]) for each in recordings]
    recent: deque[Decisions] = deque(maxlen=4 * (WHOLE_GAMES + ENDGAMES))
    # Previews are used only as move features. As state inputs too, they would let the actor memorise games.
    previews = slice(-len(PREVIEWED) * len(TARGETS), None)
    actor.embed.weight.data[:, previews] = 0
    for iteration in listener().track(range(settings.iterations), "policy iteration"):
        for starts, count in (openings, WHOLE_GAMES), (endgames, ENDGAMES):
            for n in rng.choice(len(recordings), min(count, len(recordings)), replace=False):
                recent.append(play_through(actor, recordings[n], starts[n], settings.envy, rng))
        decisions, left = joined(recent), 1 - iteration / settings.iterations
        optimiser.param_groups[0]["lr"] = settings.learning_rate * min(1, 1.5 * left)
        odds = decisions.reach.numpy() + 0.02 + left**8  # a young policy never gets near the deadline
        for rows in rng.choice(len(odds), (UPDATES, settings.batch_size), p=odds / odds.sum()):
            optimiser.zero_grad()
            loss(actor, Decisions(*(column[rows] for column in decisions))).backward()
            actor.embed.weight.grad[:, previews] = 0  # type: ignore[index]
            torch.nn.utils.clip_grad_norm_(actor.parameters(), 0.1)
            optimiser.step()
    return actor
