"""The price game: a buyer and a seller haggle over the price of one listed item."""

from functools import partial

from ...core.language import Language
from ...core.registry import register_game
from ...language.speaker import TemplateSpeaker
from ..bargaining.defaults import DSAC_DEFAULTS
from .brief import PriceBrief
from .craigslist import CRAIGSLIST
from .evaluation import PriceEvaluation
from .game import PriceGame
from .haggling import PriceHaggling
from .language.speaker import VOICE, mine_templates
from .layout import SaleLayout
from .observer import PriceObserver, conduct
from .presenter import PricePresenter
from .scripts import PriceScripts

_SPEAKER = partial(TemplateSpeaker, VOICE)

register_game(
    PriceGame,
    [PriceObserver],
    scripts=PriceScripts(),
    conduct=conduct,
    haggling=PriceHaggling(),
    presenter=PricePresenter,
    language=Language(PriceBrief, VOICE.reader, _SPEAKER, VOICE.built_in, mine_templates, SaleLayout),
    datasets={"craigslistbargain": CRAIGSLIST},
    evaluation=PriceEvaluation,
    evaluate_options=["floor", "scenarios"],
    ready={"price": "nego_offline.ready.spoken:from_scripts"},
    defaults={
        # In its logs holding firm pays, and without these an offline agent holds firm past the deadline.
        "actor-critic": {"hurried_share": 0.5, "least_epoch_size": 12_800},
        "dsac": DSAC_DEFAULTS | {"mean_weight": 1.0},  # neighbouring prices differ little in their means
    },
)
