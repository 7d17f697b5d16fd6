"""The training stages, from settings to a model's folder: offline learning, fine-tuning in play, and PPO."""

import hashlib
import io
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.model import CONFIG, Model, ModelCard, load_agent
from ..agents.pool import MIX, PlayerPool
from ..agents.stored import Networks
from ..arena.collect import log_games
from ..buffer.contents import Buffer
from ..buffer.file import load_buffer, require_replaceable, save_buffer, save_grown
from ..buffer.split import Split, thinned
from ..core.game import Game
from ..core.observer import Observer
from ..core.scenarios import Scenarios
from ..core.styles import style_name
from ..errors import MissingExtra, NegoError
from ..evaluation.evaluation_set import EvaluationSet
from ..files import sha256
from ..language.reader import stored_weights
from ..learning import ranks
from ..learning.actor_critic import ActorCriticSettings
from ..learning.algorithms import ALGORITHMS
from ..learning.checkpoints import CHECKPOINT, Checkpointer, Job
from ..learning.cloning import Cloner, CloneSettings
from ..learning.planning import Planning
from ..learning.ppo.settings import PPOSettings
from ..learning.selfplay import SelfPlay
from ..learning.settings import OfflineSettings, Settings
from ..logs.redaction import without_names
from ..partners.decisions import Decisions
from ..partners.model import PartnerModel
from ..progress import listener
from ..release import package_version
from .folders import claim
from .inputs import BUFFER, part_of

STARTER, LOGS = "starter.h5", "logs.h5"
STARTER_GAMES = 400
SCENARIOS_KEPT, MESSAGES_MINED = 100, 200_000
CURVE_SCENARIOS = 64


def train_offline(buffer: Buffer, settings: OfflineSettings, out: Path, job: Job) -> Model:
    """Train offline: behaviour cloning first (except for d3rlpy's algorithms), then the algorithm itself."""
    with claim(out, job.reuse):
        checkpointer = Checkpointer(out, settings, job)
        settings = checkpointer.settings
        buffer, algorithm = _ready(buffer, settings, out), ALGORITHMS[settings.algo]
        logs = part_of(buffer, settings.part).split("train")
        model = new_model(buffer.observer, buffer, settings, out)
        checkpointer.start({"buffer": model.card.buffer_sha256})

        def run(learner: Any) -> Model:
            trained, sampler = _at_stage(model, learner.stage, learner.saved_networks), learner.sampler(logs)
            checkpointer.run(learner, trained, learner.epochs, partial(learner.run_epoch, sampler))
            return trained

        start = {}
        if isinstance(settings, CloneSettings):
            start = (cloner := Cloner(buffer.observer, settings)).saved_networks
            if algorithm is Cloner:
                return checkpointer.finish(run(cloner))
            if checkpointer.stage != "offline":
                run(cloner)
        learner = algorithm(buffer.observer, settings, start, offline=True)
        if not (getattr(settings, "planning", 0) and (partner := fit_partner(buffer, logs, settings))):
            return checkpointer.finish(run(learner))
        planning = Planning(learner, logs, spread=job.spread, partner=partner)
        model = _at_stage(replace(model, partner=partner), "offline", learner.saved_networks)
        checkpointer.run(planning, model, learner.epochs, planning.run_epoch)
        return checkpointer.finish(model)


def train_in_play(
    start: Model,
    buffer: Buffer,
    settings: ActorCriticSettings,
    out: Path,
    job: Job,
    scenarios: Scenarios | None = None,
    opponents: PlayerPool | None = None,
) -> Model:
    """Fine-tune on the buffer's scenarios and against the league, unless others are given.

    It also writes `out`/buffer.h5: the input buffer with every game added.
    """
    if out.resolve() == start.path.resolve() or (
        buffer.path and (out / BUFFER).resolve() == buffer.path.resolve()
    ):
        raise NegoError(f"{out} holds this run's input, which is never changed. Choose another --out.")
    require_replaceable(out / BUFFER, job.overwrite)
    with claim(out, job.reuse):
        # A clone's architecture may differ from DSAC's default.
        shape = asdict(start.architecture) | {"observer": start.observer.id()}
        checkpointer = Checkpointer(out, settings.model_copy(update=shape), job)
        settings = checkpointer.settings
        buffer = _ready(buffer, settings, out)
        learner = ALGORITHMS[settings.algo](buffer.observer, settings, start.starting_networks, offline=False)
        card = model_card(buffer, settings)
        card = replace(card, simulated=card.simulated or start.card.simulated)
        model = replace(start, game=buffer.game, card=card, path=out)
        tables = np.array([kept["scenario"] for kept in start.scenarios])
        if len(tables) and not (start.game.is_like(buffer.game) and buffer.game.holds(tables)):
            # The starting model's scenarios have other items or terms.
            model = replace(model, scenarios=new_model(buffer.observer, buffer, settings, out).scenarios)
        model = _at_stage(model, "finetune", learner.saved_networks)
        inputs = {"buffer": card.buffer_sha256, "model": start.weights_sha256}
        checkpointer.start(inputs | _play_inputs(scenarios, opponents))
        logs = part_of(buffer, settings.part).split("train")
        same_logs = (start.card.buffer_sha256, start.game) == (card.buffer_sha256, buffer.game)
        partner = start.partner if same_logs else None
        if settings.people_share and not (opponents or partner):
            partner = fit_partner(buffer, logs, settings)
        model = replace(model, partner=partner)
        self_play = SelfPlay(learner, logs, scenarios, opponents, job.spread, partner)
        checkpointer.run(self_play, model, settings.finetune_epochs, self_play.run_epoch, settings.stages)
        ranks.on_chief(lambda: save_grown(buffer, self_play.splits, out / BUFFER))
        training = {"started_from": start.name, "new_buffer": str(out / BUFFER), **_forfeits(opponents)}
        return replace(checkpointer.finish(model), training=training)


