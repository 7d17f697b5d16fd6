"""collect, tournament and demo: games between programs."""

from pathlib import Path
from typing import cast

import numpy as np

from ..agents.model import as_model, is_model
from ..agents.pool import MIX, Entrant, Entrants, find_player, find_pool, named_entrants
from ..arena.collect import generated_name, log_games
from ..arena.play import play
from ..buffer.contents import Buffer
from ..buffer.file import as_buffer, require_replaceable, save_buffer
from ..core.game import Game
from ..core.player import name_of
from ..core.registry import choose_game
from ..core.scenarios import Scenarios
from ..errors import NegoError
from ..evaluation.evaluation_set import EvaluationSet
from ..evaluation.panel import CLONE
from ..evaluation.tournament import round_robin
from ..files import Place, write_text
from ..progress import Track, listener, listening
from ..reports.narration import narrate
from ..workers import on_ray
from .inputs import buffer_for, find_domains, game_of_domains, given, model_in, own_part
from .results import DemoResult, TournamentResult


def collect(
    out: Place | None = None,
    *,
    game: Game | str = "multi-issue",
    rounds: int | None = None,
    items: int | None = None,
    max_stock: int | None = None,
    max_value: int | None = None,
    domain: Place | None = None,
    opponents: Entrants = MIX,
    behaviour: Entrants = MIX,
    games: int = 2000,
    workers: int = 1,
    seed: int = 0,
    overwrite: bool = False,
) -> Buffer:
    """Play games between programs, and log the `behaviour` side to a buffer. An extra 10% are held out."""
    rules = given(rounds=rounds, items=items, max_stock=max_stock, max_value=max_value)
    game = choose_game(game, None, **rules)
    scenarios = find_domains(domain, game)
    default = Path("buffers", f"{scenarios.name if scenarios else generated_name(game)}.h5")
    if out is None and default.exists() and not overwrite:  # a model may depend on those earlier logs
        raise NegoError(f"{default} holds earlier logs. Name another with --out, or this one to replace it.")
    require_replaceable(out := Path(out or default), overwrite)
    ours, theirs = find_pool(behaviour, game, seed, "behaviour"), find_pool(opponents, game, seed)
    if not (ours and theirs):
        raise NegoError("Name a behaviour and an opponent, or leave them out for a mix of scripts.")
    listener().label(True)
    with on_ray(workers) as spread:
        return save_buffer(log_games(game, scenarios, ours, theirs, games, seed, spread), out)


def tournament(
    players: Entrants,
    *,
    buffer: Buffer | Place | None = None,
    game: Game | str | None = None,
    domains: Scenarios | Place | None = None,
    split: str = "validation",
    scenarios: int | None = None,
    with_baselines: bool | None = None,
    seed: int = 0,
    track: Track | None = None,
    workers: int = 1,
    csv: Place | None = None,
    heatmap: Place | None = None,
) -> TournamentResult:
    """Play a round-robin, and rank the players. If every player is a model, the baselines play too.

    It plays the held-out scenarios of `buffer`, or of the first model's buffer. Without one it generates 200
    scenarios, or 100 domains. Fewer than ten `domains` are each played 25 times, and the intervals are then
    over those repeats. In the `csv` file, a name that looks like a formula gets a leading apostrophe.
    """
    from ..reports.figures import picture_kind  # matplotlib takes a second to import
    from ..reports.standings import heat_map, pairs_csv

    if csv and Path(csv).suffix.lower() != ".csv":
        raise NegoError(f"{csv} is not the name of a CSV file. End it in .csv.")
    if heatmap:
        picture_kind(Path(heatmap))  # fail before the games are played
    entrants, logs = dict(named_entrants(players)), None if buffer is None else as_buffer(buffer)
    models = {name: as_model(entrant) for name, entrant in entrants.items() if is_model(entrant)}
    first, only_models = next(iter(models.values()), None), len(models) == len(entrants)
    game = choose_game(game, logs or first, game_of_domains() if domains else "")
    if first and "clone" in first.networks:
        entrants |= {name: first.as_clone() for name in entrants if str(entrants[name]).lower() == CLONE}
    field = {name: find_player(entrant, game) for name, entrant in (entrants | models).items()}
    if only_models if with_baselines is None else with_baselines:
        field = {**game.spec.scripts.baselines, **field}
    if first and first.card.buffer and not (logs or domains):
        logs = own_part(first, buffer_for(first), split)
    if logs and not domains:
        test_set = EvaluationSet.held_out(logs, split, seed, scenarios)
    else:
        test_set = EvaluationSet.of(game, find_domains(domains, game), seed, scenarios)
    made_up = logs.provenance.simulated if logs else not domains
    listener().label(simulated := made_up or any(model.card.simulated for model in models.values()))
    with on_ray(workers) as spread, listening(track=track):
        result = round_robin(field, test_set, spread) | {"simulated": simulated}
    if csv:
        write_text(Path(csv), pairs_csv(result))
    if heatmap:
        heat_map(result).save(heatmap)
    return cast(TournamentResult, result)


def demo(
    model: Entrant = None, *, opponent: Entrant = None, game: Game | str | None = None, seed: int = 0
) -> DemoResult:
    """Play one game, by default the trade game, and return it move by move."""
    own = model_in(model, game)
    game, rng = choose_game(game, own, "trade"), np.random.default_rng(seed)
    entrants = model or game.spec.scripts.demo[0], opponent or game.spec.scripts.demo[1]
    players = [find_player(own or entrants[0], game), find_player(entrants[1], game)]
    kept = [row["scenario"] for row in own.scenarios] if own else []
    scenarios, seating = rng.choice(kept, 1) if kept else game.draw_scenarios(1, rng), rng.permutation(2)
    moves = play(game, scenarios, players, seating[None], rng)
    story = narrate(game, scenarios[0], moves[0], [("agent", "opponent")[n] for n in seating])
    names = {"model": name_of(entrants[0]), "opponent": name_of(entrants[1])}
    return cast(DemoResult, names | story | {"simulated": not own or own.card.simulated})
