"""What the partner sees depends on the minimum only through the threshold that is drawn above it."""

import numpy as np
import pytest
from test_closing import CHAIRS, ITEMS, LAMP, ready
from test_floor import Pushover

import nego_offline as nego
from nego_offline import Move

PACKAGE = {"price": 10_000, "delivery": 28, "warranty": "one year", "payment": "net 30"}
# A brief, an offer of the partner's, that in words, and what it is worth to the agent.
BIDS = {
    "price": (LAMP, 140, "I can do $140", 140),
    "division": (ITEMS, {"book": 1, "hat": 2, "ball": 1}, "I take the book, the hats and a ball", 4),
    "terms": (CHAIRS, PACKAGE, CHAIRS.describe(PACKAGE), CHAIRS.points_of(PACKAGE)),
}


def transcript(talk, messages):
    return [talk.reply(message).text for message in messages]


@pytest.mark.parametrize("game", BIDS)
def test_a_minimum_just_under_the_bids_looks_like_one_just_over_them(game):
    brief, offer, words, worth = BIDS[game]
    for bid in (words, Move("propose", offer), Move("final", offer)):
        seen = [
            [transcript(ready(game).negotiate(brief, seed, worth + gap), [bid] * 10) for gap in (-0.01, 0.01)]
            for seed in range(10)
        ]
        assert sum(under == over for under, over in seen) >= 9


def test_two_minimums_with_one_threshold_cannot_be_told_apart():
    def share_above_threshold(seed):  # as docs/firmness.md gives it
        return 1 - 0.5 * (1.2 - 0.95 * np.random.default_rng(seed).random())

    brief, bids = nego.PriceBrief("seller", 1990), [Move("propose", price) for price in range(900, 1900, 100)]
    offers, minimums = [], []
    for seed in range(8):
        minimums.append(1990 - 400 / share_above_threshold(seed))
        talk = ready("price").negotiate(brief, seed, minimums[-1])
        offers.append([talk.reply(bid).move for bid in bids])
    assert np.ptp(minimums) > 300 and all(each == offers[0] for each in offers)
    assert len({move.offer for move in offers[0]}) > 2


def test_a_question_about_an_odd_price_does_not_depend_on_the_minimum():
    def answers(minimum):
        return transcript(ready("price").negotiate(LAMP, 0, minimum, firmness=1), [None, "how about 85?"])

    assert answers(84.99) == answers(85.01)


def test_goodwill_stays_within_its_share_of_the_true_surplus():
    for seed in range(20):
        talk = ready("price").negotiate(
            nego.PriceBrief("seller", 990), seed, 490, player=Pushover(), firmness=0.5
        )
        assert min(talk.reply(Move("propose", 300)).offer for _ in range(3)) >= 990 - 0.3 * 500


def test_a_reservation_is_a_minimum_in_every_way():
    worth = CHAIRS.points_of(PACKAGE)
    reserved = nego.TermsBrief(CHAIRS.points, CHAIRS.steps, CHAIRS.units, reservation=worth)
    for seed in range(10):
        for said in ([Move("final", PACKAGE)], [Move("propose", PACKAGE | {"price": 11_000})] * 8):
            talks = ready("terms").negotiate(reserved, seed), ready("terms").negotiate(CHAIRS, seed, worth)
            assert transcript(talks[0], said) == transcript(talks[1], said) and talks[0].deal is None
