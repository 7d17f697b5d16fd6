import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_conformance import random_play

from nego_offline import NegoError, PriceBrief
from nego_offline.core.bargaining import Act
from nego_offline.core.corpus import Corpus, Dialogue
from nego_offline.core.view import View
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.games.price.game import SELLER, SHARES, TARGET, PriceGame, listing_shares
from nego_offline.games.price.scripts import Haggler
from nego_offline.logs.build import corpus_buffer

GAME = PriceGame()
OBSERVER, BASELINES = GAME.spec.observer(GAME), GAME.spec.scripts.baselines
seeds = st.integers(0, 2**32)
listings = st.floats(0.05, 1e9).map(lambda price: round(price, 2))


def view_of(state):
    return View.of_state(OBSERVER, state)


@pytest.mark.parametrize(("share", "seller"), [(0.5, 0), (0.6, 0), (0.7, 0.25), (1, 1), (1.25, 1)])
def test_payoffs_by_hand(share, seller):
    moves = np.array([[GAME.action(Act.PROPOSE, list(SHARES).index(share)), Act.ACCEPT]] * 2)
    end = GAME.replay(np.array([[200.0, 120, 0], [200, 120, 1]]), moves)
    np.testing.assert_allclose(GAME.payoffs(end), [[seller, 1 - seller], [1 - seller, seller]])
    assert GAME.deal_columns(end)["price"].tolist() == [200 * share] * 2


@settings(max_examples=20)
@given(seeds)
def test_a_deal_divides_one_and_the_seller_never_sees_the_target(seed):
    states = random_play(GAME, seed)
    np.testing.assert_allclose(GAME.payoffs(states[-1]).sum(axis=1), states[-1].agreed)
    for state in states:
        selling = state.take(~state.done & (state.seat == state.scenarios[:, SELLER]))
        if len(selling.turn):
            before = view_of(selling)
            selling.scenarios[:, TARGET] *= 0.8
            np.testing.assert_array_equal(view_of(selling).observations, before.observations)
            np.testing.assert_array_equal(view_of(selling).moves, before.moves)


@settings(max_examples=20)
@given(seeds)
def test_a_buyers_move_features_hold_its_true_payoff(seed):
    for state in random_play(GAME, seed):
        buying = state.take(~state.done & (state.seat != state.scenarios[:, SELLER]))
        if len(buying.turn):
            view = view_of(buying)
            offers = np.where(view.actions == Act.ACCEPT, buying.offer[:, None], GAME.offers[view.actions])
            true = GAME.offer_payoffs(buying.scenarios, offers, buying.seat)[
                np.arange(len(offers)), :, buying.seat
            ]
            named = view.allowed & (offers >= 0)
            np.testing.assert_allclose(view.move_feature("own_payoff")[named], true[named], atol=1e-4)


def test_a_dear_item_looks_the_same_as_a_cheap_one():
    cheap, dear = (view_of(GAME.init(np.array([[400.0 * scale, 280 * scale, 1]]))) for scale in (1, 100))
    np.testing.assert_allclose(cheap.observations, dear.observations)
    np.testing.assert_allclose(cheap.moves, dear.moves)


@given(listings)
def test_prices_are_round_and_distinct_and_map_back_to_their_offers(listing):
    brief = PriceBrief("seller", listing)
    offers = np.flatnonzero(GAME.possible_offers(brief.scenario(GAME)[None])[0])
    prices = [brief.offer_at(GAME, offer) for offer in offers]
    assert listing in prices and prices[0] > 0 and (np.diff(prices) > 0).all()
    assert [brief.offer_id(GAME, price) for price in prices] == list(offers)
    for price in set(prices) - {listing}:
        assert (price > listing or float(f"{price:.3g}") == price) and (listing < 8 or price.is_integer())


def test_a_haggler_never_passes_its_limit_and_leaves_when_insulted():
    scenarios = GAME.draw_scenarios(200, np.random.default_rng(1))
    test_set, seller_opens = EvaluationSet(GAME, "drawn", scenarios), scenarios[:, SELLER] == 0
    results = test_set.play(Haggler(lowest_sale=0.8, reach=0.5), BASELINES["random"])
    selling = np.r_[seller_opens, ~seller_opens, ~seller_opens, seller_opens]  # the four ways, in order
    assert 0.799 < np.nanmin(listing_shares(results.deals)[selling]) < 0.83
    assert 0.499 < results.payoff[results.agreed & ~selling].min() < 0.6
    calm, proud = (test_set.play(Haggler(insult=insult), BASELINES["hardliner"]) for insult in (1, 0.05))
    assert proud.length.mean() < calm.length.mean() / 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (("broker", 100, 80), "'buyer' or 'seller'"),
        (("buyer", 100), "needs a target"),
        (("buyer", 100, 120), "above the listing"),
        (("seller", -5, 5), "listing price must be"),
        (("buyer", 100, float("nan")), "target must be"),
        (("seller", "100"), "listing price must be"),
    ],
)
def test_an_impossible_brief_is_refused(fields, message):
    with pytest.raises(NegoError, match=message):
        PriceBrief(*fields)


@pytest.mark.parametrize("for_profit", [False, True])
def test_a_subclass_pays_logged_deals_by_its_own_rule(for_profit):
    class Even(PriceGame):
        def deal_payoffs(self, scenarios, deals, limits=None):
            return np.full((len(deals), 2), 0.375)

    corpus = Corpus("even", "logs", "made up", "MIT", Even(for_profit=for_profit))
    said = (0, "I can do $150."), (1, "Deal.")
    corpus.splits["train"] = [Dialogue("1", np.array([200.0, 120, 1]), said, 150.0, "deal")]
    assert corpus_buffer(corpus).split("train").dialogues["payoffs"].tolist() == [[0.375, 0.375]]
