"""Plays the ready `price` model against a language model, in whole games on generated scenarios."""

from dataclasses import replace

import click
import numpy as np

import nego_offline as nego
from nego_offline.agents.llm_player import TIMEOUT, LLMPlayer
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.metrics import average, with_margin


@click.command(help=__doc__)
@click.argument("url")
@click.option("--scenarios", default=3, show_default=True, help="Each is played four ways.")
def main(url: str, scenarios: int) -> None:
    agent, opponent = nego.load_agent("price"), LLMPlayer(nego.LanguageModel(url, timeout=TIMEOUT))
    once_each = replace(EvaluationSet.of(agent.game, None, 0, scenarios), repeats=1)
    games = once_each.play(agent, opponent, "llm")
    points = with_margin(average(np.arange(len(games.payoff)), games.payoff * agent.game.points))
    click.echo(
        f"{games.agreed.sum()} of {len(games.agreed)} games end in a deal. The agent earns {points} of 10."
    )
    click.echo(f"{opponent.without_move} of the language model's {opponent.messages} messages made no move.")


if __name__ == "__main__":
    main()
