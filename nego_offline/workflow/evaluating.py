"""evaluate, assess and report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

from ..agents.adapters import as_player
from ..agents.llm_player import LLM, TIMEOUT, LLMPlayer
from ..agents.model import STAGE_FOLDERS, Model, as_model, is_model, load_agent
from ..agents.pool import Entrant, Entrants, find_player, find_pool, named_entrants
from ..buffer.contents import Buffer
from ..buffer.file import as_buffer, load_buffer
from ..core.game import Game
from ..core.player import Players, name_of
from ..core.registry import choose_game, require_option
from ..core.rule_filter import RuleFilter
from ..core.scenarios import Scenarios
from ..errors import NegoError
from ..evaluation.assessment import Assessment, name_models
from ..evaluation.best_response import measure_exploits
from ..evaluation.calibration import calibrate
from ..evaluation.estimate import estimate_from_logs
from ..evaluation.evaluation import Matches, evaluation_for
from ..evaluation.evaluation_set import EvaluationSet
from ..evaluation.fqe import evaluate_offline
from ..evaluation.panel import CLONE, PEOPLE, find_opponents, panel_clone, with_baselines
from ..evaluation.yardstick import BEST_SCRIPT, Yardstick, has_yardstick, repeated
from ..files import Place, write_text
from ..language.llm import LanguageModel, as_language_model
from ..progress import Track, listener, listening
from ..workers import Spread, in_process
from .inputs import (
    BUFFER,
    buffer_for,
    find_domains,
    given,
    model_in,
    own_part,
    part_of,
)
from .results import EvaluationResult, ReportResult

Started = tuple[Players, Yardstick | None, Matches]  # the fitted opponents, and the baselines' games


def evaluate(
    model: Entrant,
    *,
    opponent: Entrants = None,
    buffer: Buffer | Place | None = None,
    game: Game | str | None = None,
    domain: Place | None = None,
    rounds: int | None = None,
    scenarios: int | None = None,
    split: str = "validation",
    exploit: bool = False,
    calibration: bool = False,
    offline: bool = False,
    epochs: int | None = None,
    floor: float | None = None,
    firmness: float | None = None,
    style: str | None = None,
    alpha: float | None = None,
    llm: LanguageModel | str | None = None,
    llm_model: str | None = None,
    seed: int = 0,
) -> EvaluationResult:
    """Evaluate a player and the baselines against a model of people, the panel and the bullies.

    `opponent` names other opponents, where "llm" is the language model at the address `llm`. A player that is
    not a model needs a `buffer` or a `game`. `exploit`, `calibration` and `offline` run that check instead.
    """
    prompted = LLMPlayer(llm) if (llm := as_language_model(llm, llm_model, timeout=TIMEOUT)) else None
    opponent = _with_llm(opponent, prompted)
    if named_entrants(opponent) and (exploit or offline) and not calibration:
        raise NegoError("--exploit and --offline have opponents of their own. Leave --opponent out.")
    if epochs and not (exploit or offline):
        raise NegoError("--epochs is for --exploit and --offline, which train.")
    if not (own := model_in(model, buffer or game)) and (calibration or offline):
        raise NegoError(f"--calibration and --offline need one of our models, and {name_of(model)} is none.")
    logs = None if buffer is None else buffer_for(own, buffer) if own else as_buffer(buffer)
    if own and logs and not own.game.is_like(logs.game):  # the buffer has other items
        own = replace(own, game=logs.game)
    game = _with_options(
        choose_game(game, own or logs), **given(rounds=rounds, scenarios=scenarios, floor=floor)
    )
    player: Any = own or find_player(model, game)
    if mandate := given(firmness=firmness, style=style, alpha=alpha):
        if not own:
            raise NegoError(f"--{next(iter(mandate))} needs one of our models, and {name_of(model)} is none.")
        player = own = own.with_mandate(**mandate)
    if floor is not None:
        player = own.with_floor(floor) if own else RuleFilter(player, floor / game.points, conduct=False)

    part, in_folder = logs, domain and Path(domain).exists()
    if (
        own
        and own.card.buffer
        and not logs
        and (offline or (evaluation_for(game).uses_logs and not in_folder))
    ):
        logs = buffer_for(own)
        part = None if domain else own_part(own, logs, split)
    if domains := find_domains(domain, game, logs):
        part = None
    simulated = own.card.simulated if own else not (logs or domains)
    listener().label(simulated := simulated or bool(logs and logs.provenance.simulated))
    unfinished = ", whose training did not finish" if own and not own.card.finished else ""
    held = f", with a floor of {floor:g}" if floor else ""
    held += f", with a firmness of {own.card.firmness:g}" if own and own.card.firmness else ""
    listener().note(f"Evaluating {name_of(own or model)}{unfinished}{held}.")

    result = given(model=name_of(own or model), floor=floor or None, simulated=simulated)
    result |= {"firmness": own.card.firmness, "style": own.card.style} if own else {}
    if not (exploit or calibration or offline):
        result |= on_panel({"agent": player}, game, part, domains, opponent, split, seed, scenarios)
        if prompted and prompted.without_move:
            unread = f"{prompted.without_move:,} of the language model's {prompted.messages:,} messages"
            listener().note(f"{unread} made no move that could be read, and counted as talk.")
        return cast(EvaluationResult, result)
    if part:
        test_set = replace(EvaluationSet.held_out(part, split, seed, scenarios), game=game)
    else:
        test_set = EvaluationSet.of(game, domains, seed, scenarios)
    if exploit and game.has_one_role:
        raise NegoError("--exploit starts from a copy of the model, so it needs one that plays both roles.")
    if calibration:  # calibration and offline come first, since they may raise an error
        result["calibration"] = calibrate(player, test_set, find_pool(opponent, game, seed))
    if offline:
        chosen = given(seed=seed, offline_epochs=epochs)
        result["offline"] = _estimate_from_logs(player, logs, domains, split, game, **chosen)
        if logs and logs.provenance.source == "logs" and game.spec.haggling:
            result["from_logs"] = estimate_from_logs(player, logs, split, seed)
    if exploit:
        training = part.scenarios("train") if part else domains
        result["exploit"] = measure_exploits(player, test_set, training, **given(finetune_epochs=epochs))
    return cast(EvaluationResult, test_set.describe() | result)


def _with_llm(opponents: Entrants, prompted: LLMPlayer | None) -> Entrants:
    entrants = dict(named_entrants(opponents))
    if (LLM in entrants.values()) != bool(prompted):
        raise NegoError(f"--opponent {LLM} and --llm URL go together.")
    return (
        {name: prompted if each == LLM else each for name, each in entrants.items()}
        if prompted
        else opponents
    )


def _with_options(game: Game, **options: Any) -> Game:
    """The game with the given rounds. Options that it does not take are refused."""
    for flag in options:
        require_option(flag, game)
    if "rounds" in options:
        return replace(game, deadline=game.of_rounds(options["rounds"]).deadline)
    return game


def on_panel(
    players: Players,
    game: Game,
    buffer: Buffer | None,
    domains: Scenarios | None = None,
    opponents: Entrants = None,
    split: str = "validation",
    seed: int = 0,
    count: int | None = None,
    started: Started | None = None,
    spread: Spread = in_process,
) -> dict[str, Any]:
    """Evaluate some players and the baselines, on a buffer's split, on domains or on fresh scenarios.

    `started` is what `start_panel` gave for this buffer and seed.
    """
    ready, yardstick, played = started or ({}, None, {})
    test_set = _panel_set(game, buffer.scenarios(split) if buffer else domains, seed, count)
    evaluation = evaluation_for(game)(test_set, buffer, split, spread, played)
    named, players, people = dict(named_entrants(opponents)), with_baselines(players, game), {}
    asked = any(isinstance(each, str) and each.lower() == PEOPLE for each in named.values())
    if buffer and (asked or (not named and has_yardstick(buffer, split))):
        yardstick = yardstick or Yardstick.fit(buffer, split, seed)
        rivals, often = {**players, BEST_SCRIPT: yardstick.script}, repeated(evaluation)
        ready = {**ready, PEOPLE: yardstick.people}
        games = often.play_all(rivals, {PEOPLE: yardstick.people})
        people = {"people_model": yardstick.report(rivals, games, often)}
        if asked and len(named) == 1:
            opponents = PEOPLE
            players, evaluation = rivals, replace(often, played=games)
    figures = people | evaluation.report(players, find_opponents(opponents, game, buffer, ready, split))
    return figures if named else figures | evaluation.stress(players)


def start_panel(file: Path, seed: int, spread: Spread) -> Iterator[Started]:
    """Fit opponents and play the scripts' games on a spare core. Call `next` to wait for the result."""

    def prepare(file: Path) -> Started:
        game, ready = (buffer := load_buffer(file)).game, {CLONE: panel_clone(buffer)}
        evaluation = evaluation_for(game)(_panel_set(game, buffer.scenarios("validation"), seed))
        opponents = {**find_opponents(None, game, buffer, ready), **game.spec.scripts.pressure}
        yardstick = Yardstick.fit(buffer, seed=seed) if has_yardstick(buffer) else None
        return ready, yardstick, evaluation.play_all(game.spec.scripts.baselines, opponents)

    return spread(prepare, [file.resolve()])


