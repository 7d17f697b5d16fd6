"""Taking a conversation over, handing it back, and approving its deal."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_closing import CHAIRS, ITEMS, LAMP, is_handshake, ready
from test_floor import Pushover

from nego_offline import Conversation, Move, NegoError
from nego_offline.games.bargaining.scripts import Script


def sale(player="linear", **options):
    talk = Conversation(LAMP, player, 0, 140, **options)
    talk.reply(Move("propose", 100))
    return talk


def taken_over(**options):
    talk = sale(**options)
    talk.take_over()
    return talk


def waiting():
    talk = sale(approval=True)
    assert "approve" in talk.reply(Move("accept")).text and talk.state.status == "pending"
    return talk


def test_the_agent_goes_on_from_the_owners_offer_however_long_people_talked():
    talk = taken_over()
    for _ in range(15):
        talk.reply("is anyone there?")
        talk.write("One moment.")
    talk.write("I can do 160.")
    assert talk.reply("how about 120?").text == "" and talk.turns[-2].offer == 160
    talk.hand_back()
    assert talk.turns[-1].act == "propose" and 140 <= talk.turns[-1].offer <= 160


def test_an_offer_past_the_minimum_must_be_meant_and_the_agent_then_stands_by_it():
    talk = taken_over()
    talk.reply("105")
    for said in (
        {"text": "I can do 120."},
        {"text": "Deal."},
        {"text": "I can do 120 if you collect it"},
        {"move": Move("accept")},
        {"move": Move("final", 120)},
    ):
        with pytest.raises(NegoError, match="past the minimum"):
            talk.write(**said)
    talk.write(move=Move("propose", 120), past_minimum=True)
    talk.hand_back()
    assert "120" in talk.turns[-1].text and talk.reply(Move("propose", 110)).offer == 120
    assert talk.reply("deal").act == "accept" and talk.deal == 120


@pytest.mark.parametrize(
    "correction",
    [{"move": Move("propose", 160)}, {"text": "Sorry, I meant 160"}, {"text": "No, not that! I can do 160"}],
)
def test_a_corrected_typo_leaves_the_minimum_as_it_was(correction):
    talk = taken_over(player=Pushover())
    talk.write(move=Move("propose", 16), past_minimum=True)
    talk.write(**correction)
    talk.hand_back()
    assert talk.reply("125").offer >= 140 and talk.reply(Move("final", 125)).act == "quit"


@pytest.mark.parametrize(
    "said",
    [
        {"text": "sorry, typo"},
        {"text": "ignore that, that offer is withdrawn"},
        {"text": "no, 186"},
        {"text": "186 not 156"},
        {"text": "that was a slip", "move": Move("reject")},
    ],
)
def test_an_offer_that_the_owner_disowns_stands_no_longer(said):
    talk = taken_over()
    talk.write("156")
    talk.write(**said)
    talk.hand_back()
    assert is_handshake(turn := talk.reply("deal")) and turn.offer >= 186


def test_an_offer_that_the_owner_defends_still_stands():
    talk = taken_over()
    talk.write("156")
    talk.write("Sorry, I can't go any lower")
    talk.hand_back()
    assert talk.reply("deal").offer == 156


@pytest.mark.parametrize(
    "words", ["Yes you can pay by card", "Deal", "I accept", "ok", "Deal at 150", "bye for now"]
)
def test_the_owners_typed_words_close_nothing(words):
    talk = taken_over()
    talk.reply("would you take 150?")
    talk.write(words)
    assert talk.state.status == "taken_over"
    talk = waiting()
    talk.take_over()
    talk.write(words)
    assert not talk.done


@pytest.mark.parametrize(
    "words",
    [
        "I can do 170 if you collect it",
        "I'll throw in the shade",
        "It's 170, not 190 or 200",
        "165 plus VAT",
        "The price today is 165",
        "deal",
    ],
)
@pytest.mark.parametrize("in_takeover", [False, True])
def test_after_terms_that_were_not_read_a_yes_goes_through_the_handshake(words, in_takeover):
    talk = taken_over()
    talk.write(words)
    steps = [talk.hand_back, lambda: talk.reply("ok deal")]
    for step in steps[:: -1 if in_takeover else 1]:
        step()
    assert talk.state.status == "open" and talk.turns[-1].intent == "agree"
    assert f"${talk.turns[-1].offer:g}" in talk.turns[-1].text


@pytest.mark.parametrize("words", ["For you, $165.", "I could let it go for 165"])
def test_a_yes_to_the_owners_plain_offer_waits_for_the_owner_and_outlasts_small_talk(words):
    talk = taken_over()
    talk.write(words)
    talk.reply("deal")
    talk.reply("thanks!")
    assert talk.state.status == "pending"
    talk.hand_back()
    assert talk.deal == 165


@pytest.mark.parametrize(
    "words", ["No, sorry, I can't do that.", "I can do 170 if you collect it", "It's sold already"]
)
def test_a_hand_back_does_not_close_a_deal_that_the_owner_has_unsettled(words):
    talk = taken_over()
    talk.reply("deal")
    talk.write(words)
    talk.reply("ok deal")
    talk.hand_back()
    assert not talk.done


@pytest.mark.parametrize(
    "words", ["I retract my acceptance", "scratch that", "and you bring it round", "hmm"]
)
def test_nor_one_after_which_the_partner_said_more_than_a_courtesy(words):
    talk = taken_over()
    for text in ("deal", words, "thanks"):
        talk.reply(text)
    talk.hand_back()
    assert not talk.done


@pytest.mark.parametrize(
    "words",
    [
        "150 is too low",
        "No deal at 150",
        "150? No.",
        "Thanks for your offer of 150",
        "155 won't work",
        "150?!",
        "150...",
        "155 was last week's price",
        "165 a month",
    ],
)
def test_a_price_that_the_owner_refuses_or_qualifies_is_no_offer(words):
    talk = taken_over()
    talk.reply("150")
    talk.write(words)
    assert talk.turns[-1].offer is None


def test_the_owners_yes_to_a_vague_yes_is_a_handshake():
    talk = taken_over()
    talk.reply("Sounds good, how do I pay?")
    talk.write(move=Move("accept"))
    assert is_handshake(talk.turns[-1]) and not talk.done
    talk.reply("ok")
    talk.settle(True)
    assert talk.deal == talk.turns[1].offer


def test_the_owner_cannot_take_a_slip_or_an_offer_with_a_condition():
    for said, cause in [
        (Move("propose", 1600), "more than your side asks"),
        ("150 if you deliver", "nothing to accept"),
    ]:
        talk = taken_over()
        talk.reply(said)
        with pytest.raises(NegoError, match=cause):
            talk.write(move=Move("accept"))


def test_a_hand_back_gives_time_and_withdraws_a_final_offer():
    talk = sale(Script(haste=0, ultimatum=0), deadline=4)
    assert talk.turns[-1].act == "final"
    talk.take_over()
    talk.reply("no")
    talk.hand_back()
    assert talk.turns[-1].act != "quit"
    talk = taken_over(player="hardliner", deadline=4)
    talk.hand_back()
    assert [talk.reply("120").act for _ in range(4)] == ["propose"] * 3 + ["quit"]


@pytest.mark.parametrize(
    "text",
    [
        "Great, thanks. Goodbye!",
        "thanks",
        "deal",
        "Lovely, see you on Saturday then, bye!",
        "When can I pick it up?",
        "Perfect, I'll wait to hear back. No rush, but let me know",
        "Thanks, can't wait!",
        "I'll pick it up at 6",
        "thanks, no more questions",
        Move("talk"),
    ],
)
def test_courtesies_leave_a_deal_pending(text):
    talk = waiting()
    talk.reply(text)
    talk.settle(True)
    assert talk.deal == talk.turns[1].offer


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("I changed my mind, cancel that", "open"),
        (Move("reject"), "open"),
        ("make it 105", "open"),
        ("no deal", "no_deal"),
    ],
)
def test_a_partner_can_withdraw_a_deal_that_waits(text, status):
    talk = waiting()
    assert not is_handshake(talk.reply(text)) and talk.state.status == status
    with pytest.raises(NegoError, match=r"No deal waits|finished"):
        talk.settle(True)


@pytest.mark.parametrize(
    "text",
    [
        "My wife says we can't afford it",
        "I found one elsewhere, bye",
        "only if you deliver",
        "I'm walking away",
    ],
)
def test_in_doubt_it_asks_and_a_yes_makes_the_deal_wait_again(text):
    talk = waiting()
    assert is_handshake(talk.reply(text)) and talk.state.status == "open"
    talk.reply("yes")
    assert talk.state.pending == talk.turns[1].offer


def test_a_deal_whose_terms_changed_must_be_named_to_be_approved():
    talk = Conversation(LAMP, Pushover(), 0, 140, approval=True)
    for price in (190, 150):
        talk.reply(Move("propose", price))
    for seen, cause in [(None, "have changed"), (190, "Another deal")]:
        with pytest.raises(NegoError, match=cause):
            talk.settle(True, seen)
    talk.settle(True, 150)
    assert talk.deal == 150


def test_each_event_has_its_time_and_each_move_its_reason():
    times = (datetime(2030, 1, day, tzinfo=UTC) for day in range(1, 9))
    talk = sale(clock=lambda: next(times))
    for text in ("what colour is it?", "fnord", "1600", "yes"):
        talk.reply(text)
    events = talk.save()["events"]
    assert [event["time"][8:10] for event in events[::2]] == ["01", "02", "03", "04", "05"]
    assert [event["reason"] for event in events[1::2]][:3] == ["chosen", "no_move", "unclear"]


GAMES = {
    "price": (LAMP, 140, st.integers(10, 260)),
    "division": (
        ITEMS,
        5,
        st.fixed_dictionaries({item: st.integers(0, n) for item, n in ITEMS.counts.items()}),
    ),
    "terms": (
        CHAIRS,
        55,
        st.fixed_dictionaries({t.name: st.sampled_from(t.values) for t in CHAIRS.outline.terms}),
    ),
}
WORDS = ["deal", "ok", "yes", "no", "thanks", "hmm, is it new?", "cancel that", "Yes you can pay by card"]


def requests(brief, offers):
    moves = st.builds(Move, st.sampled_from(["propose", "propose", "final"]), offers)
    moves |= st.sampled_from([Move("accept"), Move("accept"), Move("reject"), Move("talk")])
    frames = st.sampled_from(["{}", "I suppose {} would do for us", "{} if you collect it"])
    texts = st.sampled_from(WORDS) | st.builds(
        str.format, frames, offers.map(lambda o: brief.describe(o, "I "))
    )
    return st.one_of(
        st.tuples(st.just("reply"), moves | texts),
        st.tuples(st.just("reply"), moves | texts),
        st.tuples(st.just("write"), texts, st.none(), st.booleans()),
        st.tuples(st.just("write"), st.none(), moves, st.booleans()),
        st.sampled_from([("take_over",), ("take_over",), ("hand_back",), ("settle", True)]),
    )


@pytest.mark.parametrize("game", GAMES)
@settings(max_examples=60)
@given(data=st.data(), eager=st.booleans(), approval=st.booleans())
def test_no_sequence_of_events_passes_the_minimum_unasked_and_each_replays(game, data, eager, approval):
    (brief, minimum, offers), model = GAMES[game], ready(game)
    parts = {"player": Pushover() if eager else model, "clock": lambda: datetime(2030, 1, 1, tzinfo=UTC)}
    talk = model.negotiate(brief, 0, minimum, firmness=0.5 * (not eager), approval=approval, **parts)
    floor, meant, views = brief.floor(minimum), None, {}
    for name, *given_ in data.draw(st.lists(requests(brief, offers), min_size=8, max_size=25)):
        twin, before = model.restore(json.loads(json.dumps(talk.save())), **parts), len(talk.turns)
        for each in (talk, twin):
            with suppress(NegoError):
                getattr(each, name)(*given_)
        assert talk.save() == twin.save() and talk.deal == twin.deal
        for turn in talk.turns[before:]:
            deal = talk.deal if turn.act == "accept" else turn.offer
            if turn.speaker == 0 and deal is not None:
                if name == "write" and deal != meant:  # only the owner's latest offer counts
                    meant = deal if given_[2] else None
                assert brief.worth(deal) >= floor or deal == meant
        if talk.done:
            assert talk.deal is None or not approval or name in ("write", "settle")
            assert talk.deal is None or name != "write" or given_[1] == Move("accept")
            break
        if len(talk.turns) > before and talk.decision:
            views[len(talk.turns) - 1] = talk.decision
    for turn, view in views.items():
        np.testing.assert_array_equal(talk.choice_at(turn).view.observations, view.observations)
