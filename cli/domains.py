"""What --domain, --opponent and --rounds stand for, and collect."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nego_offline.errors import NegoError
from nego_offline.reports.tables import buffer_text, forfeits_text

from . import options
from .output import Output, pass_output

if TYPE_CHECKING:
    from nego_offline.agents.lineup import Lineup
    from nego_offline.buffer.contents import Buffer
    from nego_offline.games.base import Game
    from nego_offline.games.scenarios import Scenarios


def read_domains(output: Output, folder: Path) -> "Scenarios":
    from nego_offline.corpora.genius import load_domains
    from nego_offline.games.scenarios import Scenarios

    domains, refused = load_domains(folder)
    for name, cause in refused.items():
        output.note(f"Left out {name}: {cause}")
    return Scenarios.of_domains(folder.resolve().name, domains)


def find_domains(output: Output, domain: str, game: "Game", buffer: "Buffer | None") -> "Scenarios":
    """Those in a folder, or else the buffer's domain of that name."""
    if game.name != "multi-issue":
        raise NegoError(f"--domain is for the multi-issue game, and this is the {game.name} game.")
    if buffer is None or Path(domain).exists():
        return read_domains(output, Path(domain))
    return buffer.part([domain]).scenarios("train")


def split_names(given: Sequence[str]) -> list[str]:
    """Names may be repeated flags, or have commas between them. A folder's own commas are kept."""
    parts = (part for text in given for part in ([text] if Path(text).is_dir() else text.split(",")))
    names = [part.strip() for part in parts if part.strip()]
    if given and not names:
        raise NegoError("A list of players is empty. Name one or more, such as boulware,linear.")
    return names


def find_lineup(given: Sequence[str], game: "Game", seed: int, role: str) -> "Lineup":
    import numpy as np

    from nego_offline.agents.lineup import Lineup
    from nego_offline.interop.outsiders import outsiders

    return Lineup.named(split_names(given), game, np.random.default_rng([seed, *role.encode()]), outsiders)


@click.command()
@click.option(
    "--game", "game_name", default="multi-issue", show_default=True, help="Or trade, division or price."
)
@options.game_settings
@click.option(
    "--domain", type=options.PATH, help="A GENIUS domain's folder, or a folder of them.  [default: generated]"
)
@click.option(
    "--opponents",
    "--opponent",
    multiple=True,
    default=["mix"],
    help="Scripts, ANAC agents or models, with commas between.  [default: mix, scripts with random settings]",
)
@click.option(
    "--behaviour",
    "--behavior",
    "--model",
    multiple=True,
    default=["mix"],
    help="Whose play to log, named likewise.  [default: mix]",
)
@click.option("--games", type=int, default=2000, show_default=True, help="A tenth more are held out.")
@click.option("--out", type=options.PATH, help="The file to write.  [default: buffers/DOMAIN.h5, or GAME.h5]")
@options.workers()
@options.seed
@options.config
@options.as_json
@pass_output
def collect(
    output: Output,
    game_name: str,
    domain: Path | None,
    opponents: tuple[str, ...],
    behaviour: tuple[str, ...],
    games: int,
    out: Path | None,
    workers: int,
    seed: int,
    **rules: Any,
) -> None:
    """Log games between programs into a buffer."""
    from nego_offline.arena.collect import collect, generated_name
    from nego_offline.buffer.file import require_replaceable, save_buffer
    from nego_offline.games import make_game

    game = make_game(game_name, **options.take_game_settings(rules))
    scenarios = find_domains(output, str(domain), game, None) if domain else None
    default = Path("buffers", f"{scenarios.name if scenarios else generated_name(game)}.h5")
    if out is None and default.exists():  # other opponents' logs, on which a model may rest
        raise NegoError(
            f"{default} holds earlier logs. Name another file with --out, or that one to replace it."
        )
    out = out or default
    require_replaceable(out)
    ours, theirs = (
        find_lineup(behaviour, game, seed, "behaviour"),
        find_lineup(opponents, game, seed, "opponent"),
    )
    output.simulated = True
    played = collect(game, scenarios, ours, theirs, games, seed, output.track, options.spread(workers))
    summary = save_buffer(played, out).summary()
    forfeits = theirs.failures | {f"{name}, as the behaviour": n for name, n in ours.failures.items()}
    output.result(buffer_text(summary) + forfeits_text(forfeits), summary | {"forfeits": forfeits})
