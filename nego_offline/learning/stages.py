"""The training stages: cloning and offline learning, then fine-tuning in play."""

import hashlib
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from ..agents.lineup import MIX, Lineup
from ..agents.model import CONFIG, PEER, Model, ModelCard, load_agent
from ..agents.network import Architecture, MoveNetwork
from ..arena.collect import collect
from ..buffer.contents import Buffer
from ..buffer.file import load_buffer, save_buffer, save_grown
from ..buffer.hurrying import HurryingSampler
from ..buffer.sampling import Sampler
from ..errors import NegoError
from ..files import sha256
from ..games import game_in_words
from ..games.bargaining import BargainingGame
from ..games.base import Game
from ..games.scenarios import Scenarios
from . import ranks
from .actor_critic import ActorCritic
from .cloning import Cloner
from .cql import CQL
from .dsac import DSAC
from .folders import claim
from .journal import CHECKPOINT, Job, Journal
from .mining import mine_templates, sample_scenarios
from .selfplay import SelfPlay
from .settings import PEERS, Settings
from .styles import style_name

BUFFER, STARTER = "buffer.h5", "starter.h5"
STARTER_GAMES = 400
_SHAPE = (*(field.name for field in fields(Architecture)), "critic", "quantiles", "ensemble")


def train_offline(buffer: Buffer, settings: Settings, out: Path, job: Job) -> Model:
    with claim(out, job.reuse):
        game, train = buffer.game, part_of(buffer, settings.part).split("train")
        cloner = Cloner(game, settings)
        card = model_card(buffer, settings, "clone")
        journal = Journal(out, settings, {"buffer": card.buffer_sha256}, job)
        model = Model(
            game,
            card,
            settings.architecture,
            {"clone": cloner.clone},
            mine_templates(buffer),
            sample_scenarios(buffer),
            out,
        )

        if journal.stage != "offline":
            logged = Sampler(train, logged_only=True)
            journal.run(cloner, model, settings.clone_epochs, lambda e: cloner.run_epoch(logged, e))
            if settings.algo == "bc":
                return journal.finish(model)
        learner = make_learner(game, settings, {"clone": cloner.clone}, offline=True)
        everything = Sampler(train)
        if settings.hurried_share and isinstance(game, BargainingGame):
            everything = HurryingSampler(game, train, settings.hurried_share)
        model = replace(model, card=model_card(buffer, settings, "offline"), networks=_networks(learner))
        journal.run(learner, model, settings.offline_epochs, lambda e: learner.run_epoch(everything, e))
        return journal.finish(model)


def finetune(
    start: Model,
    buffer: Buffer,
    settings: Settings,
    out: Path,
    job: Job,
    scenarios: Scenarios | None = None,
    opponents: Lineup | None = None,
) -> Model:
    """Plays on the buffer's scenarios and against the league, unless others are given.

    Also writes `out`/buffer.h5: the input buffer with every game added.
    """
    require_same_game(start, buffer)
    if out.resolve() == start.path.resolve() or (
        buffer.path and (out / BUFFER).resolve() == buffer.path.resolve()
    ):
        raise NegoError(f"{out} holds this run's input, which is never changed. Choose another --out.")
    with claim(out, job.reuse):
        learner = make_learner(buffer.game, settings, start.starting_networks, offline=False)
        card = model_card(buffer, settings, "finetune")
        card = replace(card, simulated=card.simulated or start.card.simulated)
        inputs = {"buffer": card.buffer_sha256, "model": start.weights_sha256}
        journal = Journal(out, settings, inputs | play_inputs(scenarios, opponents), job)
        model = replace(start, game=buffer.game, card=card, networks=_networks(learner), path=out)

        spread = ranks.among_ranks if ranks.count() > 1 else job.spread
        self_play = SelfPlay(
            learner, part_of(buffer, settings.part).split("train"), scenarios, opponents, spread
        )
        journal.run(self_play, model, settings.finetune_epochs, self_play.run_epoch)
        ranks.on_chief(lambda: save_grown(buffer, self_play.splits(), out / BUFFER))
        return journal.finish(model)


def finished_model(folder: Path, buffer: Buffer, settings: Settings) -> Model | None:
    """The folder's model, if it was trained to the end on this buffer with these settings."""
    if not (folder / CONFIG).exists():
        return None
    card = (model := load_agent(folder)).card
    same_buffer = buffer.path and card.buffer_sha256 == sha256(buffer.path)
    return model if card.finished and same_buffer and card.settings == asdict(settings) else None


def passed_offline_stage(run: Path) -> Model | None:
    """A run's offline model, once its fine-tuning has begun. More epochs go to fine-tuning alone."""
    return load_agent(run / "offline") if (run / "finetuned" / CHECKPOINT).exists() else None


