"""How training suits one side's own logs: its default settings, and the partners that it plays."""

from dataclasses import replace
from typing import Any

from ..agents.pool import MIX, MIX_SIZE, PlayerPool
from ..buffer.contents import Buffer
from ..buffer.split import MOST_PARTNERS, thinned
from ..core.player import observer_of
from ..learning.settings import Settings
from ..logs.partner import FittedPartner
from ..logs.silence import is_market

CAUTION = 0.5  # standard errors, so that an agent gains nothing by going where the logs say little
# Holding out and closing for its own sake both cost money, where a partner comes once and readily leaves.
MARKET_DEFAULTS = {"firmness": 0.0, "pareto_bonus": 0.0}
# The shares in fine-tuning of the fitted partner, scripts and bullies. Scripts never just go silent.
IN_A_MARKET, ELSEWHERE = (19, 1, 0), (2, 7, 1)


def holds_market(buffer: Buffer) -> bool:
    train = buffer.split("train")
    if not (buffer.provenance.source == "logs" and buffer.game.spec.haggling and train.is_one_sided):
        return False
    episodes = thinned(train.logged_episodes, MOST_PARTNERS)
    moves, limits = (
        train.dialogues[name][train.episodes["dialogue"][episodes]] for name in ("moves", "limits")
    )
    return is_market(buffer.game, moves, train.episodes["seat"][episodes], limits)


def suited_defaults(buffer: Buffer) -> dict[str, Any]:
    return MARKET_DEFAULTS if holds_market(buffer) else {}


def own_partners(buffer: Buffer, settings: Settings, with_scripts: bool = False) -> PlayerPool | None:
    """The opponents for a market, or for a model of one role, which cannot play itself. Else None."""
    game, rng, market = buffer.game, settings.rng("fitted partner"), holds_market(buffer)
    if not (market or game.has_one_role):
        return None
    observer, scripts = observer_of(FittedPartner, game), game.spec.scripts
    partner = FittedPartner.fit(observer, buffer.split("train").partners(observer), rng)
    groups: dict[str, list[Any]] = {
        "logged partner": [replace(partner, caution=CAUTION)],
        MIX: [scripts.draw(rng) for _ in range(MIX_SIZE)],
        "bully": [scripts.draw_bully(rng) for _ in range(MIX_SIZE)],
    }
    shares = (1, 0, 0) if not with_scripts else IN_A_MARKET if market else ELSEWHERE
    return PlayerPool(
        [group for group, share in zip(groups.items(), shares, strict=True) for _ in range(share)]
    )
