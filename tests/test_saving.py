"""Structured moves, replaced parts, and conversations that are saved and restored."""

import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_promises import VERSION_1

import nego_offline as nego
from nego_offline import Move, NegoError

POOL = nego.DivisionBrief(
    {"hat": np.int64(2), "ball": 3, "book": 1}, {"book": np.float32(4), "hat": 0, "ball": 2}
)
SALE = nego.PriceBrief("seller", 265, title="Lamp")
# Both draw their moves, so that the random state matters.
DIVIDER, SELLER = nego.load_agent(VERSION_1).as_clone(), nego.load_agent(VERSION_1 / "sale")
ANY = [None, "no", "hello", "fnord", "deal", Move("talk"), Move("reject")]
SAID = {
    "division": [
        *ANY,
        "hats are worthless to me",
        "i need the book and 3 balls",
        Move("propose", dict(POOL.counts)),
    ],
    "price": [*ANY, "I can do $101", "is it new?", Move("propose", 120), Move("propose", 99.5)],
}


def through_a_database(saved):
    """JSON as other tools give it back: with keys in another order, and whole numbers without a point."""
    return json.loads(
        json.dumps(saved, sort_keys=True), parse_float=lambda n: int(n[:-2]) if n.endswith(".0") else float(n)
    )


@pytest.mark.parametrize(("agent", "brief", "minimum"), [(DIVIDER, POOL, 3), (SELLER, SALE, 150.0)], ids=SAID)
@settings(max_examples=25)
@given(data=st.data(), seed=st.integers(0, 99))
def test_a_talk_that_is_restored_before_every_reply_goes_as_an_unbroken_one(
    agent, brief, minimum, data, seed
):
    talk, restored = agent.negotiate(brief, seed, minimum), agent.negotiate(brief, seed, minimum)
    for message in data.draw(st.lists(st.sampled_from(SAID[agent.game.name]), min_size=4, max_size=12)):
        restored = agent.restore(through_a_database(restored.save()))
        assert restored.reply(message) == talk.reply(message)
    restored = agent.restore(restored.save())
    assert (restored.turns, restored.done, restored.deal) == (talk.turns, talk.done, talk.deal)


def test_it_goes_on_in_another_process_even_without_a_seed():
    talk = SELLER.negotiate(SALE, minimum=200, player="boulware")
    talk.reply("I can do $100")
    code = (
        "import json, sys, nego_offline as nego;"
        "talk = nego.load_agent(sys.argv[1]).restore(json.load(sys.stdin), player='boulware');"
        "print(json.dumps([talk.reply(f'${100 + n}?').text for n in range(9)]))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code, SELLER.path], input=json.dumps(talk.save()), text=True
    )
    assert json.loads(printed) == [talk.reply(f"${100 + n}?").text for n in range(9)]


@pytest.fixture
def saved():
    talk = SELLER.negotiate(SALE, 0, 150)
    talk.reply("I can do $100")
    return talk.save()


def test_a_saved_talk_that_lacks_or_has_changed_any_part_is_refused(saved):
    for key in saved:
        for damaged in ({k: v for k, v in saved.items() if k != key}, saved | {key: "?"}, saved | {key: -1}):
            with pytest.raises(NegoError, match="damaged"):
                SELLER.restore(damaged)
    for nonsense in (None, [], json.dumps(saved), saved | {"events": saved["events"][:-1]}):
        with pytest.raises(NegoError, match="damaged"):
            SELLER.restore(nonsense)


def test_so_is_one_of_a_later_version_or_another_model(saved, sales_model):
    with pytest.raises(NegoError, match=r"version 4, newer.*Upgrade"):
        SELLER.restore(saved | {"format_version": 4})
    for other in (sales_model, DIVIDER, SELLER.as_clone()):
        with pytest.raises(NegoError, match="another model"):
            other.restore(saved)
    with pytest.raises(NegoError, match="another player"):
        SELLER.restore(saved, player="linear")


