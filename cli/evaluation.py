"""evaluate."""

from dataclasses import replace
from pathlib import Path

import click

from nego_offline.errors import NegoError
from nego_offline.reports.tables import domains_text, evaluation_text, trade_text

from . import options
from .checks import CHECKS, Finding, Request
from .domains import find_domains, split_names
from .output import Output, pass_output

FLAG_GAMES = {
    "--domain": ["multi-issue"],
    "--rounds": ["multi-issue", "trade"],
    "--scenarios": ["trade"],
    "--floor": ["division", "price"],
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
@options.split
@click.option(
    "--exploit", is_flag=True, help="Train a best response against the model, and see what it takes."
)
@click.option(
    "--calibration", is_flag=True, help="Compare the critic's quantiles with the returns that follow."
)
@click.option(
    "--offline", is_flag=True, help="Estimate from the held-out logs alone, by fitted Q evaluation."
)
@click.option(
    "--epochs",
    type=click.IntRange(min=1),
    help="Of the training for --exploit or --offline.  [default: 30, 10]",
)
@click.option("--floor", type=float, help="Hold the model to deals of so many points, out of ten, or more.")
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
    epochs: int | None,
    floor: float | None,
    seed: int,
    **asked: bool,
) -> None:
    """Measure a model beside its clone, the scripted strategies and the corpus's own figures.

    --exploit, --calibration and --offline each run their check instead.
    """
    from nego_offline.agents.model import load_agent
    from nego_offline.learning.assessment import own_part
    from nego_offline.learning.stages import buffer_for

    model, checks = load_agent(folder), [name for name in CHECKS if asked[name]]
    game, opponents = model.game, split_names(opponent + more_opponents)
    given = {"--domain": domain, "--rounds": rounds, "--scenarios": count, "--floor": floor}
    for flag, games in FLAG_GAMES.items():
        if given[flag] is not None and game.name not in games:
            raise NegoError(f"{flag} is for the {' or '.join(games)} game, not the {game.name} game.")
    if opponents and checks and not asked["calibration"]:
        raise NegoError(f"--{checks[0]} has an opponent of its own. Leave --opponent out.")
    if epochs and not (asked["exploit"] or asked["offline"]):
        raise NegoError("--epochs is for --exploit and --offline, which train.")
    if rounds is not None:
        game = replace(game, deadline=game.of_rounds(rounds).deadline)
    if floor is not None:
        model = model.with_floor(floor)
    needs_logs = asked["offline"] or (game.name != "trade" and not (domain and Path(domain).exists()))
    buffer = buffer_for(model, buffer_path) if buffer_path or (model.card.buffer and needs_logs) else None
    part = own_part(model, buffer, split) if buffer and not (buffer_path or domain) else buffer
    domains = find_domains(output, domain, game, buffer) if domain else None
    request = Request(output, model, game, buffer, part, domains, opponents, split, count, seed, epochs)

    output.simulated = model.card.simulated or bool(buffer and buffer.provenance.simulated)
    remarks = ", whose training did not finish" * (not model.card.finished)
    output.say(f"Evaluating {model.name}{remarks}{f', with a floor of {floor:g}' if floor else ''}.")
    if checks:
        if asked["calibration"]:
            model.require_quantiles()  # fail before a best response is trained
        texts, reports = zip(*(CHECKS[name](request) for name in checks), strict=True)
        text, report = "\n\n".join(texts), dict(zip(checks, reports, strict=True))
    else:
        text, report = {"trade": _in_trade, "multi-issue": _on_domains}.get(game.name, _in_words)(request)
    output.result(text, {"model": model.name, **({"floor": floor} if floor else {}), **report})


def _in_words(request: Request) -> Finding:
    from nego_offline.learning.evaluation import evaluate_models

    if request.buffer is None:
        return _on_domains(request)
    report = evaluate_models(
        {"agent": request.model},
        request.buffer,
        request.opponents,
        request.split,
        request.seed,
        request.output.track,
    ).report()
    return evaluation_text(report), report


def _in_trade(request: Request) -> Finding:
    from nego_offline.games.trade.game import TradeGame
    from nego_offline.learning.trade_evaluation import SCENARIOS, Market, evaluate_traders

    assert isinstance(request.game, TradeGame)
    count = request.count or SCENARIOS
    if request.buffer:
        market = Market(request.game, request.buffer.scenarios(request.split).tables[:count], request.seed)
    else:
        market = Market.fresh(request.game, count, request.seed)
    report = evaluate_traders(request.model, market, request.opponents, request.output.track)
    return trade_text(report), report


def _on_domains(request: Request) -> Finding:
    from nego_offline.interop.outsiders import outsiders
    from nego_offline.learning.domain_evaluation import evaluate_on_domains, logged_behaviour

    scenarios, part, logged = request.domains, request.part, {}
    if part and not scenarios:
        scenarios, held_out = part.scenarios(request.split), part.split(request.split)
        if held_out is not part.split("train"):  # see `own_part`
            logged = {"logged": logged_behaviour(part.game, held_out)}
    report = evaluate_on_domains(
        request.model,
        request.game,
        scenarios,
        request.opponents,
        request.seed,
        outsiders,
        request.output.track,
    )
    return domains_text(report | logged), report | logged