def _panel_set(game: Game, scenarios: Scenarios | None, seed: int, count: int | None = None) -> EvaluationSet:
    test_set = EvaluationSet.of(game, scenarios, seed, count)
    return test_set if game.spec.read_domains else replace(test_set, repeats=1)


def _estimate_from_logs(
    model: Model, logs: Buffer | None, domains: Scenarios | None, split: str, game: Game, **chosen: Any
) -> dict[str, Any]:
    if logs is None:
        raise NegoError(f"--offline needs logs, and {model.name} has none. Name them with --buffer.")
    if game.rounds != logs.game.rounds:
        listener().note(f"--offline reads the logs as they were played, in {logs.game.rounds} rounds.")
    own_domains = model.card.settings.get("part", "")
    part = logs.part(domains.titles.tolist()) if domains else part_of(logs, own_domains)
    if split in logs.splits and split not in part.splits:
        raise NegoError(f"{logs.path} has no {split} games on {part.scenarios('train').name}. Collect more.")
    return evaluate_offline(model, part, split, **chosen)


def assess(*models: Model | Place, seed: int = 0, buffer: Buffer | Place | None = None) -> Assessment:
    """Prepare models for `show`, on the held-out scenarios of `buffer` or of the first model's buffer."""
    if not models:
        raise NegoError("Name at least one model to assess.")
    loaded, logs = list(map(as_model, models)), None if buffer is None else as_buffer(buffer)
    first, notes = loaded[0], []
    for model in loaded:
        as_player(model, logs.game if logs else first.game)
        if not model.card.finished:
            notes.append(f"The training of {model.name} was cut short. This is its last saved epoch.")
    if not logs and first.card.buffer:
        try:
            logs = own_part(first, buffer_for(first), "validation")
        except NegoError as error:
            notes.append(str(error))
    if logs and "validation" in logs.splits:
        return Assessment(name_models(loaded), logs, EvaluationSet.held_out(logs, seed=seed), notes)
    notes.append("There are no held-out scenarios to play on, so these are generated ones.")
    return Assessment(name_models(loaded), logs, EvaluationSet.of(first.game, None, seed), notes)


