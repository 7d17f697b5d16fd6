"""evaluate."""

from dataclasses import replace
from pathlib import Path

import click

from nego_offline.errors import NegoError
from nego_offline.reports.tables import domains_text, evaluation_text, trade_text

from . import options
from .domains import find_domains, split_names
from .output import Output, pass_output

FLAG_GAMES = {
    "--domain": ["multi-issue"],
    "--rounds": ["multi-issue", "trade"],
    "--scenarios": ["trade"],
}


@click.command()
@click.option(
    "--model",
    "folder",
    type=options.PATH,
    required=True,
    help="A model's or a run's folder, or a shipped model's name.",
)
@click.option(
    "--opponent",
    "--opponents",
    multiple=True,
    help="A name or a model's folder; may be repeated.  [default: the panel]",
)
@click.argument("more_opponents", nargs=-1, metavar="")
@options.buffer("Whose scenarios to play.  [default: the model's; in the trade game, fresh ones]")
@click.option(
    "--domain", help="In the multi-issue game, a folder of domains or the name of one in the buffer."
)
@click.option("--rounds", type=int, help="In the multi-issue and trade games.  [default: the model's]")
@click.option(
    "--scenarios",
    "count",
    type=click.IntRange(1, 100_000),
    help="In the trade game, how many to play.  [default: 200]",
)
@click.option("--split", type=click.Choice(["validation", "test"]), default="validation", show_default=True)
@options.seed
@options.config
@options.as_json
@pass_output
def evaluate(
    output: Output,
    folder: Path,
    opponent: tuple[str, ...],
    more_opponents: tuple[str, ...],
    buffer_path: Path | None,
    domain: str | None,
    rounds: int | None,
    count: int | None,
    split: str,
    seed: int,
) -> None:
    """Measure a model beside its clone, the scripted strategies and the corpus's own figures."""
    from nego_offline.agents.model import load_agent
    from nego_offline.games.trade.game import TradeGame
    from nego_offline.learning.evaluation import evaluate_models
    from nego_offline.learning.stages import buffer_for, part_of
    from nego_offline.learning.trade_evaluation import SCENARIOS, Market, evaluate_traders

    model = load_agent(folder)
    game, opponents = model.game, split_names(opponent + more_opponents)
    given = {"--domain": domain, "--rounds": rounds, "--scenarios": count}
    for flag, games in FLAG_GAMES.items():
        if given[flag] is not None and game.name not in games:
            raise NegoError(f"{flag} is for the {' or '.join(games)} game, not the {game.name} game.")
    if rounds is not None:
        game = replace(game, deadline=game.of_rounds(rounds).deadline)
    needs_logs = game.name != "trade" and not (domain and Path(domain).exists())
    buffer = buffer_for(model, buffer_path) if buffer_path or (model.card.buffer and needs_logs) else None
    output.simulated = model.card.simulated or bool(buffer and buffer.provenance.simulated)
    output.say(f"Evaluating {model.name}{'' if model.card.finished else ', whose training did not finish'}.")
    if isinstance(game, TradeGame):
        count = count or SCENARIOS
        if buffer:
            market = Market(game, buffer.scenarios(split).tables[:count], seed)
        else:
            market = Market.fresh(game, count, seed)
        report = evaluate_traders(model, market, opponents, output.track)
        output.result(trade_text(report), {"model": model.name, **report})
        return
    if buffer and game.name != "multi-issue":
        report = evaluate_models({"agent": model}, buffer, opponents, split, seed, output.track).report()
        output.result(evaluation_text(report), {"model": model.name, **report})
        return

    from nego_offline.interop.outsiders import outsiders
    from nego_offline.learning.domain_evaluation import evaluate_on_domains, logged_behaviour

    scenarios, logged = find_domains(output, domain, game, buffer) if domain else None, {}
    if buffer and not scenarios:
        part = part_of(buffer, "" if buffer_path else model.card.settings["part"])
        if split in buffer.splits and split not in part.splits:  # a few held-out games can miss a domain
            scenarios = part.scenarios("train")
        else:
            scenarios = part.scenarios(split)
            logged = {"logged": logged_behaviour(part.game, part.split(split))}
    report = evaluate_on_domains(model, game, scenarios, opponents, seed, outsiders, output.track) | logged
    output.result(domains_text(report), {"model": model.name, **report})
