"""Flags that several commands share."""

import tomllib
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from nego_offline.errors import NegoError
from nego_offline.workers import MOST_WORKERS, Spread, on_ray

from .output import Output

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path)


def _choose_json(ctx: click.Context, _: click.Parameter, as_json: bool) -> None:
    ctx.ensure_object(Output).as_json = as_json


def _read_config(ctx: click.Context, _: click.Parameter, path: Path | None) -> None:
    """A key that names a flag becomes that flag's default. Any other is a setting."""
    if path is None:
        return
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (RecursionError, ValueError) as error:
        raise NegoError(f"{path} is not a TOML file in UTF-8: {error}.") from error
    config = {key.lower().replace("-", "_"): value for key, value in config.items()}
    flags = {flag.lstrip("-").replace("-", "_"): param for param in ctx.command.params for flag in param.opts}
    ctx.default_map = {
        str(flags[key].name): [str(v) for v in value]
        if flags[key].multiple and isinstance(value, list)
        else str(value)
        for key, value in config.items()
        if key in flags
    }
    settings = ctx.meta["settings"] = {key: value for key, value in config.items() if key not in flags}
    if settings:
        from nego_offline.learning.ppo.settings import PPOSettings
        from nego_offline.learning.settings import Settings

        known = [field.name for field in fields(PPOSettings if ctx.command.name == "ppo-train" else Settings)]
        if unknown := sorted(settings.keys() - known):
            raise NegoError(
                f"{path} sets {', '.join(unknown)}: no flag of this command, nor any of {', '.join(known)}."
            )


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


as_json = click.option(
    "--json",
    "as_json",
    is_flag=True,
    expose_value=False,
    callback=_choose_json,
    help="Print one JSON object.",
)
seed = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Fixes every random draw."
)
seeds = click.option(
    "--seeds", type=click.IntRange(1, 100), default=3, show_default=True, help="How many, from --seed on."
)
config = click.option(
    "--config",
    type=PATH,
    is_eager=True,
    expose_value=False,
    callback=_read_config,
    help="A TOML file of flags and settings.",
)
dataset = _together(
    click.option(
        "--dataset", help="dealornodeal, craigslistbargain, simulated, or auto: the first if it can be had."
    ),
    click.option("--logs", type=PATH, help="Your own dialogues instead, as CSV or JSON Lines."),
    click.option(
        "--data-dir", type=PATH, help="The corpus's folder.  [default: NEGO_DATA_DIR, else a download]"
    ),
)
split = click.option(
    "--split", type=click.Choice(["validation", "test"]), default="validation", show_default=True
)
replay = click.option(
    "--replay", help="fixed, balanced or uniform.  [default: balanced with CQL, and fixed with DSAC]"
)
learning = _together(
    click.option("--batch-size", type=int, help="Transitions in an update."),
    click.option("--learning-rate", type=float, help="Adam's, at the start of a stage."),
    click.option("--device", help="auto, cpu, cuda or mps."),
    click.option(
        "--out",
        "--save-dir",
        "--save-path",
        "--save_model_dir",
        "out",
        type=PATH,
        help="The folder to write.  [default: a new one, named in the output]",
    ),
    click.option("--resume", is_flag=True, help="Go on from the folder's checkpoint, if it has one."),
    click.option("--overwrite", is_flag=True, help="Replace the model in the folder."),
    seed,
    config,
    as_json,
)
training = _together(
    click.option(
        "--algo",
        help="dsac or cql. Offline only: bc, which stops at the clone, and d3rlpy:DiscreteBC, "
        "d3rlpy:DiscreteCQL or d3rlpy:DiscreteBCQ.",
    ),
    click.option("--style", help="conservative, neutral or aggressive."),
    click.option("--alpha", type=float, help="Any style, from 0 (most cautious) to 1 (boldest)."),
    click.option(
        "--epochs",
        type=click.IntRange(min=1),
        help="Epochs of this command's stage; with run, of each stage.",
    ),
    learning,
)
game_settings = _together(
    click.option("--rounds", type=int, help="Each is a move by both sides.  [default: the game's]"),
    click.option("--items", type=int, help="In the trade game, the kinds of item.  [default: 4]"),
    click.option("--max-stock", type=int, help="In the trade game, of each item at the start.  [default: 5]"),
    click.option("--max-value", type=int, help="In the trade game, of one unit.  [default: 10]"),
)


def take_game_settings(flags: dict[str, Any]) -> dict[str, Any]:
    """Removes those of `game_settings` from `flags`, and returns the ones that were given."""
    taken = {name: flags.pop(name) for name in ("rounds", "items", "max_stock", "max_value")}
    return {name: value for name, value in taken.items() if value is not None}


def buffer(help: str, required: bool = False) -> Decorator:
    return click.option(
        "--buffer", "--buffer_filename", "buffer_path", type=PATH, required=required, help=help
    )


def workers(what: str = "Processes that play the games") -> Decorator:
    return click.option(
        "--workers",
        type=click.IntRange(1, MOST_WORKERS),
        default=1,
        show_default=True,
        help=f"{what}, on Ray: here, or on the cluster in RAY_ADDRESS. It changes no result.",
    )


def spread(workers: int, gpus: bool = False) -> Spread:
    """The workers last as long as the command."""
    return click.get_current_context().with_resource(on_ray(workers, gpus))


def chosen_settings(flags: dict[str, Any], stages: tuple[str, ...]) -> dict[str, Any]:
    """The settings that the user chose: flags first, then the config file. --epochs applies to `stages`."""
    from nego_offline.learning.settings import spelled

    ctx = click.get_current_context()
    chosen = {name: value for name, value in flags.items() if value is not None}
    if "style" in chosen and "alpha" in chosen:
        style_source, alpha_source = (ctx.get_parameter_source(name) for name in ("style", "alpha"))
        if style_source == alpha_source:
            raise NegoError("Give a style or an alpha, not both.")
        del chosen["alpha" if style_source == click.core.ParameterSource.COMMANDLINE else "style"]
    chosen = spelled(chosen)
    if epochs := chosen.pop("epochs", None):
        chosen |= {f"{stage}_epochs": epochs for stage in stages}
    return ctx.meta.get("settings", {}) | chosen
