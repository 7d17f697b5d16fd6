"""The ANAC domains and agents of the multi-issue benchmarks."""

import os
from pathlib import Path

from nego_offline import load_domain
from nego_offline.games.multi_issue.domain import Domain

ANAC_2013 = (
    "Acquisition Animal Camera Coffee DefensiveCharms DogChoosing FiftyFifty2013 HouseKeeping Icecream "
    "Kitchen Laptop Lunch NiceOrDie Outfit SmartPhone Ultimatum Wholesaler planes"
).split()
# Of other years. Energy is left out: with 390,625 outcomes, the ANAC agents take seconds for a game.
OTHER_YEARS = "Car EnglandZimbabwe Fitness IntegerDomain ItexvsCypress".split()
HARD = "HardHeaded Atlas3 PonPokoAgent AgentK".split()


def genius_domain(name: str) -> Domain:
    return load_domain(Path(os.environ.get("NEGO_DATA_DIR", "../shared/data"), "genius", name))
