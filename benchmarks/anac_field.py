"""The tournament's domains and opponents, and the games between them."""

import json
import os
import zlib
from collections.abc import Mapping
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from nego_offline.agents.multi_issue.agent import Agent
from nego_offline.corpora.genius import load_domain
from nego_offline.files import write_text
from nego_offline.games.multi_issue.domain import Domain
from nego_offline.interop.referee import referee

ROUNDS = 30
ANAC_2013 = (
    "Acquisition Animal Camera Coffee DefensiveCharms DogChoosing FiftyFifty2013 HouseKeeping Icecream "
    "Kitchen Laptop Lunch NiceOrDie Outfit SmartPhone Ultimatum Wholesaler planes"
).split()
SEEN = (
    "AgentK HardHeaded CUHKAgent AgentM Caduceus PonPokoAgent AgreeableAgent2018 TimeDependentAgentBoulware"
).split()
HELD_OUT = "TheFawkes Atlas3 ParsCat MengWan AgentGG".split()
RELATIVES = "Atlas Atlas32016 ParsAgent ParsAgent2 ParsAgent3".split()  # of those held out, by the same teams


@cache
def genius_domain(name: str) -> Domain:
    return load_domain(Path(os.environ.get("NEGO_DATA_DIR", "../shared/data"), "genius", name))


def match(pair: Mapping[str, Agent], domain: Domain, record: Path) -> list[dict[str, Any]]:
    """A row for each side of four games, with each profile and opener. A stored match is not replayed."""
    if not record.exists():
        rows = []
        for order, sides in product((1, -1), repeat=2):
            names = list(pair)[::order]
            seed = zlib.crc32(f"{domain.name} {order} {sides}".encode())
            verdict = referee([pair[name] for name in names], domain.profiles[::sides], ROUNDS, seed)
            rows += [
                {"domain": domain.name, "player": name, "opponent": other, "agreed": verdict.agreed}
                | {"payoff": payoff, "failure": failure}
                for name, other, payoff, failure in zip(
                    names, names[::-1], verdict.payoffs, verdict.failures, strict=True
                )
            ]
        write_text(record, json.dumps(rows))
    return json.loads(record.read_text())
