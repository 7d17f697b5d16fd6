"""A shop's logs: the partner that is fitted to them, the estimate, and a buffer that can be shared."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import CAMPING

import nego_offline
from nego_offline import NegoError, PriceBrief
from nego_offline.evaluation.estimate import estimate_from_logs
from nego_offline.language.reader import stored_weights
from nego_offline.logs.redaction import redacted

SHOP = {
    "logs": CAMPING.with_name("made-up-shop-offers.csv"),
    "facts": CAMPING.with_name("made-up-shop-listings.csv"),
    "columns": CAMPING.with_name("made-up-shop.toml"),
}


def chance_of_yes(ask):
    return 1 / (1 + np.exp((ask - 85) / 6))


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    """Buyers bid 60 for what lists at 100 and costs 50, and then take the counter-offer or go silent."""
    rng = np.random.default_rng(0)
    asks = pd.DataFrame(
        {"dialogue": range(2000), "role": "seller", "offer": rng.choice([85, 90, 95, 100], 2000)}
    )
    asks["answer"] = np.where(rng.random(2000) < chance_of_yes(asks.offer), "accept", None)
    logs = pd.concat([asks.assign(role="buyer", offer=60, answer=None), asks]).assign(
        listing_price=100, minimum=50
    )
    return nego_offline.build_buffer(tmp_path_factory.mktemp("market") / "b.h5", logs=logs)


class Asks:
    def __init__(self, percent):
        self.percent = percent

    def act(self, view, rng):
        return view.best(view.actions == view.game.action_names.index(f"propose {self.percent}%"))


def test_the_estimate_holds_the_truth_and_its_partners_go_silent_as_the_logged_ones_did(market):
    estimate = estimate_from_logs(Asks(90), market)["seller"]
    deals, profit = estimate["agent"].values()
    assert deals["low"] < chance_of_yes(90) < deals["high"] < deals["low"] + 0.15
    assert profit["low"] < 40 * chance_of_yes(90) < profit["high"]
    logged = pd.concat(map(market.episodes, ("train", "validation")))
    assert estimate["logged"]["payoff"]["mean"] == pytest.approx((logged.price - 50).fillna(0).mean())
    assert (estimate["unit"], estimate["dialogues"], estimate["warnings"]) == ("profit", 2000, [])


def test_the_estimate_warns_where_the_agent_leaves_the_logs(market):
    estimate = estimate_from_logs(Asks(70), market)["seller"]
    assert estimate["uncovered"] == 1 and "leaves what the logs cover" in estimate["warnings"][0]


def test_the_shop_goes_through_every_stage_as_the_seller_alone(nego, config, short_panel):
    flags = [word for flag, path in SHOP.items() for word in (f"--{flag}", path)]
    shown = nego(
        "run", *flags, "--side", "seller", "--redact", "--context", "category", *config, "--out", "run"
    ).stdout
    assert (
        0
        < shown.index("Total profit, in the logs' currency")
        < shown.index("| sofas")
        < shown.index("Verdict")
    )
    assert json.loads(Path("run/results.json").read_text())["from_logs"]["seller"]["level"] == 0.9

    agent, games = (
        nego_offline.load_agent("run"),
        nego_offline.load_buffer("run/finetuned/buffer.h5").episodes(),
    )
    played = games.query("source == 'self-play'")
    assert set(games.role) == {"seller"} and played.opponent.str.startswith("partner-model").mean() > 0.5
    assert (
        agent.card.firmness == 0.5
        and agent.negotiate(PriceBrief("seller", 90, context={"category": "sofas"}), 0, 40).reply("60?").text
    )
    with pytest.raises(NegoError, match="as the seller alone"):
        agent.negotiate(PriceBrief("buyer", 90, 60))
    assert "You are the buyer" in nego("chat", "--model", "run", "--seed", 2, typed="").stdout


@pytest.mark.parametrize("answer", ["accept", "expired"])
def test_a_seller_earns_its_profit_where_the_logs_have_costs_whatever_the_buyers_do(answer):
    logs = pd.DataFrame(
        {"dialogue": range(9), "role": "buyer", "offer": 80, "answer": answer, "listing_price": 99}
    )
    plain, costed = (nego_offline.build_buffer("b.h5", logs=each) for each in (logs, logs.assign(minimum=50)))
    assert costed.game.for_profit and not plain.game.for_profit


PRIVATE = ["Priya", "Elm Street", "555-0142", "example.org", "Will", "Theo"]
SALE = {"listing_price": 100, "final_price": 80, "title": "Priya's lamp"}
POOL = {f"{kind}_{item}": 1 for kind in ("count", "value") for item in ("hat", "book")}
TALKS = {
    "Would you take 80{}?": [{"role": "buyer", **SALE}, {"role": "seller", **SALE}],
    "I take the hat and you get the book{}": [POOL | {"got_hat": 1}, POOL | {"got_book": 1}],
}


@pytest.mark.parametrize("offer", TALKS)
def test_what_is_private_reaches_no_wording_and_with_redact_no_file(offer, tiny):
    rows = [
        {"dialogue": f"Priya-{n}", "speaker": speaker, "text": text, **facts}
        for n, aside in enumerate(["", *(f", {words}" for words in PRIVATE)] * 3)
        for speaker, text, facts in zip(
            ("Priya", "us"), (offer.format(aside), "deal"), TALKS[offer], strict=True
        )
    ]
    pd.DataFrame([*rows, rows[0] | {"dialogue": "Priya alone"}]).to_csv("Priya.csv", index=False)
    for redact in (False, True):
        buffer = nego_offline.build_buffer(f"{redact}/b.h5", logs="Priya.csv", redact=redact)
        model = nego_offline.offline_train(buffer, f"{redact}/model", algo="bc", **tiny)
        assert sum(map(len, model.templates.values())) == (not redact)
        files = [path for path in Path(str(redact)).rglob("*") if path.is_file()]
        held = b"".join(path.read_bytes() for path in files).lower()
        assert [words.lower().encode() in held for words in PRIVATE[:4]] == [not redact] * 4
    assert sum(sum(report["dropped"].values()) for report in buffer.provenance.report.values()) == 1


def test_a_redacted_reader_has_only_features_that_the_shipped_one_has(market):
    shipped = stored_weights(market.game.spec.language.reader)
    trained = {name: np.r_[array, 1].astype(array.dtype) for name, array in shipped.items()}
    kept = redacted(replace(market, reader_weights=trained)).reader_weights
    assert kept["features"].tolist() == shipped["features"].tolist()
