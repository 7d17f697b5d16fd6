"""The algorithms by name, and a user's choices as one algorithm's settings."""

from dataclasses import fields
from typing import Any

from ..agents.model import Model
from ..agents.weights import Architecture
from ..core.game import Game
from ..core.styles import alpha_of
from ..errors import NegoError
from ..progress import listener
from .actor_critic import ActorCritic, ActorCriticSettings
from .cloning import Cloner
from .cql import CQL, CQLSettings
from .d3rlpy import D3RLPY_ALGORITHMS, D3rlpyLearner, D3rlpySettings
from .dsac import DSAC, DSACSettings
from .iql import IQL
from .presets import preset_settings
from .settings import Settings

ALGORITHMS: dict[str, Any] = {"dsac": DSAC, "bc": Cloner, "cql": CQL, "iql": IQL}
ALGORITHMS |= dict.fromkeys(D3RLPY_ALGORITHMS, D3rlpyLearner)
# A model records all of these settings, whatever its algorithm.
_USUAL = D3rlpySettings().model_dump() | CQLSettings().model_dump() | DSACSettings().model_dump()
_SHAPE = (*(field.name for field in fields(Architecture)), "critic", "quantiles", "ensemble", "observer")
_INHERITED = (
    "algo",
    "preset",
    "alpha",
    "firmness",
    "part",
    "discount",
    "no_deal_penalty",
    "pareto_bonus",
)


def register_algorithm(name: str, algorithm: type[ActorCritic]) -> None:
    """Make a subclass of `ActorCritic` available as `algo=name`, offline and in fine-tuning."""
    if not (isinstance(algorithm, type) and issubclass(algorithm, ActorCritic)):
        raise NegoError(f"An algorithm is a subclass of ActorCritic, not {algorithm!r}.")
    if ALGORITHMS.get(name, algorithm).__qualname__ != algorithm.__qualname__:
        raise NegoError(f"There is an algorithm named {name!r} already.")
    ALGORITHMS[name] = algorithm


def setting_names(*more: type[Settings]) -> list[str]:
    kinds = [*(algorithm.Settings for algorithm in ALGORITHMS.values()), *more]
    return list(
        dict.fromkeys(
            name for kind in kinds for name in kind.model_fields if name not in ("others", "chosen")
        )
    )


def settings_for(game: Game | None, kind: Any = None, /, **chosen: Any) -> Any:
    """The chosen algorithm's settings, or those of `kind`, with the defaults that suit the game."""
    chosen = _normalised(chosen)
    names, preset = frozenset(chosen), preset_settings(chosen.get("preset"), game)
    if preset and chosen.get("algo", preset["algo"]) not in (preset["algo"], "bc"):
        raise NegoError(f"The preset {chosen['preset']} is of {preset['algo']}, not {chosen['algo']}.")
    chosen = preset | chosen
    if kind is None:
        if (algo := chosen.setdefault("algo", "dsac")) not in ALGORITHMS:
            raise NegoError(f"Unknown algorithm {algo!r}. Choose one of {', '.join(ALGORITHMS)}.")
        kind = ALGORITHMS[algo].Settings
    if unknown := sorted(chosen.keys() - set(known := setting_names(kind))):
        raise NegoError(f"There is no setting {unknown[0]}, only: {', '.join(known)}.")
    if game:
        defaults = {} if preset else game.spec.defaults
        chosen = {"firmness": game.spec.haggling.firmness} | chosen if game.spec.haggling else chosen
        chosen = {**defaults.get(kind.family, {}), **defaults.get(chosen.get("algo"), {}), **chosen}
        chosen["observer"] = game.spec.observer(game, chosen.get("observer", "default")).id()
    others = {name: value for name, value in (_USUAL | chosen).items() if name not in kind.model_fields}
    for algorithm in ALGORITHMS.values():  # refuse a bad value, even in a setting that goes unused
        its_own = others.keys() & algorithm.Settings.model_fields.keys()
        algorithm.Settings(**{name: others[name] for name in its_own})
    return kind(**{name: chosen[name] for name in chosen.keys() - others}, others=others, chosen=names)


def finetune_settings(start: Model, **chosen: Any) -> ActorCriticSettings:
    """Settings that keep a model's shape and learner, and its style and rewards unless others are chosen."""
    chosen, before = _normalised(chosen), _USUAL | start.card.settings | {"observer": start.observer.id()}
    has_critic = "critic" in start.starting_networks
    before["algo"] = before["algo"] if has_critic else "dsac"
    if chosen.get("algo") in D3RLPY_ALGORITHMS:
        raise NegoError(f"{chosen['algo']} learns offline alone. Use it with `nego offline-train`.")
    if chosen.get("algo") == "bc" and not has_critic:  # from the file that the clone was trained with
        del chosen["algo"]
    kept = (*_SHAPE, "algo") if has_critic else _SHAPE
    if fixed := [name for name in kept if chosen.get(name, before[name]) != before[name]]:
        raise NegoError(f"Fine-tuning cannot change a model's {' or '.join(fixed)}.")
    if before["reward"] and "reward" not in chosen:  # a model's files never cause an import
        hint = 'Give it again, or "" for the usual one.'
        raise NegoError(f"{start.name} learned from the reward {before['reward']}. {hint}")
    own = [name for name in before if name in setting_names() and name not in _USUAL]  # a user's algorithm's
    taken = _SHAPE if start.card.stage == "ppo" else (*_SHAPE, *_INHERITED, *own)  # PPO has only a shape
    inherited = {name: before[name] for name in taken}
    if chosen.get("preset", before["preset"]) != before["preset"]:  # a new preset inherits only the networks
        inherited = {name: before[name] for name in kept}
        listener().note(f"{start.name} keeps its own networks. For the preset's, train offline with it too.")
    return settings_for(start.game, **inherited | chosen).model_copy(update={"chosen": frozenset(chosen)})


def _normalised(chosen: dict[str, Any]) -> dict[str, Any]:
    """A user's choices as settings: a style becomes its alpha, and letter case does not matter in a name."""
    chosen, names = dict(chosen), {name.lower(): name for name in ALGORITHMS}
    if "style" in chosen:
        if "alpha" in chosen:
            raise NegoError("Give a style or an alpha, not both.")
        chosen["alpha"] = alpha_of(chosen.pop("style"))
    for key in chosen.keys() & {"algo", "preset", "replay", "critic"}:
        chosen[key] = names.get(name := str(chosen[key]).lower(), name)
    return chosen