def fit_partner(buffer: Buffer, logs: Split, settings: Settings) -> PartnerModel | None:
    """The model of the logged partners, in a game of alternating offers."""
    if not buffer.game.spec.haggling:
        return None
    return PartnerModel.fit(Decisions.of(buffer.game, logs), settings.rng("partner model"))


def train_ppo(
    game: Game,
    settings: PPOSettings,
    out: Path,
    job: Job,
    buffer: Buffer | None = None,
    scenarios: Scenarios | None = None,
    opponents: PlayerPool | None = None,
    board: Path | None = None,
) -> Model:
    """Train PPO from scratch. A `buffer` supplies only training scenarios and wordings, not moves."""
    try:
        with redirect_stderr(io.StringIO()):  # sb3 imports d3rlpy's old Gym, which prints a notice
            from ..learning.ppo.learner import PPO
    except ModuleNotFoundError as error:
        raise MissingExtra("PPO", "ppo") from error
    with claim(out, job.reuse), _tensorboard(board) as log:
        checkpointer = Checkpointer(out, settings, job)
        settings = checkpointer.settings
        observer, buffer = game.spec.observer(game, settings.observer), buffer and saved(buffer, out)
        model = new_model(observer, buffer, settings, out)
        inputs = {"game": str(game), "buffer": model.card.buffer_sha256, **_play_inputs(scenarios, opponents)}
        checkpointer.start(inputs)
        scenarios = scenarios or (buffer.scenarios("train") if buffer else None)
        learner = PPO(observer, settings, scenarios.tables if scenarios else None, opponents)
        model = _at_stage(model, "ppo", {"actor": learner.actor})
        epochs = math.ceil(settings.timesteps / learner.epoch_steps)
        if not (out / CONFIG).exists():  # so that even the first epoch can be interrupted
            model.save()

        def run_epoch(epoch: int) -> dict[str, float]:
            figures = learner.run_epoch(epoch)
            if learner.completes(settings.eval_interval, epoch) or epoch == epochs - 1:
                figures |= _curve_points(model, figures["timesteps"])
            for name, figure in figures.items():
                log(name, figure, figures["timesteps"])
            return figures

        checkpointer.run(learner, model, epochs, run_epoch)
        return replace(checkpointer.finish(model), training=_forfeits(opponents))


def _curve_points(model: Model, steps: float) -> dict[str, float]:
    """Points a game against each baseline and itself, on scenarios that are the same for every run."""
    game = model.game
    scenarios = Scenarios.generated(game, CURVE_SCENARIOS, np.random.default_rng([*b"learning curve"]))
    test_set, opponents = EvaluationSet.of(game, scenarios), {**game.spec.scripts.baselines, "itself": model}
    games = {name: test_set.play(model, opponent, name) for name, opponent in opponents.items()}
    points = {name: float(results.payoff.mean()) * game.points for name, results in games.items()}
    scores = ", ".join(f"{earned:.1f} against {name}" for name, earned in points.items())
    listener().note(f"{steps:>9,} steps, points a game: {scores}")
    return {f"against_{name}": earned for name, earned in points.items()}


@contextmanager
def _tensorboard(folder: Path | None) -> Iterator[Callable[..., None]]:
    if folder is None:
        yield lambda *_: None
        return
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError as error:
        raise MissingExtra("TensorBoard", "tensorboard") from error
    with SummaryWriter(folder) as writer:
        yield writer.add_scalar


