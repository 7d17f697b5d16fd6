"""demo and chat."""

import sys
from contextlib import suppress
from typing import Any

import click

import nego_offline as nego

from . import options
from .output import Output, pass_output


@click.command()
@click.option("--model", help="A model's folder, or a shipped one's name.  [default: trade-firm]")
@click.option("--opponent", help="random, greedy, snapshot, another script, or a model.  [default: a script]")
@click.option("--game", help="trade, multi-issue, division, price or terms.  [default: the model's]")
@options.usual
def demo(output: Output, **given: Any) -> None:
    """Show one game move by move, with offers and gains. Another --seed gives another game."""
    from nego_offline.reports.narration import narration_text

    story = nego.demo(**given)
    players = f"The agent is {story['model']}, and its opponent {story['opponent']}."
    output.result(f"{players}\n{narration_text(story)}", story)


def _by_item(_: click.Context, __: click.Parameter, text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    pairs = (pair.partition("=") for pair in text.split(","))
    try:
        return options.unrepeated(
            ("_".join(item.lower().split()), int(n) if n.strip().isdecimal() else float(n))
            for item, _, n in pairs
        )
    except ValueError:
        raise click.BadParameter("write it as book=1,hat=2,ball=3.") from None


def _by_topic(_: click.Context, __: click.Parameter, facts: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in fact for fact in facts):
        raise click.BadParameter('write it as "colour=green".')
    return options.unrepeated(each.partition("=")[::2] for each in facts) or None


@click.command()
@click.option("--model", type=options.PATH, help="A model's or a run's folder, or a shipped model's name.")
@click.option("--brief", type=options.PATH, help="The agent's side of a contract. It needs no --model.")
@click.option("--player", help="A script or module:player that chooses the moves, in the model's words.")
@click.option("--role", type=click.Choice(["buyer", "seller"], case_sensitive=False), help="Yours in a sale.")
@click.option("--listing-price", type=float, help="In a sale.")
@click.option("--target", type=float, help="The buyer's, in a sale.")
@click.option("--title", help="What is for sale.")
@click.option("--currency", help="In a sale, a sign or a code.  [default: $]")
@click.option("--fact", "facts", multiple=True, callback=_by_topic, help='In a sale, such as "colour=green".')
@click.option("--context", multiple=True, callback=_by_topic, help='In a sale, such as "category=sofas".')
@click.option("--stock", type=int, help="In a sale, the seller's units that are left.")
@click.option("--counts", callback=_by_item, help="In a division, such as book=1,hat=2,ball=3.")
@click.option("--values", callback=_by_item, help="Yours, for one of each item.")
@click.option("--agent-values", callback=_by_item, help="The agent's.")
@click.option(
    "--first", type=click.Choice(["agent", "you"]), default="agent", show_default=True, help="Who opens."
)
@click.option("--minimum", type=float, help="The agent's floor: its fewest points, or its worst price.")
@options.mandate
@click.option("--deadline", type=int, help="In turns, both sides' together.  [default: the model's]")
@options.wordings
@options.llm
@click.option("--explain", is_flag=True, help="Show the agent's top moves, and the returns that it expects.")
@click.option("--log", type=options.PATH, help="A .csv or .jsonl file to append the talk to.")
@click.option("--seed", type=click.IntRange(min=0), help="Fixes the scenario and the agent's words.")
@options.config
@pass_output
def chat(output: Output, **given: Any) -> None:
    """Negotiate with a model. What you leave out of the scenario is drawn."""
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (gives input() line editing, and lifts the terminal's limit on a line)
    nego.chat(**given, ask=output.ask, say=output.say)
