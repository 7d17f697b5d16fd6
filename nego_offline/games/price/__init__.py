"""The price game: a buyer and a seller haggle over the price of one listed item."""

from functools import partial

from ...core.language import Language
from ...core.registry import register_game
from ...language.speaker import TemplateSpeaker
from ..bargaining.defaults import DSAC_DEFAULTS
from .brief import PriceBrief, SaleLayout
from .craigslist import CRAIGSLIST
from .evaluation import PriceEvaluation
from .game import PriceGame
from .haggling import PriceHaggling
from .language.reader import read_message
from .language.speaker import NOT_UNDERSTOOD, mine_templates, wordings
from .observer import PriceObserver, conduct
from .presenter import PricePresenter
from .scripts import PriceScripts

_SPEAKER = partial(TemplateSpeaker, read_message, wordings, NOT_UNDERSTOOD)

register_game(
    PriceGame,
    [PriceObserver],
    scripts=PriceScripts(),
    conduct=conduct,
    haggling=PriceHaggling(),
    presenter=PricePresenter,
    language=Language(PriceBrief, read_message, _SPEAKER, mine_templates, SaleLayout),
    datasets={"craigslistbargain": CRAIGSLIST},
    evaluation=PriceEvaluation,
    evaluate_options=["floor"],
    # In its logs holding firm pays, and without these an offline agent holds firm past the deadline.
    defaults={"actor-critic": {"hurried_share": 0.5, "least_epoch_size": 12_800}, "dsac": DSAC_DEFAULTS},
)
