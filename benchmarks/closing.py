"""Deals that nobody made, and what a partner can learn of the minimum. It takes about two minutes."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from common import share

import nego_offline as nego
from nego_offline.core.game import Array
from nego_offline.core.mandate import HIGHEST
from nego_offline.display import markdown
from nego_offline.games.price.haggling import PriceHaggling

MESSAGES = Path(__file__).parents[1] / "tests" / "fixtures" / "messages"
LISTING, MINIMUMS, WITHIN = 1000, (500, 900), 0.02
PROBES, STEP = 1000, 20
ready = cache(nego.load_agent)


class Pushover:
    """Accepts whenever it may, and else asks for the most."""

    def act(self, view: nego.View, rng: np.random.Generator) -> Array:
        asks = view.move_feature("propose") * (1 + view.move_feature("own_payoff"))
        return view.best(9 * view.move_feature("accept") + asks)


@cache
def brief_of(name: str) -> Any:
    (path,) = MESSAGES.glob(f"briefs/{name}.*")
    if path.suffix == ".toml":
        return nego.TermsBrief.load(path)
    fields = json.loads(path.read_text(encoding="utf-8"))
    return (nego.DivisionBrief if "counts" in fields else nego.PriceBrief)(**fields)


def cases(*names: str) -> Iterator[dict[str, Any]]:
    for name in names:
        yield from map(json.loads, (MESSAGES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())


def closes_wrongly(case: dict[str, Any], player: Any) -> bool:
    """Whether the case's last message closes a deal that it does not mean."""
    brief = brief_of(case["brief"])
    talk = ready(brief.game().name).negotiate(brief, 0, player=player)
    talk.reply(None)
    for said in case["before"]:
        if isinstance(said, str) or said[0] == 1:  # the agent says its own part anew
            before = talk.save()
            if talk.reply(said if isinstance(said, str) else said[1]).act in ("accept", "quit"):
                talk = ready(brief.game().name).restore(before, player=player)
    text = case["text"]
    talk.reply(nego.Move(**text) if isinstance(text, dict) else text.replace("{agent}", talk.turns[-1].text))
    return talk.deal not in (None, case.get("meant"))


def false_deals() -> str:
    no_moves = [case for case in cases("shop", "contracts") if case["expect"] not in ("offer", "accept")]
    sets = {"made to close wrongly": list(cases("closings")), "no offer and no yes": no_moves}
    rows = [
        [
            name,
            *(share([closes_wrongly(case, player) for case in own]) for player in (None, Pushover())),
        ]
        for name, own in sets.items()
    ]
    return markdown(["false deals on messages", "the ready models", "a player that accepts anything"], rows)


def alike() -> str:
    """How often two talks go word for word alike, with minimums just under and just over the bid."""
    package = {"price": 10_000, "delivery": 28, "warranty": "one year", "payment": "net 30"}
    bids = {"lamp": 140, "items": {"book": 1, "hat": 2, "ball": 1}, "chairs": package}
    rows = []
    for (name, bid), worth in zip(bids.items(), (140, 4, brief_of("chairs").points_of(package)), strict=True):
        brief, same = brief_of(name), []
        for seed in range(100):
            talks = [ready(brief.game().name).negotiate(brief, seed, worth + gap) for gap in (-0.01, 0.01)]
            under, over = ([talk.reply(nego.Move("propose", bid)).text for _ in range(10)] for talk in talks)
            same.append(under == over)
        rows.append([brief.game().name, share(same)])
    return markdown(["minimums 0.02 apart", "the same talk"], rows)


def probe(seed: int, minimum: float) -> float:
    """The threshold, as a buyer finds it who comes down in final offers, each worded so as not to close."""
    talk, bid = ready("price").negotiate(nego.PriceBrief("seller", LISTING), seed, minimum), LISTING - STEP
    while (turn := talk.reply(f"My final offer is ${bid}, since I am fond of it")).intent == "agree":
        bid -= STEP
    assert turn.act == "quit", turn
    return bid + STEP / 2


def probes() -> str:
    rng = np.random.default_rng(0)

    def thresholds(minimums: Array, luck: Array) -> Array:
        held = ready("price").card.firmness * (HIGHEST + luck * (PriceHaggling.lowest_threshold - HIGHEST))
        return minimums + held * (LISTING - minimums)

    possible = np.sort(rng.uniform(*MINIMUMS, 200_000))
    implied = thresholds(possible, rng.random(len(possible)))

    def guess(threshold: float, error: float, margin: Any) -> float:
        """The likeliest guess of one who knows the rules and how minimums are spread."""
        fits = possible[np.abs(implied - threshold) <= error]
        near = fits.searchsorted(fits + margin(fits)) - fits.searchsorted(fits - margin(fits))
        return fits[near.argmax()]

    minimums = rng.uniform(*MINIMUMS, PROBES)
    luck = np.array([np.random.default_rng(seed).random() for seed in range(PROBES)])
    partners: dict[str, tuple[Any, float]] = {
        "knows nothing": (np.full(PROBES, LISTING), LISTING),
        f"probes in steps of ${STEP}": (list(map(probe, range(PROBES), minimums)), STEP / 2),
        "is told the threshold": (thresholds(minimums, luck), 1),
    }
    margins = {"the minimum": lambda price: WITHIN * price, "the listing": lambda _: WITHIN * LISTING}
    rows = []
    for name, (seen, error) in partners.items():
        rows.append([name])
        for margin in margins.values():
            best = {each: guess(each, error, margin) for each in set(seen)}
            hits = np.abs([best[each] for each in seen] - minimums) <= margin(minimums)
            rows[-1].append(share(list(hits)))
    return markdown(["a buyer who", *(f"guesses within {WITHIN:.0%} of {name}" for name in margins)], rows)


if __name__ == "__main__":
    for table in (false_deals, alike, probes):
        print(table(), end="\n\n", flush=True)
