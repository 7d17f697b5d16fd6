"""Flags that several commands share."""

import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from nego_offline.errors import NegoError
from nego_offline.workers import MOST_WORKERS

from .output import Output, pass_output

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path)


def _choose_json(ctx: click.Context, _: click.Parameter, as_json: bool) -> None:
    ctx.ensure_object(Output).as_json = as_json


def unrepeated(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The pairs of a flag as a dictionary. A name that is there twice is refused."""
    table: dict[str, Any] = {}
    for name, value in pairs:
        if name in table:
            raise click.BadParameter(f"{name} is given twice.")
        table[name] = value
    return table


def _read_config(ctx: click.Context, _: click.Parameter, path: Path | None) -> None:
    """Read a TOML file. A key that names a flag becomes that flag's default. Any other is a setting."""
    if path is None:
        return
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (RecursionError, ValueError) as error:
        raise NegoError(f"{path} is not a TOML file in UTF-8: {error}.") from error
    flags = {flag.lstrip("-").replace("-", "_"): param for param in ctx.command.params for flag in param.opts}
    config = unrepeated((key.lower().replace("-", "_"), value) for key, value in config.items())
    unrepeated((flags[key].opts[0], key) for key in config if key in flags)  # a flag has several spellings
    named = {flags[key]: value for key, value in config.items() if key in flags}
    ctx.default_map = {
        str(flag.name): list(map(str, value if isinstance(value, list) else [value]))
        if flag.multiple
        else str(value)
        for flag, value in named.items()
    }
    settings = ctx.meta["settings"] = {key: value for key, value in config.items() if key not in flags}
    if settings:
        from nego_offline.learning.algorithms import setting_names
        from nego_offline.learning.ppo.settings import PPOSettings

        known = setting_names(PPOSettings) if ctx.command.name == "ppo-train" else setting_names()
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


def _repeated(flag: str, **more: Any) -> Decorator:
    return click.option(flag, multiple=True, callback=lambda ctx, param, given: given or None, **more)


def buffer(help: str, required: bool = False) -> Decorator:
    return click.option("--buffer", "--buffer_filename", "buffer", type=PATH, required=required, help=help)


def opponent(default: str) -> Decorator:
    help = f"Scripts, ANAC agents, models or module:player; may be repeated.  [default: {default}]"
    return click.option("--opponent", "--opponents", multiple=True, help=help)


def epochs(help: str) -> Decorator:
    return click.option("--epochs", type=click.IntRange(min=1), help=help)


def scenarios(help: str) -> Decorator:
    return click.option("--scenarios", type=click.IntRange(1, 100_000), help=help)


def workers(what: str = "Processes that play the games") -> Decorator:
    help = f"{what}, on Ray: here, or on the cluster in RAY_ADDRESS. It changes no result."
    count = click.IntRange(1, MOST_WORKERS)
    return click.option("--workers", type=count, default=1, show_default=True, help=help)


as_json = click.option("--json", is_flag=True, expose_value=False, callback=_choose_json, help="Print JSON.")
seed = click.option("--seed", type=click.IntRange(min=0), default=0, help="Fixes every draw.  [default: 0]")
domain = click.option(
    "--domain", help="Multi-issue domains' folder or file, or the name of one in the buffer."
)
config = click.option(
    "--config", type=PATH, is_eager=True, expose_value=False, callback=_read_config, help="Settings in TOML."
)
usual = _together(seed, config, as_json, pass_output)
dataset = _together(
    click.option(
        "--dataset",
        help="dealornodeal, craigslistbargain, casino, jobinterview, simulated, or auto: the first if found.",
    ),
    _repeated(
        "--logs", type=PATH, help="Your own dialogues or offers: CSV, JSON, Parquet or Excel; repeatable."
    ),
    _repeated(
        "--context", help="The columns of a sale for the agent to go by, such as category,days_listed."
    ),
    click.option("--columns", help="The logs' names for our columns: ours=theirs,... or a TOML file."),
    click.option("--facts", type=PATH, help="A second table, of listings or outcomes, to join to the logs."),
    click.option("--side", help="Learn only this role, such as seller; or else this speaker."),
    click.option("--brief", type=PATH, help="In logs of contracts, the terms and the points of that --side."),
    click.option("--redact", is_flag=True, help="Store no text, names or ids."),
    click.option("--data-dir", type=PATH, help="The corpus's folder.  [default: NEGO_DATA_DIR, or download]"),
)
split = click.option("--split", type=click.Choice(["validation", "test"]), default="validation")
replay = click.option("--replay", help="fixed, balanced or uniform.  [default: fixed; with CQL, balanced]")
learning = _together(
    click.option("--batch-size", type=int, help="Transitions in an update."),
    click.option("--learning-rate", type=float, help="Adam's, at the start of a stage."),
    click.option("--device", help="auto, cpu, cuda or mps."),
    click.option(
        *("--out", "--save-dir", "--save-path", "--save_model_dir"),
        type=PATH,
        help="The folder to write.  [default: a new one, named in the output]",
    ),
    click.option("--resume", is_flag=True, help="Go on from the folder's checkpoint, if it has one."),
    click.option("--overwrite", is_flag=True, help="Replace the model in the folder."),
    usual,
)
study = _together(
    buffer("The buffer to learn from.", required=True),
    click.option(
        "--seeds", type=click.IntRange(1, 100), default=3, show_default=True, help="From --seed on."
    ),
    epochs("Of each stage."),
    learning,
)
training = _together(
    click.option(
        "--algo",
        help="dsac, cql or iql. Offline only: bc, which stops at the clone, and d3rlpy:DiscreteBC, "
        "d3rlpy:DiscreteCQL or d3rlpy:DiscreteBCQ.",
    ),
    click.option("--preset", help="alpha-nego: that method as published, in place of the game's defaults."),
    click.option("--style", help="conservative, neutral or aggressive."),
    click.option("--alpha", type=float, help="Any style, from 0 (most cautious) to 1 (boldest)."),
    epochs("Of this command's stage; with run, of each stage."),
    learning,
)
default_firmness = click.option(
    "--firmness", type=float, help="The model's default, from 0 to 1.  [default: the game's]"
)
mandate = _together(
    click.option(
        "--firmness", type=float, help="From 0, where any gain beats none, to 1.  [default: the model's]"
    ),
    click.option("--style", help="conservative, neutral or aggressive.  [default: the model's]"),
    click.option("--alpha", type=float, help="Any style, from 0 (most cautious) to 1 (boldest)."),
)
wordings = click.option("--wordings", type=PATH, help="A TOML file of your own sentences for the agent.")
llm = _together(
    click.option(
        "--llm",
        metavar="URL",
        help="A language model's OpenAI-compatible address. Its key is OPENAI_API_KEY.",
    ),
    click.option("--llm-model", help="The model's name at that address."),
)
game_settings = _together(
    click.option("--rounds", type=int, help="Each is a move by both sides.  [default: the game's]"),
    click.option("--items", type=int, help="In the trade game, the kinds of item.  [default: 4]"),
    click.option("--max-stock", type=int, help="In the trade game, of each item at the start.  [default: 5]"),
    click.option("--max-value", type=int, help="In the trade game, of one unit.  [default: 10]"),
)


def with_settings(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, and the config file's settings. The command line outranks the file."""
    ctx = click.get_current_context()
    given = {name: value for name, value in flags.items() if value is not None}
    sources = {ctx.get_parameter_source(name): name for name in ("style", "alpha") if name in given}
    if len(sources) == 2:
        del given[sources[click.core.ParameterSource.DEFAULT_MAP]]
    return ctx.meta.get("settings", {}) | given
