import re

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from test_speaker import check_round_trip

from nego_offline import PriceBrief, parse_dialogue
from nego_offline.games.bargaining.vocabulary import PHRASES
from nego_offline.games.price.game import PriceGame

BRIEF = PriceBrief("buyer", 1500, 1000, "2008 scooter, 150cc")


WORDS = [
    *sorted(PHRASES.meanings)[::9],
    *f"$ % . , ? - / k 0 1 1.5 900 1,200 1e999 {'9' * 400} ½ ² hundred million".split(),
]
pieces = st.lists(st.sampled_from(WORDS) | st.sampled_from(WORDS[-18:]), max_size=14)


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, 1), st.text() | pieces.map(" ".join) | pieces.map("".join)), max_size=6)
)
def test_any_text_gives_a_well_formed_turn(dialogue):
    for turn in parse_dialogue(dialogue, BRIEF):
        assert (turn.offer is not None) == (turn.act in ("propose", "final"))
        assert turn.offer is None or 0 <= turn.offer < float("inf")


def turns_of(*texts, brief=BRIEF):
    """The buyer speaks last."""
    return parse_dialogue([((len(texts) - 1 - at) % 2, text) for at, text in enumerate(texts)], brief)


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("$1,200", 1200),
        ("how about 1.2k?", 1200),
        ("I can pay twelve hundred", 1200),
        ("i'll give you 950 bucks", 950),
        ("1200$ cash", 1200),
        ("Would you take $1,199.99.", 1199.99),
        ("one thousand one hundred and twenty-five", 1125),
        ("a grand", 1000),
        ("could you do twelve fifty", 1250),
        ("It's a 2008 model, so 1100", 1100),
        ("1100 and I'll be there at 5pm with 2 friends", 1100),
        ("I can't do 1400, but I could do 1100", 1100),
        ("I can go to 1100. $1,450 is too high", 1100),
        ("I can't go higher than 1150", 1150),
        ("New ones cost $1,300, so $900", 900),
        ("1100, and an extra $20 for delivery", 1100),
        ("would you take $100 off?", 1400),
        ("how about 10% off", 1350),
        ("I'll pay the asking price", 1500),
        ("I'll give you $5", 5),
        ("1 200 dollars", 1200),
        ("I can pay a couple hundred", 200),
        ("a grand and a half", 1500),
        ("I can come down to 1100", 1100),
    ],
)
def test_prices_as_people_write_them(text, price):
    assert [(turn.act, turn.offer) for turn in turns_of(text)] == [("propose", price)]


@pytest.mark.parametrize(
    "text",
    [
        "Is it a 2008?",
        "I had a 1999 Vespa once",
        "does the phone mount fit a 32GB iPhone 6s?",
        "I have 2 bedrooms and 1200 sq ft",
        "I can come at 5pm, or 10:30",
        "it has done 1,200 miles?",
        "call me on 555-1200",
        "I paid $1,100 for my last one",
        "I see you are asking $1,500",
        "I can do one thing",
        "I'll pay -1200",
        "$-1200",
        "$0",
        "I drive about 1200 a year",
        "Is it the 1100?",
        "Is it a 1100 or 1200?",
        "I'm at 1310 Main Street",
        "Call 415 955 0142",
        "can i come by at 1230 tomorrow",
        "My credit score is 780",
        "Is the deposit $1000?",
        "Shipping is $600",
        "Is unit 1204 the one?",
        "Is the square footage 1100?",
        "I currently pay 1100",
        "Does it do 960 fps?",
        "Is it really $1,500?",
        "I already have an offer for 1230",
        "Tags are good until 2027",
    ],
)
def test_numbers_that_are_no_offers(text):
    assert turns_of(text)[0].offer is None