def test_a_move_gets_the_answer_that_its_words_get():
    by_text, by_move = (SELLER.negotiate(SALE, 1, player="conceder") for _ in range(2))
    for text, move in [
        ("I can do $110", Move("propose", 110)),
        ("no", Move("reject")),
        ("deal", Move("accept")),
    ]:
        assert by_text.reply(text).move == by_move.reply(move).move
    assert by_move.deal == by_text.deal is not None
    assert by_move.turns[0] == nego.Turn(1, "", "propose", "formal", 110)


@pytest.mark.parametrize(
    ("agent", "brief", "move", "cause"),
    [
        (SELLER, SALE, Move("accept"), "nothing to accept"),
        (SELLER, SALE, Move("shout"), "one of accept"),
        (SELLER, SALE, Move("talk", 100), "not on the table"),
        *(
            (SELLER, SALE, Move("propose", price), "must be a number")
            for price in (None, -5, 0, "9", True, np.nan, {})
        ),
        (
            DIVIDER,
            POOL,
            Move("propose", {"book": 2, "hat": 0, "ball": 0}),
            "'book' in an offer must be from 0 to 1",
        ),
        (DIVIDER, POOL, Move("final", {"book": 0.5, "hat": 0, "ball": 0}), "'book' in an offer"),
        (DIVIDER, POOL, Move("propose", {"car": 1}), "how many of each"),
        (DIVIDER, POOL, Move("propose", 150), "how many of each"),
        (DIVIDER, POOL, 150, "a text"),
    ],
)
def test_an_illegal_move_is_refused_and_changes_nothing(agent, brief, move, cause):
    talk = agent.negotiate(brief, 0)
    before = talk.save()
    with pytest.raises(NegoError, match=cause):
        talk.reply(move)
    assert talk.save() == before and talk.reply(None) == agent.negotiate(brief, 0).reply(None)


def test_a_yes_may_name_only_the_offer_that_stands():
    talk = SELLER.negotiate(SALE, 0, player="hardliner")
    asked = talk.reply(None).offer
    with pytest.raises(NegoError, match="not on the table"):
        talk.reply(Move("accept", asked - 10))
    assert talk.reply(Move("accept", asked)).act == "accept" and talk.deal == asked


class Stepper:
    """Comes down ten per cent each time, which it knows only by remembering."""

    fingerprint = "first try"

    def act(self, view, rng):
        for memory in view.memory:
            memory["discount"] = memory.get("discount", -0.5) + 0.5
        wanted = np.array([[memory["discount"]] for memory in view.memory])
        return view.best(
            9 * view.move_feature("propose") - np.abs(view.move_feature("discount_given") - wanted)
        )


def test_a_memory_that_is_no_json_plays_and_only_cannot_be_saved():
    class Hoarder(Stepper):
        def act(self, view, rng):
            view.memory[0]["seen"] = view.observations
            return super().act(view, rng)

    talk = nego.Conversation(nego.PriceBrief("seller", 200), Hoarder())
    assert [talk.reply("100").offer for _ in range(3)] == [200, 180, 160]
    with pytest.raises(NegoError, match="plain JSON"):
        talk.save()


def read_german(speaker, text, context):
    return nego.Turn(speaker, text, "propose", "counter", float(text.removesuffix(" Euro")))


def speak_german(speaker, move, context, rng):
    if move.offer == 160:
        raise ConnectionError
    return f"{move.offer:g} Euro"


def test_each_part_can_be_replaced_and_a_part_that_fails_costs_nothing():
    parts = {"reader": read_german, "speaker": speak_german}
    talk = nego.Conversation(nego.PriceBrief("seller", 200), Stepper(), **parts)
    assert talk.reply("100 Euro") == nego.Turn(0, "200 Euro", "propose", "counter", 200)
    talk = nego.Conversation.restore(json.loads(json.dumps(talk.save())), Stepper(), **parts)
    assert talk.reply("110 Euro").text == "180 Euro"
    before = talk.save()
    for text, error in (("120 Euro", ConnectionError), ("-1 Euro", NegoError)):
        with pytest.raises(error):
            talk.reply(text)
        assert talk.save() == before
    with pytest.raises(NegoError, match="another reader"):
        nego.Conversation.restore(before, Stepper(), speaker=speak_german)
