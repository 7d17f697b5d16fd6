"""chat."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .output import Output, pass_output

if TYPE_CHECKING:
    from nego_offline.agents.conversation import Conversation
    from nego_offline.agents.model import Model

LEAVING = "No deal. Goodbye."


def _by_item(_: click.Context, __: click.Parameter, text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    pairs = (pair.partition("=") for pair in text.split(","))
    try:
        return {
            "_".join(item.lower().split()): int(n) if n.strip().isdecimal() else float(n)
            for item, _, n in pairs
        }
    except ValueError:
        raise click.BadParameter("write it as book=1,hat=2,ball=3.") from None


@click.command()
@click.option("--model", "folder", type=options.PATH, required=True, help="A model's or a run's folder.")
@click.option(
    "--role", type=click.Choice(["buyer", "seller"], case_sensitive=False), help="Yours, in a sale."
)
@click.option("--listing-price", type=float, help="In a sale.")
@click.option("--target", type=float, help="The buyer's, in a sale.")
@click.option("--title", help="What is for sale.")
@click.option("--counts", callback=_by_item, help="In a division, such as book=1,hat=2,ball=3.")
@click.option("--values", callback=_by_item, help="Yours, for one of each item.")
@click.option("--agent-values", callback=_by_item, help="The agent's.")
@click.option(
    "--first", type=click.Choice(["agent", "you"]), default="agent", show_default=True, help="Who opens."
)
@click.option("--minimum", type=float, help="The agent's floor: its fewest points, or its worst price.")
@click.option("--explain", is_flag=True, help="Show the agent's top moves, and the returns that it expects.")
@click.option("--log", "log_path", type=options.PATH, help="A .csv or .jsonl file to append the talk to.")
@click.option("--seed", type=click.IntRange(min=0), help="Fixes the scenario and the agent's words.")
@options.config
@pass_output
def chat(
    output: Output,
    folder: Path,
    first: str,
    minimum: float | None,
    explain: bool,
    log_path: Path | None,
    seed: int | None,
    **terms: Any,
) -> None:
    """Negotiate with a model. What you leave out of the scenario is drawn."""
    import numpy as np

    from nego_offline.agents.model import load_agent
    from nego_offline.agents.scenarios import chat_briefs
    from nego_offline.corpora.logs.writer import TalkLog
    from nego_offline.language.parser import open_context
    from nego_offline.reports.chat import brief_text, result_text

    model = load_agent(folder)
    output.simulated = model.card.simulated
    given = {name: term for name, term in terms.items() if term is not None}
    briefs = chat_briefs(model, given, np.random.default_rng(seed))
    talk = model.negotiate(briefs[0], seed, minimum)
    log = log_path and TalkLog(log_path, ("agent", "user"), briefs)

    output.say(f'{brief_text(briefs[1])}\nSay "deal" to accept an offer. "No deal" or Ctrl-D leaves.\n')
    took_part = _converse(output, model, talk, opens=first == "agent", explain=explain)
    deals = talk.deal, talk.deal and open_context(briefs[0]).mirror(talk.deal)
    output.say("\n" + result_text(briefs, deals))
    if log and took_part:
        log.append(talk.turns, deals)
        output.say(f"Added the talk to {log_path}.")


def _converse(output: Output, model: "Model", talk: "Conversation", opens: bool, explain: bool) -> bool:
    """Returns whether the user said anything."""
    from nego_offline.agents.explain import top_moves
    from nego_offline.language.phrases import MAX_MESSAGE
    from nego_offline.reports.chat import options_text, reading_text

    def answer(text: str | None) -> None:
        turn = talk.reply(text)
        if text is not None:
            output.say(reading_text(talk.turns[-2]))
        if explain and talk.decision:
            output.say(options_text(talk, top_moves(model, talk.decision)))
        output.say(f"agent> {turn.text}")

    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (gives input() line editing, and lifts the terminal's limit on a line)
    took_part = False
    try:
        if opens:
            answer(None)
        while not talk.done:
            # A log's cells are limited too. What is cut here was too long to be read anyway.
            if text := output.ask("you> ").strip()[: 2 * MAX_MESSAGE]:
                took_part = True
                answer(text)
    except (EOFError, KeyboardInterrupt):
        click.echo()
        talk.reply(LEAVING)
    return took_part
