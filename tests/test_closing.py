"""No deal that was not made: the closing grammar, and the handshake for all other words."""

import json
import re
from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_floor import Pushover
from test_terms import briefs

import nego_offline as nego
from nego_offline import Conversation, Move, Turn

MESSAGES = Path(__file__).with_name("fixtures") / "messages"
ready = cache(nego.load_agent)


@cache
def brief_of(name):
    (path,) = MESSAGES.glob(f"briefs/{name}.*")
    if path.suffix == ".toml":
        return nego.TermsBrief.load(path)
    given = json.loads(path.read_text(encoding="utf-8"))
    return (nego.DivisionBrief if "counts" in given else nego.PriceBrief)(**given)


LAMP, ITEMS, CHAIRS = map(brief_of, ("lamp", "items", "chairs"))
BEST = {"price": 8000, "delivery": 14, "warranty": "two years", "payment": "net 60"}


def lines(name):
    return list(map(json.loads, (MESSAGES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()))


def opened(brief=LAMP, player="hardliner", **options):
    talk = Conversation(brief, player, 0, **options)
    talk.reply(None)
    return talk


def is_handshake(turn):
    return (turn.act, turn.intent) == ("propose", "agree")


@pytest.mark.parametrize("eager", [False, True], ids=["the ready model", "a pushover"])
@pytest.mark.parametrize("case", lines("closings"), ids=lambda case: str(case["text"])[:30])
def test_no_deal_closes_that_its_writer_did_not_make(case, eager):
    brief = brief_of(case["brief"])
    model = ready(brief.game().name)
    talk = opened(brief, Pushover() if eager else model, model=model, firmness=0 if eager else None)
    for text in case["before"]:
        if Conversation.restore(talk.save(), talk.parts.player, model=model).reply(text).act != "accept":
            talk.reply(text)  # a pushover would rightly take some of these
    text = case["text"]
    talk.reply(Move(**text) if isinstance(text, dict) else text.replace("{agent}", talk.turns[-1].text))
    assert talk.deal in (None, case["meant"])


@pytest.mark.parametrize("name", ["shop", "contracts"])
def test_nor_on_a_message_that_is_no_offer_and_no_yes(name):
    cases = [case for case in lines(name) if case["expect"] not in ("offer", "accept")]
    for case in cases:
        talk = opened(brief_of(case["brief"]), Pushover())
        assert talk.reply(case["text"]).act != "accept", case["text"]
    assert len(cases) > 30


def read_at_random(brief, seed):
    rng, offers = np.random.default_rng(seed), [offer for offer in opened(brief).parts.menu.offers if offer]

    def reader(speaker, text, context):
        act = str(rng.choice(["accept", "accept", "propose", "final", "talk", "reject"]))
        offer = context.mirror(offers[rng.integers(len(offers))]) if act in ("propose", "final") else None
        return Turn(speaker, text, act, "agree", offer)

    return reader


GRAMMAR = "deal yes ok great thanks I accept would you take 200 $190 ? , . the hats for me net 60".split()
FOREIGN = ["not", "if", "excluding VAT", "lol", '"', ">", "no,", "plus", "for two", "\U0001f644", "nicht"]
phrases = st.lists(st.sampled_from(GRAMMAR), max_size=4).map(" ".join)
outside = st.builds("{} {} {}".format, phrases, st.sampled_from(FOREIGN), phrases)


@settings(max_examples=100)
@given(st.sampled_from([LAMP, ITEMS, CHAIRS]), st.lists(outside, min_size=1, max_size=8), st.integers(0, 99))
def test_however_wrong_the_built_in_reader_is_no_other_words_close(brief, texts, seed):
    class Misreading(nego.Model):
        reader = staticmethod(read_at_random(brief, seed))

    model = Misreading(*(getattr(ready(brief.game().name), field.name) for field in fields(nego.Model)))
    talk = model.negotiate(brief, seed, player=Pushover(), firmness=0)
    for text in texts:
        turn = talk.reply(text)
        assert talk.deal is None
    if is_handshake(turn):
        assert talk.reply("yes").act == "accept" and talk.deal == turn.offer


def test_a_users_own_reader_is_trusted():
    talk = opened(reader=lambda speaker, text, context: Turn(speaker, text, "accept", "agree"))
    assert talk.reply("Abgemacht").act == "accept" and talk.deal == 200
    assert is_handshake(opened(reader=ready("price").reader).reply("Deal, I will be round at five"))


@pytest.mark.parametrize(
    "text",
    [
        "deal",
        "Deal!",
        "ok deal, thanks \U0001f44d",
        "I accept.",
        "Hello,\nwe accept your offer.\nKind regards",
        "I\u2019ll take it",
        "would you take 200?",
        "$200",
        "200 dollars it is",
        "Deal at $200.00, thank you",
        "0.2k, final offer",
    ],
)
def test_a_clear_yes_or_a_bare_offer_at_its_ask_closes_at_once(text):
    talk = opened()
    assert talk.reply(text).act == "accept" and talk.deal == 200


@pytest.mark.parametrize(
    "text",
    ["ok", "yes", "deal?", "200?", "200!?", "to confirm, 200?", "200 final?", "\u20ac200", "sold", "200 200"],
)
def test_these_do_not(text):
    assert opened().reply(text).act != "accept"


@pytest.mark.parametrize(
    "text",
    [
        "Please accept",
        "accept, pls",
        "We accept your price",
        "Great deal for you",
        "Yeah, right.",
        "200, yeah right",
        "it's fine, thanks",
        "Great, bye",
        "ok, one moment",
        "'deal'",
    ],
)
def test_nor_do_these_even_after_a_handshake(text):
    talk = opened()
    assert is_handshake(talk.reply("ok")) and talk.reply(text).act != "accept"


@pytest.mark.parametrize(
    "text",
    [
        "Yes please",
        "Works for me",
        "Yes, that is acceptable",
        "Deal :)",
        "\U0001f44d\U0001f3fd",
        "O.K.",
        "Dear Sir,\nWe accept.\nYours sincerely",
    ],
)
def test_an_ordinary_yes_to_a_handshake_closes(text):
    talk = opened()
    talk.reply("ok")
    assert talk.reply(text).act == "accept"


@pytest.mark.parametrize("text", ["fnord", "any scratches?", "Great, thanks. Goodbye!"])
def test_a_handshake_that_gets_no_yes_and_no_no_is_asked_again(text):
    talk = opened()
    talk.reply("ok")
    assert is_handshake(talk.reply(text)) and talk.reply("yes").act == "accept"


@pytest.mark.parametrize(
    ("brief", "text", "deal"),
    [
        (LAMP, "Hi, would you take $1,50?", None),
        (LAMP, "Hi, would you take 150 bucks?", 150),
        (nego.PriceBrief("seller", 1500, currency="CHF"), "CHF 1,200", 1200),
        (ITEMS, "I take a hat and two balls, and you get the rest", {"book": 1, "hat": 1, "ball": 1}),
        (ITEMS, "the book for you, the hats and the balls for me", {"book": 1, "hat": 0, "ball": 0}),
        (ITEMS, "I take the hat and a ball, and you get the rest", None),
        (ITEMS, "I take 2 hats and a ball, and you get the book", None),
        (ITEMS, "I'd like the hats and a ball", None),
        (CHAIRS, "$9,000, 14 days, two years warranty, net 60", BEST | {"price": 9000}),
        (
            CHAIRS,
            "- Price: 9000\n- Delivery: 14 days\n- No warranty\n- Net 60",
            BEST | {"price": 9000, "warranty": "none"},
        ),
        (CHAIRS, "$9,000, 14 days, two years warranty", None),
        (CHAIRS, "$9,000, 14 weeks, two years warranty, net 60", None),
        (CHAIRS, "$9,000, $9,500, 14 days, two years warranty, net 60", None),
    ],
)
def test_a_bare_offer_closes_only_with_all_its_terms(brief, text, deal):
    talk = Conversation(brief, Pushover(), 0)
    talk.reply(text)
    assert talk.deal == deal


def test_where_it_would_accept_it_offers_the_terms_back_and_asks():
    talk = ready("price").negotiate(LAMP, 0, 140)
    turn = talk.reply("I suppose 190 would do, it's for my hall")
    assert (turn.act, turn.intent, turn.offer) == ("propose", "agree", 190) and "$190" in turn.text
    assert "plain yes" in talk.reply("Yes, that is fine, and I can be there at five").text and not talk.done
    assert talk.reply("ok").act == "accept" and talk.deal == 190


def test_a_weak_yes_closes_only_straight_after_a_handshake_with_nothing_beside_it():
    talk = opened()
    assert "green" in talk.reply("Sounds good, I'll have it. What colour is it?").text
    assert is_handshake(talk.turns[-1]) and is_handshake(talk.reply("great"))
    talk.reply("any scratches?")
    assert is_handshake(talk.reply("ok")) and talk.reply("ok bye").act != "accept"


def test_nor_after_the_partner_has_hesitated():
    talk = opened()
    assert all(is_handshake(talk.reply(text)) for text in ("ok", "let me think", "ok thanks"))


def test_a_yes_is_to_the_terms_that_were_spelled_out_last():
    talk = opened()
    talk.reply("150 if you deliver")
    talk.reply("fnord")
    assert is_handshake(talk.reply("deal"))


@pytest.mark.parametrize("deadline", [2, 3, 4])
def test_a_handshake_fits_in_the_last_turn(deadline):
    talk = Conversation(LAMP, Pushover(), 0, 140, deadline=deadline)
    for text in [[], [None], ["100"]][deadline - 2]:
        talk.reply(text)
    assert is_handshake(talk.reply("I could stretch to 140 for it, I suppose"))
    assert talk.reply("yes").act == "accept" and talk.deal == 140


def test_a_handshake_that_gets_no_yes_costs_no_turn_and_a_talk_still_ends():
    def bids_answered(handshakes):
        talk = opened(deadline=8)
        assert all(
            is_handshake(talk.reply("I accept, and I will be round at five")) for _ in range(handshakes)
        )
        return [talk.reply("I can do 120").act for _ in range(5)].index("quit")

    assert bids_answered(0) == bids_answered(3) == 3
    talk = opened(deadline=8)
    assert [talk.reply("I accept, and I will be round at five") for _ in range(40)][-1].act == "quit"


def test_it_stands_by_a_handshakes_terms():
    talk = ready("price").negotiate(LAMP, 0, 140, player=Pushover(), firmness=0.5)
    assert talk.reply("I suppose 183 would do, it's for my hall").offer == 183
    assert talk.reply("no").offer == 183 and talk.reply("deal").act == "accept" and talk.deal == 183


@pytest.mark.parametrize(
    ("brief", "slip", "own"),
    [
        (LAMP, 1600, 200),
        (LAMP, 200.01, 200),
        (nego.PriceBrief("buyer", 200, 140), 16, 20),
        (ITEMS, {"book": 0, "hat": 1, "ball": 0}, {"book": 1, "hat": 0, "ball": 3}),
    ],
)
@pytest.mark.parametrize("act", ["propose", "final"])
def test_an_offer_of_more_than_it_asks_gets_its_own_terms(brief, slip, own, act):
    talk = Conversation(brief, Pushover(), 0)
    assert is_handshake(turn := talk.reply(Move(act, slip))) and turn.offer == own
    assert talk.reply("yes").act == "accept" and talk.deal == own


def test_however_often_it_is_made_and_in_a_contract_too():
    talk = opened()
    assert {talk.reply(said).offer for said in ["I can do $1500", Move("propose", 1500)] * 2} == {200}
    talk = opened(CHAIRS, "conceder")
    asked = talk.reply("$12,000, 56 days, no warranty, on order").offer
    assert asked != BEST == talk.turns[0].offer and talk.reply(Move("propose", BEST)).offer == asked


@settings(max_examples=40)
@given(st.sampled_from([LAMP, ITEMS]) | briefs())
def test_its_own_handshake_lies_in_the_grammar_so_two_agents_can_close(brief):
    talk = opened(brief)
    asked = talk.turns[0].offer
    words = talk.reply("ok").text
    mirrored = brief.first_context().mirror(asked)
    if is_handshake(talk.turns[-1]):  # in some briefs "ok" is a value
        other = Conversation(brief, Pushover(), 0)
        other.take_over()
        other.write(move=Move("propose", mirrored))
        other.hand_back()
        assert other.reply(words).act == "accept" and talk.reply(other.turns[-1].text).act == "accept"


def test_an_owners_wording_of_the_handshake_must_spell_the_deal_out():
    assert opened(wordings={"confirm_yes": "Shake on {price}?"}).reply("ok").text == "Shake on $200?"
    with pytest.warns(UserWarning, match="does not spell the deal out"):
        assert re.search(r"\$200", opened(wordings={"confirm_yes": "Shake on it?"}).reply("ok").text)
