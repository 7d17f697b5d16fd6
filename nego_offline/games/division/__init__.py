"""The division game: two sides divide a pool of items that each values privately."""

from functools import partial

from ...core.language import Language
from ...core.registry import register_game, register_observer
from ...language.speaker import TemplateSpeaker
from ..bargaining.defaults import DSAC_DEFAULTS
from ..bargaining.scripts import BargainingScripts
from .any_items import AnyItemsObserver
from .brief import DivisionBrief, DivisionPresenter
from .casino import CASINO
from .dealornodeal import DEALORNODEAL
from .form import DivisionForm
from .game import DivisionGame
from .haggling import DivisionHaggling
from .language.speaker import VOICE, mine_templates
from .layout import DivisionLayout
from .observer import DivisionObserver, LookAheadObserver, PlainObserver, conduct
from .simulated import read_any, read_simulated

_SPEAKER = partial(TemplateSpeaker, VOICE)


class DivisionScripts(BargainingScripts):
    observer = PlainObserver
    impatience = 0.08  # the partner model teaches the agent who leaves; scripts teach when waiting pays


register_game(
    DivisionGame,
    [DivisionObserver],
    scripts=DivisionScripts(),
    conduct=conduct,
    haggling=DivisionHaggling(),
    presenter=DivisionPresenter,
    language=Language(
        DivisionBrief,
        VOICE.reader,
        _SPEAKER,
        VOICE.built_in,
        mine_templates,
        DivisionLayout,
        DivisionForm,
        DivisionGame.remarks_code,
    ),
    datasets={"dealornodeal": DEALORNODEAL, "casino": CASINO, "simulated": read_simulated, "auto": read_any},
    evaluate_options=["floor", "scenarios"],
    ready={"division": "nego_offline.ready.spoken:from_scripts"},
    defaults={
        **{family: {"observer": AnyItemsObserver.id()} for family in ("actor-critic", "ppo")},
        "dsac": DSAC_DEFAULTS,
    },
)
# Not the default, since policies that were trained elsewhere rely on what buffers and environments show.
register_observer(DivisionGame.name, LookAheadObserver)
register_observer(DivisionGame.name, AnyItemsObserver)