@pytest.mark.parametrize(
    ("text", "act"),
    [
        ("deal", "accept"),
        ("Ok", "accept"),
        ("Sounds good, see you tonight!", "accept"),
        ("You've got a deal. When can I pick it up?", "accept"),
        ("ok, 1300 works", "accept"),
        ("I can do $1,300", "accept"),
        ("I can do that", "accept"),
        ("That would work for me", "accept"),
        ("I want a good deal", "talk"),
        ("deal?", "talk"),
        ("ok, but does it start?", "talk"),
        ("I could do that if you deliver", "talk"),
        ("Great. How old is it?", "talk"),
        ("why 1300?", "talk"),
        ("You want $1,300? Wow.", "talk"),
        ("ok, deal at $1,100", "propose"),
        ("\N{THUMBS UP SIGN}", "accept"),
        ("Can't say no to that", "accept"),
        ("ok, see you at 6", "accept"),
        ("ok 6", "talk"),
        ("Yes it does", "talk"),
        ("No, it doesn't", "talk"),
        ("deal, minus shipping", "talk"),
        ("I'd rather not walk away", "talk"),
        ("I can't pay that so I'll pass", "quit"),
        ("no", "reject"),
        ("$1,300 is too much", "reject"),
        ("I can't accept that", "reject"),
        ("that is not a good deal", "reject"),
        ("no deal", "quit"),
        ("1100, take it or leave it", "final"),
    ],
)
def test_answers_to_an_offer(text, act):
    assert turns_of("I can do 1300", text)[-1].act == act


def test_intents():
    texts = [
        "hi",
        "what would you like to know?",
        "I need it for work",
        "$1,400",
        "1100",
        "no",
        "1100",
        "fine",
        "zzz",
    ]
    intents = ["greet", "ask", "inform", "propose", "counter", "refuse", "insist", "agree", "unclear"]
    assert [turn.intent for turn in turns_of(*texts)] == intents


@pytest.mark.parametrize("text", ["make it 5.5", "how about 55", "5.5?", "ok 55", "five and a half grand"])
def test_a_dear_item_is_haggled_over_in_short(text):
    assert turns_of("6200", text, brief=PriceBrief("buyer", 6500, 5000))[-1].offer == 5500


def test_splitting_the_difference():
    assert turns_of("1000", "1300", "let's split the difference")[-1].offer == 1150


WORDS = [
    *sorted(PHRASES.meanings)[::9],
    *"$ 0 5 900 1,200 two hundred k , . ?".split(),
]
messages = st.text() | st.lists(st.sampled_from(WORDS) | st.sampled_from(WORDS[-11:]), max_size=12).map(
    " ".join
)
briefs = st.builds(
    PriceBrief,
    st.sampled_from(["buyer", "seller"]),
    st.sampled_from([3, 10, 265, 1500, 2008, 15000.5]),
    st.just(2),
    st.sampled_from(["", "Action camera", "Best deal or no deal", "2008 sedan $900"]),
)


@st.composite
def situations(draw):
    brief = draw(briefs)
    said = messages | st.sampled_from(
        ["hi", "how old is it?", "no", "deal", f"I can do ${brief.listing_price}"]
    )
    dialogue = draw(st.lists(st.tuples(st.integers(0, 1), said), max_size=4))
    context = brief.first_context()
    for turn in parse_dialogue(dialogue, brief):
        assert (turn.offer is not None) == (turn.act in ("propose", "final"))
        assert turn.offer is None or (type(turn.offer) is float and turn.offer > 0)
        context = context.after(turn)
    assume(not ((context.last and context.last.in_doubt) or context.in_question))  # those are asked about
    act = draw(
        st.sampled_from(
            ["propose", "final", "reject", "talk", "quit"] + ["accept"] * bool(context.acceptable(0))
        )
    )
    price = round(brief.listing_price * draw(st.sampled_from([0.1, 0.5, 0.8, 1, 1.25])), 2)
    return brief, dialogue, context, act, price if act in ("propose", "final") else None


def check_wording(situation, templates, seed):
    *_, act, _ = situation
    text = check_round_trip(situation, templates, seed)
    assert len(re.findall(r"\d[\d,.]*", text)) == (act in ("propose", "final", "accept"))


@settings(max_examples=200)
@given(situations(), st.integers(0, 99))
def test_what_the_agent_says_parses_back_to_its_move(situation, seed):
    check_wording(situation, {"buyer/propose/counter": {"I can't do {price}.": 9}}, seed)


def test_templates_hold_no_fact_and_no_promise():
    texts = ["It is like new. would you pay 90 bucks.", "I can do 90 and deliver it.", "It's worth 90."]
    labels = {"speaker": 0, "act": "propose", "intent": "counter", "price": 90.0}
    said = {"text": texts * 3} | {name: np.full(9, label) for name, label in labels.items()}
    mined = PriceGame.spec.language.mine_templates(PriceGame(), said, np.tile([100, 80, 0], (9, 1)))
    assert mined == {"seller/propose/counter": {"Would you pay {price}?": 3}}
