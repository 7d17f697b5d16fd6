"""The floor holds whatever the player or the partner does."""

import pytest
import test_parser
import test_price_language
from hypothesis import given, settings
from hypothesis import strategies as st

from nego_offline import NegoError, PriceBrief
from nego_offline.agents.conversation import Conversation
from nego_offline.games.bargaining.scripts import RandomPlayer


class Pushover:
    """Accepts whenever it may, and else gives away all that it may."""

    def act(self, view, rng):
        return view.best(
            9 * view.move_feature("accept")
            + view.move_feature("propose") * (2 + view.move_feature("generosity"))
        )


players = st.sampled_from([Pushover(), RandomPlayer()])


def named_deals(talk, texts):
    """Every deal that the agent proposed or accepted."""
    offers = [talk.reply(text).offer for text in texts]
    return [deal for deal in (*offers, talk.deal) if deal is not None]


shares = st.builds(
    "i take {} book, {} hats and {} balls{}".format,
    st.integers(0, 1),
    st.integers(0, 2),
    st.integers(0, 3),
    st.sampled_from(["", ", final offer"]),
)
prices = st.builds(
    "{} ${}".format, st.sampled_from(["I can do", "Deal at", "Final offer:"]), st.integers(1, 400)
)
answers = st.sampled_from([None, "deal", "no", "ok", "split the difference"])


@settings(max_examples=200)
@given(
    players,
    st.floats(0, 10),
    st.lists(shares | answers | test_parser.messages, max_size=10),
    st.integers(0, 99),
)
def test_in_a_division(player, minimum, texts, seed):
    talk = Conversation(test_parser.BRIEF, player, seed, minimum)
    assert all(4 * share["book"] + 2 * share["ball"] >= minimum for share in named_deals(talk, texts))


@settings(max_examples=300)
@given(
    players,
    st.sampled_from(["buyer", "seller"]),
    st.floats(0, 400),
    st.lists(prices | answers | test_price_language.messages, max_size=10),
    st.integers(0, 99),
)
def test_in_a_sale(player, role, minimum, texts, seed):
    talk = Conversation(PriceBrief(role, 265, 180), player, seed, minimum)
    assert all(
        price >= minimum if role == "seller" else price <= minimum for price in named_deals(talk, texts)
    )
    asked = [turn.offer for turn in talk.turns if turn.speaker == 0 and turn.offer]
    assert asked == sorted(asked, reverse=role == "seller")  # and it never goes back


@pytest.mark.parametrize(
    ("role", "minimum", "refused", "taken"),
    [
        ("seller", 203, 202.99, 203),
        ("buyer", 203, 203.01, 203),
        ("seller", None, 132, 133),
        ("buyer", None, 266, 265),
    ],
)
def test_it_goes_by_the_price_that_was_said_and_has_a_default(role, minimum, refused, taken):
    for price, deal in ((refused, None), (taken, taken)):
        talk = Conversation(PriceBrief(role, 265, 180), Pushover(), 0, minimum)
        talk.reply(f"My final offer is ${price}")
        assert (talk.done, talk.deal) == (True, deal)


@pytest.mark.parametrize(
    ("minimum", "message"), [(11, "all is worth 10"), (-1, "0 or more"), (float("nan"), "number")]
)
def test_an_impossible_floor_is_refused(model, minimum, message):
    with pytest.raises(NegoError, match=message):
        model.negotiate(test_parser.BRIEF, minimum=minimum)