def starter_buffer(
    start: Model,
    scenarios: Scenarios | None,
    opponents: PlayerPool | None,
    out: Path,
    settings: Settings,
    job: Job,
) -> Buffer:
    """Log some of the model's own games, as a buffer for fine-tuning a model that has no logs."""

    def play() -> None:
        theirs = opponents or PlayerPool.of(MIX, start.game, settings.rng("starter"))
        ours = PlayerPool([(start.name, [start])])
        games = log_games(start.game, scenarios, ours, theirs, STARTER_GAMES, settings.seed)
        save_buffer(games, out / STARTER)

    with claim(out, job.reuse):
        ranks.on_chief(lambda: None if job.resume and (out / STARTER).exists() else play())
        return load_buffer(out / STARTER)


def finished_model(folder: Path, buffer: Buffer, settings: Settings) -> Model | None:
    """The folder's model, if it was trained to the end on this buffer with these settings."""
    if not (folder / CONFIG).exists():
        return None
    card, wanted = (model := load_agent(folder)).card, settings.model_dump()
    same = all(card.settings.get(name, value) == value for name, value in wanted.items())
    same_buffer = buffer.path and card.buffer_sha256 == sha256(buffer.path)
    return model if card.finished and same and same_buffer else None


def passed_offline_stage(run: Path) -> Model | None:
    """A run's offline model, once its fine-tuning has begun. More epochs go to fine-tuning alone."""
    return load_agent(run / "offline") if (run / "finetuned" / CHECKPOINT).exists() else None


def new_model(observer: Observer, buffer: Buffer | None, settings: Settings, out: Path) -> Model:
    """A model without networks. In a spoken game it has people's wordings, and scenarios to chat on."""
    game, templates, scenarios = observer.game, {}, []
    if (language := game.spec.language) and buffer:
        train = buffer.split("train")
        messages = {name: thinned(column, MESSAGES_MINED) for name, column in train.messages.items()}
        templates = language.mine_templates(game, messages, train.dialogues["scenario"][messages["dialogue"]])
        templates = without_names(templates)
        dialogues = buffer.splits.get("validation", train).dialogues
        tables, titles = (thinned(dialogues[name], SCENARIOS_KEPT) for name in ("scenario", "title"))
        scenarios = list(zip(tables, titles, strict=True))
    elif language:
        scenarios = [(table, "") for table in game.draw_scenarios(SCENARIOS_KEPT, np.random.default_rng(0))]
    kept = [{"scenario": table.tolist(), "title": title} for table, title in scenarios]
    card = model_card(buffer, settings)
    reader = language and stored_weights((buffer and buffer.reader) or language.reader)
    return Model(game, type(observer), card, settings.architecture, {}, templates, kept, out, {}, reader)


def model_card(buffer: Buffer | None, settings: Settings) -> ModelCard:
    path = buffer.path if buffer else None
    return ModelCard(
        stage="",
        finished=False,
        style=style_name(settings.alpha) if isinstance(settings, ActorCriticSettings) else settings.algo,
        temperature=settings.play_temperature,
        buffer=str(path.resolve()) if path else "",
        buffer_sha256=sha256(path) if path else "",
        dataset=buffer.provenance.dataset if buffer else Scenarios.GENERATED,
        simulated=buffer.provenance.simulated if buffer else True,
        settings=settings.flat(),
        package_version=package_version(),
    )


def _at_stage(model: Model, stage: str, networks: Networks) -> Model:
    model = replace(model, networks=networks, card=replace(model.card, stage=stage))
    return (model.as_clone() if stage == "clone" else model).with_mandate(model.usual_firmness)


def saved(buffer: Buffer, out: Path) -> Buffer:
    """Return the buffer with a file path for the model to record. An unsaved one is written to `out`."""
    if buffer.path is None:
        ranks.on_chief(lambda: save_grown(buffer, [], out / LOGS))
    return replace(buffer, path=buffer.path or out / LOGS)


def _ready(buffer: Buffer, settings: Settings, out: Path) -> Buffer:
    return saved(buffer, out).observed_by(settings.observer)


def _forfeits(opponents: PlayerPool | None) -> dict[str, Any]:
    return {"forfeits": opponents.forfeits if opponents else {}}


def _play_inputs(scenarios: Scenarios | None, opponents: PlayerPool | None) -> dict[str, str]:
    """Identify the opponents and scenarios, which a resumed run must keep."""
    inputs = {"opponent": opponents.title} if opponents else {}
    if scenarios:
        inputs["domain"] = f"{scenarios.name} {hashlib.sha256(scenarios.tables.tobytes()).hexdigest()[:12]}"
    return inputs
