"""offline_train, finetune, ppo_train, and run, which goes through every stage."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

from ..agents.model import Model, as_model
from ..agents.pool import Entrants, find_pool
from ..buffer.columns import StoredColumn
from ..buffer.contents import Buffer
from ..buffer.file import as_buffer, load_buffer
from ..core.corpus import Corpus
from ..core.game import Game
from ..core.language import Brief
from ..core.registry import choose_game
from ..core.scenarios import Scenarios
from ..errors import NegoError
from ..evaluation.estimate import estimate_from_logs
from ..files import Place, write_text
from ..learning import ranks
from ..learning.actor_critic import ActorCriticSettings
from ..learning.algorithms import finetune_settings, settings_for
from ..learning.checkpoints import Job
from ..learning.cloning import CloneSettings
from ..learning.ppo.settings import PPOSettings
from ..logs.build import write_buffer
from ..logs.context import Context
from ..logs.formats import Logs
from ..logs.mapping import Columns
from ..progress import listener
from ..reports.tables import buffer_text
from .buffers import read_corpus
from .cores import one_thread, spread_for
from .evaluating import on_panel, start_panel
from .folders import RESULTS, beside_earlier, claim, default_start, finetuned_folder, run_folder
from .inputs import BUFFER, buffer_for, find_domains, game_of_domains, given
from .results import EvaluationResult
from .samples import training_samples
from .stages import LOGS, passed_offline_stage, saved, starter_buffer, train_in_play, train_offline, train_ppo

STAGES = "clone", "offline", "finetune"


def with_epochs(chosen: dict[str, Any], epochs: int | None, *stages: str) -> dict[str, Any]:
    return chosen if epochs is None else chosen | {f"{stage}_epochs": epochs for stage in stages}


def offline_train(
    buffer: Buffer | Place,
    out: Place | None = None,
    *,
    domain: Place | None = None,
    algo: str | None = None,
    preset: str | None = None,
    style: str | None = None,
    alpha: float | None = None,
    firmness: float | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    device: str | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> Model:
    """Clone a buffer's behaviour and improve on it, into the folder `out`. Any setting may be a keyword."""
    settings |= given(algo=algo, style=style, alpha=alpha, firmness=firmness, seed=seed)
    settings |= given(preset=preset, batch_size=batch_size, learning_rate=learning_rate, device=device)
    buffer = as_buffer(buffer)
    if domains := find_domains(domain, buffer.game, buffer):
        settings["part"] = "/".join(sorted(set(domains.titles)))
    stage = "clone" if str(algo).lower() == "bc" else "offline"
    chosen = settings_for(buffer.game, **with_epochs(_fitting(buffer, settings), epochs, stage))
    name = domains.name if domains else buffer.provenance.dataset
    with ranks.joined(chosen.torch_device()), spread_for(chosen, "offline") as spread:
        job = Job(resume, overwrite, spread)
        out = out or ranks.on_chief(lambda: run_folder(name, chosen.style, job.reuse) / "offline")
        return train_offline(buffer, chosen, Path(out), job)


def finetune(
    model: Model | Place | None = None,
    out: Place | None = None,
    *,
    buffer: Buffer | Place | None = None,
    domain: Scenarios | Place | None = None,
    opponent: Entrants = None,
    replay: str | None = None,
    algo: str | None = None,
    preset: str | None = None,
    style: str | None = None,
    alpha: float | None = None,
    firmness: float | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    device: str | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    workers: int = 1,
    **settings: Any,
) -> Model:
    """Improve a model, by default the newest offline one, against the league or the given opponents."""
    settings |= given(replay=replay, algo=algo, style=style, alpha=alpha, firmness=firmness, seed=seed)
    settings |= given(preset=preset, batch_size=batch_size, learning_rate=learning_rate, device=device)
    start = as_model(model or default_start(Path(out) if resume and out else None))
    chosen = finetune_settings(start, **with_epochs(settings, epochs, "finetune"))
    cores = spread_for(chosen, "finetune", workers=workers, own_players=opponent is None)
    with ranks.joined(chosen.torch_device()), cores as spread:
        job = Job(resume, overwrite, spread)
        out = Path(out or ranks.on_chief(lambda: finetuned_folder(start.path, job.reuse)))
        listener().label(start.card.simulated)
        logs = buffer_for(start, buffer) if buffer or start.card.buffer else None
        scenarios, opponents = find_domains(domain, start.game, logs), find_pool(opponent, start.game, seed)
        logs = logs or as_buffer(starter_buffer(start, scenarios, opponents, out, chosen, job))
        which = "" if model or resume else " (the newest offline model)"
        listener().say(f"Fine-tuning {start.name}{which} with {logs.path}.")
        return train_in_play(start, logs, chosen, out, job, scenarios, opponents)


