"""The terms game: the multi-issue game in words, with the protocol of the other spoken games."""

from functools import partial

from ...core.language import Language
from ...core.registry import register_game
from ...language.speaker import TemplateSpeaker
from ..bargaining.defaults import DSAC_DEFAULTS
from ..bargaining.scripts import BargainingScripts
from .brief import TermsBrief
from .form import TermsForm
from .game import TermsGame
from .jobinterview import read_jobinterview
from .language.speaker import VOICE
from .layout import TermsLayout
from .observer import TermsHaggling, TermsObserver, conduct
from .presenter import TermsPresenter

register_game(
    TermsGame,
    [TermsObserver],
    scripts=BargainingScripts(),
    conduct=conduct,
    haggling=TermsHaggling(),
    presenter=TermsPresenter,
    language=Language(
        TermsBrief,
        VOICE.reader,
        partial(TemplateSpeaker, VOICE),
        VOICE.built_in,
        lambda *_: {},
        TermsLayout,
        TermsForm,
    ),
    datasets={"jobinterview": read_jobinterview},
    evaluate_options=["floor", "rounds", "scenarios"],
    ready={"terms": "nego_offline.ready.spoken:from_scripts"},
    defaults={"dsac": DSAC_DEFAULTS | {"width": 64, "games_per_epoch": 1024}},  # its games are slow to play
)
