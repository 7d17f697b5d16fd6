"""The agents that other packages bring. Importing this needs no extra."""

from collections.abc import Mapping

from ..agents.multi_issue.agent import Agent


def outsiders() -> Mapping[str, Agent]:
    from .anac import anac_agents  # takes seconds

    return anac_agents()
