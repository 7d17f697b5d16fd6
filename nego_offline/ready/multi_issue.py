"""The recipes of the ready multi-issue models, which see generated domains alone."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.model import Model
from ..agents.pool import MIX, PlayerPool
from ..arena.collect import log_games
from ..buffer.file import load_buffer, save_buffer
from ..core.game import Array, stack_scenarios
from ..core.scenarios import Scenarios
from ..errors import require_whole
from ..files import replacing
from ..games.multi_issue.agent import AgentPlayer
from ..games.multi_issue.game import MultiIssueGame
from ..games.multi_issue.generator import draw_domain
from ..games.multi_issue.policy_iteration import PolicyIterationSettings, learn
from ..games.multi_issue.preview import PreviewObserver
from ..games.multi_issue.recordings import Recording, Unyielding, record
from ..games.multi_issue.scripts import Tactic
from ..interop.anac import anac_agents
from ..interop.anac_probe import Probed
from ..learning.algorithms import settings_for
from ..learning.checkpoints import Job
from ..progress import listener
from ..workflow.stages import new_model, train_in_play, train_offline

# Training meets SEEN most often, and never HELD_OUT or their RELATIVES, which are by the same teams.
SEEN = (
    "AgentK HardHeaded CUHKAgent AgentM Caduceus PonPokoAgent AgreeableAgent2018 TimeDependentAgentBoulware"
).split()
HELD_OUT = "TheFawkes Atlas3 ParsCat MengWan AgentGG".split()
RELATIVES = "Atlas Atlas32016 ParsAgent ParsAgent2 ParsAgent3".split()
TOO_SLOW = "AgentQuest Aster Flinch MyAgent NiceTitForTat TimeDependentAgent TUDelftGroup2 WhaleAgent Yushu"
# Many kinds of agent, so that what a model learns carries over to those that it never plays.
OPPONENTS = sorted(anac_agents().keys() - {*HELD_OUT, *RELATIVES, *TOO_SLOW.split()})

GAME = MultiIssueGame()
LEAGUE = {"finetune_epochs": 150, "games_per_epoch": 256, "opponents_per_epoch": 64}
DSAC = LEAGUE | {"offline_kl": 0.3, "entropy": 0.03, "mandates": False}
ROUNDS, REPEATS, SCRIPT_SHARE = [30] * 7 + [10, 15, 60], 3, 0.15  # of the recordings


def by_dsac(name: str, folder: Path, /, games: int = 3000, domains: int = 500, **settings: Any) -> Model:
    """Learn from logs of scripts, and then in play against the opponents of those logs."""
    require_whole("The number of domains", domains, 1, 100_000)
    chosen, rng, job = settings_for(GAME, **DSAC | settings), np.random.default_rng(0), Job(resume=True)
    scenarios = Scenarios.generated(GAME, domains, rng)
    opponents = PlayerPool.of([*OPPONENTS, *SEEN * 4, *[MIX] * 20], GAME, rng)
    behaviour = PlayerPool.of([MIX, MIX, MIX, "closer", "random"], GAME, rng)
    if not (logs := folder / "logs.h5").exists():
        save_buffer(log_games(GAME, scenarios, behaviour, opponents, games), logs)
    offline = train_offline(buffer := load_buffer(logs), chosen, folder / "offline", job)
    return train_in_play(offline, buffer, chosen, folder / "finetuned", job, scenarios, opponents)


def by_policy_iteration(name: str, folder: Path, /, **settings: Any) -> Model:
    """Record opponents, and learn from the recordings."""
    chosen, observer = PolicyIterationSettings(**settings), PreviewObserver(GAME)
    numbers = listener().track(range(chosen.recordings), "recording")
    actor = learn(observer, [_recording(n, chosen.domains, folder) for n in numbers], chosen)
    model = new_model(observer, None, chosen, folder)
    return replace(
        model, card=replace(model.card, stage="finetune", finished=True), networks={"actor": actor}
    )


def _recording(number: int, domains: int, folder: Path) -> Recording:
    """Games of one deadline and seat. Those that `folder` has are not played again."""
    game, seat = MultiIssueGame.of_rounds(ROUNDS[number // 2 % len(ROUNDS)]), number % 2
    if not (path := folder / "recordings" / f"{number}.npz").exists():
        agents, rng = anac_agents(), np.random.default_rng([number, *b"recordings"])
        once = _of_one_size(domains, rng)
        scenarios = np.concatenate([once, game.swap_seats(once)] * REPEATS)
        opponents = [
            Unyielding(game.spec.scripts.draw(rng))
            if rng.random() < SCRIPT_SHARE
            else AgentPlayer(Probed(agents[rng.choice([*OPPONENTS, *SEEN * 5])].make))
            for _ in scenarios
        ]
        ours = Unyielding(Tactic(haste=rng.uniform(0.04, 0.12), floor=0.5))
        played = record(game, scenarios, seat, [ours, *opponents], rng)
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, scenarios=scenarios, moves=played.moves, least=played.least)
    with np.load(path) as arrays:
        return Recording(game, seat, **arrays)


def _of_one_size(count: int, rng: np.random.Generator) -> Array:
    """Scenarios with one number of issues, since padding would sway the choice of bids."""
    domains = [draw_domain(rng)]
    while len(domains) < count:
        if len((domain := draw_domain(rng)).issues) == len(domains[0].issues):
            domains.append(domain)
    return stack_scenarios([domain.scenario()[None] for domain in domains])