def ppo_train(
    game: Game | str | None = None,
    out: Place | None = None,
    *,
    rounds: int | None = None,
    items: int | None = None,
    max_stock: int | None = None,
    max_value: int | None = None,
    timesteps: int | None = None,
    eval_interval: int | None = None,
    selfplay_interval: int | None = None,
    goodwill: float | None = None,
    opponent: Entrants = None,
    buffer: Buffer | Place | None = None,
    domain: Place | None = None,
    tensorboard: Place | bool | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    device: str | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> Model:
    """Train PPO from scratch on a game, by default the trade game. `tensorboard` is True, or a folder."""
    settings |= given(timesteps=timesteps, eval_interval=eval_interval, selfplay_interval=selfplay_interval)
    settings |= given(goodwill=goodwill, batch_size=batch_size, learning_rate=learning_rate, device=device)
    logs, job = None if buffer is None else as_buffer(buffer), Job(resume, overwrite)
    rules = given(rounds=rounds, items=items, max_stock=max_stock, max_value=max_value)
    game = choose_game(game, logs, game_of_domains() if domain else "trade", **rules)
    chosen = settings_for(game, PPOSettings, seed=seed, **settings)
    listener().label(logs is None)
    scenarios, opponents = find_domains(domain, game, logs), find_pool(opponent, game, seed)
    out = Path(out or run_folder(logs.provenance.dataset if logs else game.name, chosen.style, job.reuse))
    board = out / "tensorboard" if tensorboard is True else Path(tensorboard) if tensorboard else None
    return train_ppo(game, chosen, out, job, logs, scenarios, opponents, board)


def run(
    out: Place | None = None,
    *,
    buffer: Buffer | Place | None = None,
    dataset: str | None = None,
    logs: Logs | Sequence[Logs] | None = None,
    columns: Columns = None,
    facts: Logs | None = None,
    side: str | None = None,
    brief: Brief | Place | None = None,
    context: Context = None,
    redact: bool = False,
    data_dir: Place | None = None,
    replay: str | None = None,
    algo: str | None = None,
    preset: str | None = None,
    style: str | None = None,
    alpha: float | None = None,
    firmness: float | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    device: str | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    workers: int = 1,
    **settings: Any,
) -> EvaluationResult:
    """Build the buffer, train offline, fine-tune and evaluate. The result's "run" is the folder.

    `logs` are given as to `build_buffer`. The result's "from_logs" then compares the agent with the logs.
    A `buffer` that is already built may take the place of `dataset` or `logs`.
    """
    settings |= given(replay=replay, algo=algo, style=style, alpha=alpha, firmness=firmness, seed=seed)
    settings |= given(preset=preset, batch_size=batch_size, learning_rate=learning_rate, device=device)
    settings_for(None, **(settings := with_epochs(settings, epochs, *STAGES)))  # fail before a download
    how = {"columns": columns, "facts": facts, "side": side, "brief": brief, "context": context}
    source: Buffer | Corpus
    if buffer is None:
        source = read_corpus(dataset, logs, data_dir, seed, **how)
        source.require_split("validation")
    else:
        source = _built(buffer, out, dataset=dataset, logs=logs, redact=redact or None, **how)
    name = source.provenance.dataset if isinstance(source, Buffer) else source.name
    chosen = settings_for(game := source.game, **settings)
    out = Path(out or run_folder(name, chosen.style, resume or overwrite))
    with ExitStack() as stack:
        cores = stack.enter_context(ExitStack())
        spread = cores.enter_context(spread_for(chosen, "offline", "finetune", workers=workers))
        stack.enter_context(claim(out, resume or overwrite))
        work = stack.enter_context(beside_earlier(out, resume))
        if isinstance(source, Buffer):
            buffer = saved(source, work)
            shown = source.path or out / LOGS
        else:
            write_buffer(source, work / BUFFER, resume, overwrite, redact)
            del source  # the buffer is read back too, so that large logs leave the memory
            buffer, shown = load_buffer(work / BUFFER), out / BUFFER
        listener().say(buffer_text(buffer.summary() | {"path": shown}) + "\n")
        job, chosen = Job(resume, overwrite, spread), settings_for(buffer.game, **_fitting(buffer, settings))
        if samples := training_samples(buffer, chosen):
            listener().say("\n".join(["The buffer is large, so training samples it.", *samples, ""]))
        panel = start_panel(cast(Path, buffer.path), seed, spread)
        models = {
            "offline": passed_offline_stage(work) or train_offline(buffer, chosen, work / "offline", job)
        }
        chosen = chosen.resumed(models["offline"].card.settings)
        if isinstance(chosen, CloneSettings):
            if not isinstance(tuning := chosen, ActorCriticSettings):  # a clone goes on with DSAC
                tuning = settings_for(game, **settings | {"algo": "dsac", "observer": chosen.observer})
            tuned = train_in_play(models["offline"], buffer, tuning, work / "finetuned", job)
            models = {"finetuned": tuned, **models}
        else:
            listener().say(f"{chosen.algo} learns offline alone, so nothing is fine-tuned.")
        result = on_panel(models, buffer.game, buffer, seed=seed, started=next(panel), spread=spread)
        result |= {"run": str(out), "style": chosen.style, "simulated": buffer.provenance.simulated}
        result |= {"samples": samples} if samples else {}
        if buffer.provenance.source == "logs" and buffer.game.spec.haggling:
            cores.close()  # the estimate needs no workers, but may need their memory
            stack.enter_context(one_thread())
            result["from_logs"] = estimate_from_logs(next(iter(models.values())), buffer, seed=seed)
        write_text(work / RESULTS, json.dumps(result, indent=1))
        return cast(EvaluationResult, result)


def _built(buffer: Buffer | Place, out: Place | None, **building: Any) -> Buffer:
    """Load the buffer given to a run, and refuse any of the options for `building` one."""
    if flags := list(given(**building)):
        raise NegoError(f"--{flags[0]} is for building a buffer, and --buffer names one that is built.")
    (buffer := as_buffer(buffer)).split("validation")
    if out and buffer.path and buffer.path.resolve() == Path(out, "finetuned", BUFFER).resolve():
        raise NegoError(f"{out} holds this run's input, which is never changed. Choose another --out.")
    return buffer


def _fitting(buffer: Buffer, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, by default with a large buffer's own observer. Another's would have to fit in memory."""
    is_large = isinstance(buffer.split("train").transitions["observations"], StoredColumn)
    return {"observer": buffer.observer.id(), **settings} if is_large else settings
