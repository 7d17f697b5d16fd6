"""Games refereed by NegMAS, so that the results do not depend on this package's rules."""

import random
import traceback
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..core.player import Player
from ..games.multi_issue.agent import Agent, describe_failure
from ..games.multi_issue.domain import Profile
from .anac import NegmasAgent, SAOMechanism
from .negmas import as_negotiator
from .negmas_profiles import as_ufun


class Verdict(NamedTuple):
    payoffs: list[float]  # by seat, without discount
    agreed: bool
    failures: list[str]  # by seat: what it raised, or ""


def referee(agents: Sequence[Agent | Player], profiles: Sequence[Profile], rounds: int, seed: int) -> Verdict:
    """Play one game, first agent first. An agent that raises gets 0, and the other its reservation value."""
    random.seed(seed)  # the ANAC agents draw from Python's shared generator
    ufuns = [as_ufun(profile) for profile in profiles]
    negotiators = [a.make() if isinstance(a, NegmasAgent) else as_negotiator(a, seed) for a in agents]
    mechanism = SAOMechanism(outcome_space=ufuns[0].outcome_space, n_steps=rounds)
    try:
        for negotiator, ufun in zip(negotiators, ufuns, strict=True):
            ufun.owner = None  # many games share it, and NegMAS warns when it changes hands
            mechanism.add(negotiator, ufun=ufun)
        deal = mechanism.run().agreement
    except Exception as error:
        culprit = _culprit(error, negotiators)
        payoffs, failures = [profile.reservation for profile in profiles], ["", ""]
        payoffs[culprit], failures[culprit] = 0.0, describe_failure(error)
        return Verdict(payoffs, False, failures)
    return Verdict([float(ufun(deal)) for ufun in ufuns], deal is not None, ["", ""])


def _culprit(error: Exception, negotiators: list[Any]) -> int:
    """The seat whose negotiator was running. NegMAS names it for only some of its calls."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        for seat, negotiator in enumerate(negotiators):
            if frame.f_locals.get("self") is negotiator:
                return seat
    raise error
