"""A made-up corpus, for trying the pipeline without data. It says nothing about people."""

from pathlib import Path

import numpy as np

from ...core.corpus import NO_AGREEMENT, Corpus, Dialogue
from ...core.game import Array
from ...core.turn import Move, Turn
from ...logs.datasets import CorpusUnavailable, named_folder
from .dealornodeal import DEALORNODEAL, GAME
from .game import DivisionContext


def read_simulated(data_dir: Path | None, seed: int) -> Corpus:
    return simulate_corpus(seed=seed)


def read_any(data_dir: Path | None, seed: int) -> Corpus:
    """Read DealOrNoDeal from the named folder, else download it, else simulate a corpus and say so."""
    failures = []
    for folder in dict.fromkeys([named_folder(data_dir), None]):
        try:
            return DEALORNODEAL.read_from(folder)
        except CorpusUnavailable as error:
            failures.append(str(error))
    corpus = simulate_corpus(seed=seed)
    corpus.notes += ["The real corpus could not be had, so this run uses the simulated one.", *failures]
    return corpus


def simulate_corpus(dialogues: int = 2000, seed: int = 0) -> Corpus:
    rng = np.random.default_rng(seed)
    scenarios = GAME.draw_scenarios(dialogues, rng)
    # Held out by scenario, whichever side moves first.
    seatless = np.hstack([scenarios[:, 0], scenarios[:, 1:].sum(axis=1)])
    _, table = np.unique(seatless, axis=0, return_inverse=True)
    corpus = Corpus("simulated", "simulated", "made up by nego-offline", "MIT", GAME)
    for split, rows in (("train", table % 10 != 0), ("validation", table % 10 == 0)):
        corpus.splits[split] = [_haggle(scenarios[n], f"simulated:{n}", rng) for n in np.flatnonzero(rows)]
    return corpus


def _haggle(scenario: Array, origin: str, rng: np.random.Generator) -> Dialogue:
    """Simulate a dialogue in which both sides lower their demands until one is content or gives up."""
    speaker, counts = GAME.spec.language.speaker({}, {}), scenario[0]
    splits = GAME.splits[GAME.possible_offers(scenario[None])[0]]
    values = scenario[1:] / (scenario[1:] @ counts)[:, None]
    demands, paces = rng.uniform(0.7, 1, 2), rng.uniform(0.02, 0.15, 2)
    patience = rng.integers(4, 14)
    context = DivisionContext(GAME.by_item(counts))
    messages: list[tuple[int, str]] = []
    deal = None
    while not context.last or context.last.act not in ("accept", "quit"):
        seat = len(messages) % 2
        offered, offer = context.acceptable(seat), None
        if offered and values[seat] @ list(offered.values()) >= demands[seat] - 0.1:
            act, deal = "accept", context.mirror(offered) if seat else offered
        elif len(messages) >= patience:
            act = "quit"
        elif rng.random() < 0.1:
            act = "reject" if offered else "talk"
        else:
            size = splits.sum(axis=1) + rng.gumbel(size=len(splits))
            miss = np.abs(splits @ values[seat] - demands[seat]) + 0.03 * size
            act, offer = "propose", GAME.by_item(splits[miss.argmin()])
        move = Move(act, offer)
        turn = Turn(seat, speaker(seat, move, context, rng), act, context.intent_of_move(seat, move), offer)
        context = context.after(turn)
        messages.append((seat, turn.text))
        demands[seat] -= paces[seat]
    return Dialogue(origin, scenario, tuple(messages), deal, "deal" if deal else NO_AGREEMENT)
