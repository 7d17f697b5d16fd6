"""The training stages: cloning and offline DSAC, then fine-tuning against the league."""

from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from ..agents.model import WEIGHTS, Model, ModelCard
from ..agents.network import Architecture, MoveNetwork
from ..buffer.contents import Buffer
from ..buffer.file import load_buffer, save_buffer
from ..buffer.sampling import Sampler
from ..buffer.split import join
from ..errors import NegoError
from ..files import sha256
from ..games import describe_game
from .cloning import Cloner
from .dsac import DSAC
from .folders import require_free
from .journal import Job, Journal
from .mining import mine_templates, sample_scenarios
from .selfplay import SelfPlay
from .settings import Settings
from .styles import style_name

BUFFER = "buffer.h5"
_SHAPE = (*(field.name for field in fields(Architecture)), "quantiles")


def train_offline(buffer: Buffer, settings: Settings, out: Path, job: Job) -> Model:
    require_free(out, job.reuse)
    game, train = buffer.game, buffer.split("train")
    cloner = Cloner(game, settings)
    card = _card(buffer, settings, "clone")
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
    learner, everything = DSAC(game, settings, settings.offline_kl, cloner.clone), Sampler(train)
    model = replace(model, card=_card(buffer, settings, "offline"), networks=_networks(learner))
    journal.run(learner, model, settings.offline_epochs, lambda e: learner.run_epoch(everything, e))
    return journal.finish(model)


def finetune(start: Model, buffer: Buffer, settings: Settings, out: Path, job: Job) -> Model:
    """Also writes `out`/buffer.h5: the input buffer with every self-play game added."""
    require_same_game(start, buffer)
    if out.resolve() == start.path.resolve() or (
        buffer.path and (out / BUFFER).resolve() == buffer.path.resolve()
    ):
        raise NegoError(f"{out} holds this run's input, which is never changed. Choose another --out.")
    require_free(out, job.reuse)
    train = buffer.split("train")
    learner = DSAC(start.game, settings, settings.finetune_kl, **start.networks)
    card = _card(buffer, settings, "finetune")
    card = replace(card, simulated=card.simulated or start.card.simulated)
    journal = Journal(
        out, settings, {"buffer": card.buffer_sha256, "model": sha256(start.path / WEIGHTS)}, job
    )
    model = replace(start, card=card, networks=_networks(learner), path=out)

    self_play = SelfPlay(learner, train)
    journal.run(self_play, model, settings.finetune_epochs, self_play.run_epoch)
    save_buffer(
        replace(buffer, splits=buffer.splits | {"train": join([train, *self_play.splits()])}), out / BUFFER
    )
    return journal.finish(model)


def finetune_settings(start: Model, **chosen: Any) -> Settings:
    """Fine-tuning keeps the model's shape, and its style and rewards unless others are chosen."""
    if fixed := [
        name for name in _SHAPE if chosen.get(name, start.card.settings[name]) != start.card.settings[name]
    ]:
        raise NegoError(f"Fine-tuning cannot change a model's {' or '.join(fixed)}.")
    inherited = (*_SHAPE, "alpha", "discount", "no_deal_penalty", "pareto_bonus", "retreat_penalty")
    return Settings(**{name: start.card.settings[name] for name in inherited} | chosen)


def buffer_for(model: Model, path: Path | None) -> Buffer:
    """The buffer at `path`, or else the one that the model was trained on."""
    if path is None:
        path = Path(model.card.buffer)
        if not path.is_file() or sha256(path) != model.card.buffer_sha256:
            raise NegoError(
                f"{model.path} was trained on {path}, which is gone or has changed. Name one with --buffer."
            )
    buffer = load_buffer(path)
    require_same_game(model, buffer)
    return buffer


def require_same_game(model: Model, buffer: Buffer) -> None:
    if model.game != buffer.game:
        raise NegoError(
            f"{model.path} plays {describe_game(model.game)}, but {buffer.path} holds another game, "
            f"{describe_game(buffer.game)}. Use a model and a buffer of one game."
        )


def _card(buffer: Buffer, settings: Settings, stage: str) -> ModelCard:
    if buffer.path is None:
        raise NegoError("Save the buffer before training on it: a model records the file that it came from.")
    return ModelCard(
        stage=stage,
        finished=False,
        style="clone" if stage == "clone" else style_name(settings.alpha),
        temperature=1.0 if stage == "clone" else settings.play_temperature,
        buffer=str(buffer.path.resolve()),
        buffer_sha256=sha256(buffer.path),
        dataset=buffer.provenance.dataset,
        simulated=buffer.provenance.simulated,
        settings=asdict(settings),
    )


def _networks(learner: DSAC) -> dict[str, MoveNetwork]:
    return {"clone": learner.clone, "actor": learner.actor, "critic": learner.critic}