def report(
    sources: Buffer | Model | Place | Sequence[Model | Place],
    out: Place = "report.html",
    *,
    buffer: Buffer | Place | None = None,
    turn: int = 1,
    seed: int = 0,
    track: Track | None = None,
) -> ReportResult:
    """Write one HTML file about a buffer, or about models and runs."""
    from ..reports.page import buffer_page, model_page, require_html  # matplotlib takes a second to import

    require_html(out := Path(out))
    listed = [sources] if isinstance(sources, Buffer | Model | str | PathLike) else sources
    found = [thing for source in listed for thing in _contents(source)]
    models = [thing for thing in found if isinstance(thing, Model)]
    if len(found) == 1 and isinstance(only := found[0], Buffer):
        in_run = isinstance(listed[0], str | PathLike) and Path(listed[0]).is_dir()
        notes = ["This run was cut short before it saved a model. Here is its buffer."] if in_run else []
        page, simulated = buffer_page(only, notes), only.provenance.simulated
    elif models and len(models) == len(found):
        with listening(track=track):
            assessment = assess(*models, seed=seed, buffer=buffer)
            page, simulated, notes = model_page(assessment, turn), assessment.simulated, assessment.notes
    else:
        raise NegoError("A report is of one buffer, or of models and runs that have saved a model.")
    write_text(out, page)
    return ReportResult(path=str(out), bytes=out.stat().st_size, notes=notes, simulated=simulated)


def _contents(source: Buffer | Model | Place) -> Sequence[Buffer | Model]:
    """Load a source's buffer or models. A run gives its models, or its buffer if it has no model."""
    if isinstance(source, Buffer | Model):
        return [source]
    path = Path(source)
    if stages_done := [path / stage for stage in STAGE_FOLDERS if is_model(path / stage)]:
        return [load_agent(folder) for folder in stages_done]
    if is_model(source):
        return [load_agent(source)]
    if not (path.is_file() or (path / BUFFER).is_file()):
        raise NegoError(f"There is no buffer, model or run at {path}.")
    return [load_buffer(path if path.is_file() else path / BUFFER)]
