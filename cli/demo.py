"""demo."""

import click

from . import options
from .output import Output, pass_output

# By game: who plays when nobody is named. Two games ship no model, since theirs rest on a corpus.
PLAYERS = {"trade": ("trade-2m", "trader"), "multi-issue": ("multi-issue", "linear")}
SCRIPTS = "boulware", "linear"


@click.command()
@click.option("--model", help="A model's folder, or a shipped one's name.  [default: trade-2m]")
@click.option("--opponent", help="random, greedy, snapshot, another script, or a model.  [default: a script]")
@click.option("--game", "game_name", help="trade, multi-issue, division or price.  [default: the model's]")
@options.seed
@options.config
@options.as_json
@pass_output
def demo(output: Output, model: str | None, opponent: str | None, game_name: str | None, seed: int) -> None:
    """Show one game move by move, with offers and gains. Another --seed gives another game."""
    import numpy as np

    from nego_offline.agents.lineup import find_player, require_plays
    from nego_offline.agents.model import load_agent
    from nego_offline.arena.play import play
    from nego_offline.games import make_game
    from nego_offline.interop.outsiders import outsiders
    from nego_offline.reports.narration import narrate, narration_text

    game, loaded = make_game(game_name or "trade"), load_agent(model) if model else None
    if loaded:
        if game_name and game.name != loaded.game.name:
            require_plays(loaded, game)
        game = loaded.game
    usual = PLAYERS.get(game.name, SCRIPTS)
    names = {"agent": model or usual[0], "opponent": opponent or usual[1]}
    players = [loaded or find_player(names["agent"], game), find_player(names["opponent"], game, outsiders)]

    rng = np.random.default_rng(seed)
    kept = [row["scenario"] for row in loaded.scenarios] if loaded else []
    scenarios = rng.choice(kept, 1) if kept else game.draw_scenarios(1, rng)
    seating = rng.permutation(2)
    moves = play(game, scenarios, players, seating[None], rng)
    story = narrate(game, scenarios[0], moves[0], [list(names)[n] for n in seating])
    output.simulated = not loaded or loaded.card.simulated
    output.result(
        f"The agent is {names['agent']}, and its opponent {names['opponent']}.\n{narration_text(story)}",
        {"model": names["agent"], "opponent": names["opponent"], **story},
    )
