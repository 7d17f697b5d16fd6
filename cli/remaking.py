"""remake."""

import json
from typing import Any

import click

import nego_offline as nego

from . import options
from .output import Output, pass_output


def _by_name(ctx: click.Context, _: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    try:
        split = (pair.split("=", 1) for pair in pairs)
        settings = options.unrepeated((name, json.loads(value)) for name, value in split)
    except ValueError:
        raise click.BadParameter("""write it as envy=0, or with text as 'device="cpu"'.""") from None
    if flags := sorted(settings.keys() & {param.name for param in ctx.command.params}):
        raise click.BadParameter(f"{flags[0]} is no setting.")
    return settings


@click.command()
@click.argument("name")
@click.option("--out", type=options.PATH, help="The folder to write.  [default: runs/NAME]")
@click.option("--resume", is_flag=True, help="Go on from the folder's stages, if it has any.")
@click.option("--overwrite", is_flag=True, help="Replace the model in the folder.")
@click.option(
    "--set", "settings", multiple=True, callback=_by_name, help="Replaces a setting, such as envy=0."
)
@options.as_json
@pass_output
def remake(output: Output, settings: dict[str, Any], **given: Any) -> None:
    """Train a ready model again, such as price, multi-issue-2 or trade-firm."""
    model = nego.remake(**given, **settings)
    output.result(f"Saved the model of `{model.card.command}` in {model.path}.", model.summary())
