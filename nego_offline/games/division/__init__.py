"""The division game: two sides divide a pool of items that each values privately."""

from functools import partial

from ...core.language import Language
from ...core.registry import register_game
from ...language.speaker import TemplateSpeaker
from ..bargaining.scripts import BargainingScripts
from .brief import DivisionBrief
from .dealornodeal import DEALORNODEAL
from .game import DivisionGame
from .language.reader import find_remarks, read_message
from .language.speaker import NOT_UNDERSTOOD, mine_templates, wordings
from .layout import DivisionLayout
from .observer import DivisionObserver, conduct
from .presenter import DivisionPresenter
from .simulated import read_any, read_simulated

register_game(
    DivisionGame,
    [DivisionObserver],
    scripts=BargainingScripts(),
    conduct=conduct,
    presenter=DivisionPresenter,
    language=Language(
        DivisionBrief,
        read_message,
        partial(TemplateSpeaker, read_message, wordings, NOT_UNDERSTOOD),
        mine_templates,
        DivisionLayout,
        lambda game, state, text: game.hear(state, find_remarks(text, game.items)),
    ),
    datasets={"dealornodeal": DEALORNODEAL, "simulated": read_simulated, "auto": read_any},
    evaluate_options=["floor"],
)
