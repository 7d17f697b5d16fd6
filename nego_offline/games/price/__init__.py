"""The price game: a buyer and a seller haggle over the price of one listed item."""

from functools import partial

from ...core.language import Language
from ...core.registry import register_game
from ...language.speaker import TemplateSpeaker
from ..bargaining.defaults import DSAC_DEFAULTS
from .brief import PriceBrief
from .craigslist import CRAIGSLIST
from .evaluation import PriceEvaluation
from .form import PriceForm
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
    language=Language(
        PriceBrief, VOICE.reader, _SPEAKER, VOICE.built_in, mine_templates, SaleLayout, PriceForm
    ),
    datasets={"craigslistbargain": CRAIGSLIST},
    evaluation=PriceEvaluation,
    evaluate_options=["floor", "scenarios"],
    ready={"price": "nego_offline.ready.spoken:from_scripts"},
    defaults={
        "actor-critic": {"least_epoch_size": 12_800},
        # Neighbouring prices differ little in their means, and no script goes silent as buyers do.
        "dsac": DSAC_DEFAULTS
        | {"width": 64, "mean_weight": 1.0, "people_share": 0.75, "learning_rate": 3e-3},
    },
)