def play_inputs(scenarios: Scenarios | None, opponents: Lineup | None) -> dict[str, str]:
    """What a resumed run must play on, and against."""
    inputs = {"opponent": opponents.title} if opponents else {}
    if scenarios:
        inputs["domain"] = f"{scenarios.name} {hashlib.sha256(scenarios.tables.tobytes()).hexdigest()[:12]}"
    return inputs


def starter_buffer(
    start: Model,
    scenarios: Scenarios | None,
    opponents: Lineup | None,
    out: Path,
    settings: Settings,
    job: Job,
) -> Buffer:
    """A shipped or PPO model may come without logs, so fine-tuning starts from some games of its own."""

    def play() -> None:
        theirs = opponents or Lineup.named([MIX], start.game, settings.rng("starter"))
        ours = Lineup([(start.name, [start])])
        games = collect(start.game, scenarios, ours, theirs, STARTER_GAMES, settings.seed, job.track)
        save_buffer(games, out / STARTER)

    with claim(out, job.reuse):
        ranks.on_chief(lambda: None if job.resume and (out / STARTER).exists() else play())
        return load_buffer(out / STARTER)


def make_learner(
    game: Game, settings: Settings, networks: dict[str, MoveNetwork], offline: bool
) -> ActorCritic:
    """In play a learner can try what the logs lack, so what holds it to them is eased."""
    networks = networks if settings.warm_start else {"clone": networks["clone"]}
    if settings.algo == "cql":
        return CQL(game, settings, settings.conservatism * offline, **networks)
    if not settings.warm_start:
        networks["actor"] = MoveNetwork(game, settings.architecture, seed=settings.seed_for("actor"))
    return DSAC(game, settings, settings.offline_kl if offline else settings.finetune_kl, **networks)


def part_of(buffer: Buffer, part: str) -> Buffer:
    return buffer.part(part.split("/")) if part else buffer


def finetune_settings(start: Model, **chosen: Any) -> Settings:
    """Fine-tuning keeps the model's shape and learner, and its style and rewards unless others are chosen."""
    before = asdict(Settings()) | start.card.settings  # an older model lacks the newer settings
    kept = (*_SHAPE, "algo") if "critic" in start.starting_networks else _SHAPE
    if chosen.get("algo") in PEERS:
        raise NegoError(f"{chosen['algo']} learns offline alone. Use it with `nego offline-train`.")
    before["algo"] = "cql" if before["algo"] == "cql" else "dsac"
    if fixed := [name for name in kept if chosen.get(name, before[name]) != before[name]]:
        raise NegoError(f"Fine-tuning cannot change a model's {' or '.join(fixed)}.")
    inherited = (
        *_SHAPE,
        "algo",
        "alpha",
        "part",
        "discount",
        "no_deal_penalty",
        "pareto_bonus",
        "retreat_penalty",
    )
    taken = _SHAPE if start.card.stage == "ppo" else inherited  # PPO had no style, and none of these rewards
    return Settings.for_game(start.game, **{name: before[name] for name in taken} | chosen)


def buffer_for(model: Model, path: Path | None) -> Buffer:
    """The buffer at `path`, or else the one that the model was trained on."""
    if path is None:
        places = Path(model.card.buffer), model.path.parent / BUFFER  # the second, in a run that was moved
        path = next((p for p in places if p.is_file() and sha256(p) == model.card.buffer_sha256), None)
    if path is None:
        raise NegoError(
            f"{model.path} was trained on {model.card.buffer}, which is gone or has changed. "
            "Name one with --buffer."
        )
    buffer = load_buffer(path)
    require_same_game(model, buffer)
    return buffer


def require_same_game(model: Model, buffer: Buffer) -> None:
    if not model.game.is_like(buffer.game):
        raise NegoError(
            f"{model.path} plays {game_in_words(model.game)}, but {buffer.path} holds another game, "
            f"{game_in_words(buffer.game)}. Use a model and a buffer of one game."
        )


def model_card(buffer: Buffer | None, settings: Settings, stage: str) -> ModelCard:
    if buffer and buffer.path is None:
        raise NegoError("Save the buffer before training on it: a model records the file that it came from.")
    path = buffer.path if buffer else None
    return ModelCard(
        stage=stage,
        finished=False,
        style={"clone": stage, "ppo": stage, PEER: settings.algo}.get(stage, style_name(settings.alpha)),
        temperature=1.0 if stage == "clone" else settings.play_temperature,
        buffer=str(path.resolve()) if path else "",
        buffer_sha256=sha256(path) if path else "",
        dataset=buffer.provenance.dataset if buffer else Scenarios.GENERATED,
        simulated=buffer.provenance.simulated if buffer else True,
        settings=asdict(settings),
    )


def _networks(learner: ActorCritic) -> dict[str, MoveNetwork]:
    return {"clone": learner.clone, "actor": learner.actor, "critic": learner.critic}
