"""A shop's logs with context and stock: what is learned from them, and the verdict."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

import nego_offline as nego
from nego_offline import Move, NegoError, PriceBrief
from nego_offline.evaluation.estimate import estimate_from_logs

BUYERS = {"bikes": 6, "books": 0.7}  # who come to a listing in its 60 days
CONTEXT = "category,days_listed"


def chance_of_yes(ask):
    return 1 / (1 + np.exp((ask - 80) / 6))


def shop_logs(listings, asks=(60, 70, 80, 90, 100), seed=0):
    """Listings at 100 that cost 40. A buyer bids once, and takes the counter-offer or goes silent."""
    rng, rows = np.random.default_rng(seed), []
    for listing in range(listings):
        category, stock = rng.choice(list(BUYERS)), rng.integers(1, 4)
        for day in np.sort(rng.integers(60, size=rng.poisson(BUYERS[category]))):
            facts = {"dialogue": len(rows), "listing": listing, "stock": stock, "category": category}
            facts |= {"days_listed": day, "listing_price": 100, "minimum": 40}
            sold = rng.random() < chance_of_yes(ask := rng.choice(asks))
            rows.append(facts | {"role": "buyer", "offer": 54 if category == "bikes" else 46})
            rows.append(facts | {"role": "seller", "offer": ask, "answer": "accept" if sold else "expire"})
            if not (stock := stock - sold):
                break
    return pd.DataFrame(rows)


def profit(logs):
    return (logs.offer - 40)[logs.answer == "accept"].sum()


@pytest.fixture(scope="module")
def logs():
    return shop_logs(1200)


@pytest.fixture(scope="module")
def buffer(logs, tmp_path_factory):
    return nego.build_buffer(tmp_path_factory.mktemp("shop") / "shop.h5", logs=logs, context=CONTEXT)


@pytest.fixture(scope="module")
def agent(buffer, tiny):
    return nego.load_agent(nego.offline_train(buffer, buffer.path.with_name("model"), **tiny).path)


class Asks:
    def __init__(self, percent):
        self.percent = percent

    def act(self, view, rng):
        return view.best(view.actions == view.game.action_names.index(f"propose {self.percent}%"))


def lowest_price(agent, stock=1, minimum=40, **context):
    """The least that it takes as a final offer."""
    brief = PriceBrief("seller", 100, context=context, stock=stock)
    talks = ((price, agent.negotiate(brief, 0, minimum)) for price in range(40, 101))
    return next(price for price, talk in talks if talk.reply(Move("final", price)).act == "accept")


def test_it_holds_out_for_the_last_unit_of_what_sells_fast_and_lets_go_of_the_rest(agent):
    last = lowest_price(agent, category="bikes", days_listed=2)
    others = [
        lowest_price(agent, category="books", days_listed=2),
        lowest_price(agent, category="bikes", days_listed=59),
        lowest_price(agent, 20, category="bikes", days_listed=2),
        lowest_price(agent, None, category="bikes", days_listed=2),
    ]
    assert 72 < last < 95 and 40 < min(others) <= max(others) < 66
    assert lowest_price(agent, minimum=90, category="books", days_listed=59) >= 90


def test_an_unseen_category_plays_as_the_average_and_a_missing_one_gets_one_warning(agent):
    with warnings.catch_warnings(action="error"):
        books, unseen, bikes = (
            lowest_price(agent, Category=n, days_listed=2) for n in (" Books", "x", "BIKES")
        )
    assert books < unseen < bikes
    with pytest.warns(UserWarning, match="has no category") as warned:
        talk = agent.negotiate(PriceBrief("seller", 100, context={"days_listed": 2}, stock=1), 0, 40)
        talk.reply("would you take 50?")
        assert agent.restore(json.loads(json.dumps(talk.save()))).reply("55") == talk.reply("55")
    assert len(warned) == 1
    with pytest.raises(NegoError, match="days_listed must be a number"):
        agent.negotiate(PriceBrief("seller", 100, context={"category": "bikes", "days_listed": "old"}))


def test_the_model_of_the_partner_goes_by_the_context(agent, buffer):
    game, rng, bids = agent.game, np.random.default_rng(0), {}
    for category in BUYERS:
        brief = PriceBrief("seller", 100, context={"category": category, "days_listed": 9})
        state = game.init(game.swap_seats(np.tile(brief.scenario(game), (300, 1))))
        view = nego.View.of_state(buffer.observer, state)
        offers = game.offers[agent.partner.act(view, rng)]
        bids[category] = np.median([brief.offer_at(game, each) for each in offers if each >= 0])
    assert bids["books"] < 50 < bids["bikes"]


@pytest.mark.parametrize(
    ("logged", "asks", "verdict"),
    [((50, 60, 60, 70), 70, "yes"), ((80,), 80, "cannot tell"), ((70, 80, 90), 90, "no")],
)
def test_the_verdict_holds_the_true_change_in_total_profit(logged, asks, verdict):
    buffer = nego.build_buffer("b.h5", logs=shop_logs(1000, logged), context=CONTEXT)
    found = estimate_from_logs(Asks(asks), buffer)["seller"]
    truth = profit(shop_logs(6000, [asks], 1)) / profit(shop_logs(6000, logged, 1)) - 1
    change = found["change"]
    assert found["verdict"] == verdict and change["low"] < truth < change["high"] < change["low"] + 0.4
    assert sum(each["total"]["logged"]["mean"] for each in found["by_category"].values()) == pytest.approx(
        profit(shop_logs(1000, logged))
    )


def test_too_few_dialogues_get_no_verdict():
    buffer = nego.build_buffer("b.h5", logs=shop_logs(12, [45]), context=CONTEXT)
    found = estimate_from_logs(Asks(70), buffer)["seller"]
    assert found["verdict"] == "cannot tell" and "too few" in found["warnings"][0]


def test_without_stock_the_verdict_says_that_it_is_endless(logs):
    buffer = nego.build_buffer("b.h5", logs=logs.drop(columns="stock").head(600), context="category")
    assert "endless" in estimate_from_logs(Asks(70), buffer)["seller"]["assumes"][-1]


def outlooks(buffer):
    return buffer.split("train").dialogues["scenario"][:, 3:]


@pytest.mark.parametrize("at_the_export", [False, True])
def test_a_table_of_listings_with_their_first_or_last_stock_gives_the_same_buffer(
    logs, buffer, at_the_export
):
    listings = logs.groupby("listing", as_index=False)[["stock", "category"]].first()
    listings.stock -= at_the_export * (logs.answer == "accept").groupby(logs.listing).sum().to_numpy()
    listings = listings.assign(category=listings.category.str.upper()).rename(columns={"listing": "sku"})
    offers = logs.drop(columns=["stock", "category"]).rename(columns={"listing": "sku"})
    offers.to_csv("offers.csv", sep=";", index=False)
    other = nego.build_buffer(
        "b.h5", logs="offers.csv", facts=listings, columns="listing=sku", context=CONTEXT
    )
    np.testing.assert_allclose(outlooks(other), outlooks(buffer), atol=1e-3)


def test_several_files_train_together_and_none_is_passed_over(logs, nego):
    logs[logs.listing < 100].to_csv("a.csv", index=False)
    (later := shop_logs(100, seed=1)).assign(listing=later.listing + 100).to_json(
        "b.jsonl", orient="records", lines=True
    )
    flags = "--logs", "a.csv", "--logs", "b.jsonl", "--context", "category", "--context", "days_listed"
    splits = json.loads(nego("build-buffer", *flags, "--json").stdout)["splits"].values()
    assert sum(each["dialogues"] for each in splits) == ((logs.listing < 100).sum() + len(later)) // 2
    assert "given twice" in nego("build-buffer", "--logs", "a.csv", "--logs", "a.csv").stderr


@pytest.mark.parametrize(
    ("changes", "context", "cause"),
    [
        ({}, "colour", "no column colour for --context"),
        ({}, "minimum", "meaning of its own"),
        ({"stock": "plenty"}, CONTEXT, "row 1: the stock 'plenty'"),
        ({"stock": -1}, CONTEXT, "no count of units"),
        ({"days_listed": [*range(39), "soon"]}, CONTEXT, "row 40: the days_listed 'soon' is not a number"),
    ],
)
def test_bad_context_is_named(logs, changes, context, cause):
    with pytest.raises(NegoError, match=cause):
        nego.build_buffer("b.h5", logs=logs.head(40).assign(**changes), context=context)
