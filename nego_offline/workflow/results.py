"""What the public functions return: the dictionaries that the commands print with --json."""

from typing import Any, NotRequired, TypedDict

from ..evaluation.metrics import Interval

Figures = dict[str, Interval]  # by metric, such as "points_per_game" and "agreement"
Forfeits = dict[str, dict[str, int]]  # by external player, then cause


class Played(TypedDict):
    """The result fields that describe the scenarios on which the games were played."""

    game: str
    dataset: str
    scenarios: int
    sampled_from: NotRequired[int]  # the total number of scenarios, if these are a sample
    rounds: int
    intervals_over: str | None  # None with one scenario, which gives no interval
    simulated: bool
    package_version: str


class EvaluationResult(Played, total=False):
    """The result of `evaluate` and `run`. A check, such as `exploit`, gives its own key and no figures."""

    model: str
    split: str
    games_per_opponent: int
    opponents: list[str]
    overall: dict[str, Figures]  # by player
    by_opponent: dict[str, dict[str, Figures]]  # by opponent, then by player
    lead: dict[str, Figures]  # the first player's paired lead, by opponent, then by the player that it leads
    pressure: dict[str, dict[str, Any]]  # by player, where no opponents were named and the game has bullies
    two_limits: dict[str, Figures]  # by player, as for `pressure`, in a sale
    people_model: dict[str, Any]  # each player's figures against the model of people, and its fit to logs
    best_baseline: dict[str, Any]  # its `name`, and the first player's `lead` over it
    firmness: float
    logged: dict[str, Any]
    forfeits: Forfeits
    exploit: dict[str, Any]
    calibration: dict[str, Any]
    offline: dict[str, Any]
    from_logs: dict[str, Any]  # by role: the logged side beside an estimate for the agent
    samples: list[str]  # sentences that say which parts of a large buffer training used
    run: str
    style: str


class TournamentResult(Played):
    """The result of `tournament`. The matrices are by player, then opponent."""

    games_per_pair: int
    ranking: list[dict[str, Any]]
    payoffs: dict[str, Figures]
    leads: dict[str, Figures]
    forfeits: Forfeits


class StudyResult(Played):
    """The result of `sweep`, with `rows`, or of `ablate`, with `variants`."""

    out: str
    seeds: list[int]
    opponents: list[str]
    baselines: dict[str, dict[str, Any]]
    rows: NotRequired[list[dict[str, Any]]]  # one for each algorithm, style, fraction and stage
    styles: NotRequired[dict[str, dict[str, Any]]]  # by style: the rows of fine-tuned DSAC on all dialogues
    groups: NotRequired[dict[str, list[str]]]  # opponents' names, by group
    observer: NotRequired[str]
    plot: NotRequired[str]
    variants: NotRequired[dict[str, dict[str, Any]]]


class DemoResult(TypedDict):
    """The result of `demo`. `players` and `gains` are in seat order."""

    model: str
    opponent: str
    game: str
    players: list[dict[str, Any]]
    moves: list[dict[str, Any]]
    done: bool
    agreed: bool
    gains: list[float]
    simulated: bool


class ReportResult(TypedDict):
    """The result of `report`."""

    path: str
    bytes: int
    notes: list[str]
    simulated: bool


class ExportResult(TypedDict):
    """The result of `export`. For a store, `game` and `dialogues` replace `split`, `episodes`, `actions`."""

    path: str
    format: str
    split: str
    episodes: int
    actions: int
    game: NotRequired[str]
    dialogues: NotRequired[int]
    simulated: bool
