import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_parser import BRIEF, messages
from test_promises import VERSION_1

from nego_offline import DivisionBrief, NegoError, load_agent, parse_dialogue
from nego_offline.agents.conversation import Conversation
from nego_offline.games.bargaining.scripts import BargainingScripts, RandomPlayer, Script
from nego_offline.talk.state import FREE_ASIDES

BASELINES = BargainingScripts.baselines
BEST = {"book": 1, "hat": 0, "ball": 3}


def talk_with(player, seed=0):
    return Conversation(BRIEF, player, seed)


def test_a_plain_deal_ends_the_talk_and_later_replies_repeat_the_close():
    talk = talk_with(BASELINES["hardliner"])
    assert (talk.reply(None).offer, talk.done, talk.deal) == (BEST, False, None)
    closing = talk.reply("deal")
    assert (closing.act, closing.offer, talk.done, talk.deal) == ("accept", None, True, BEST)
    assert talk.reply("wait, i want it all") == closing and talk.deal == BEST


def test_the_agent_accepts_a_good_offer_and_spells_the_deal_out():
    talk = talk_with(BASELINES["hardliner"])
    assert talk.reply("I take the hats, and you get the rest").text.endswith(
        ". I take 1 book and 3 balls, and you get 2 hats."
    )
    assert talk.deal == BEST


def test_the_agent_stands_by_an_offer_that_is_said_back_to_it():
    talk = talk_with(BASELINES["hardliner"])
    talk.reply(None)
    assert talk.reply("so i get the hats?").intent == "agree" and not talk.done
    assert talk.reply("yes").act == "accept" and talk.deal == BEST


@pytest.mark.parametrize("text", ["", "fnord wibble", "i want 9 hats", "word " * 5000], ids=range(4))
def test_words_that_it_cannot_read_get_a_question(text):
    talk = talk_with(BASELINES["conceder"])
    talk.reply(None)
    answer = talk.reply(text)
    assert answer.act == "talk" and answer.text.endswith("?") and not talk.done
    assert talk.reply("deal").act == "accept"


@pytest.mark.parametrize(
    ("remark", "sign"), [("the book is worthless to me", -1), ("the book is worth a lot to me", 1)]
)
def test_a_remark_on_values_shifts_the_belief(remark, sign):
    beliefs = []

    class Listener:
        def act(self, view, rng):
            beliefs.append(view.feature("partner_share:book")[0])
            return BASELINES["linear"].act(view, rng)

    for text in ("hello", remark):
        talk_with(Listener()).reply(text)
    assert sign * (beliefs[1] - beliefs[0]) > 0.1


def test_quitting_ends_the_talk():
    talk = talk_with(BASELINES["linear"])
    assert (talk.reply("no deal, goodbye").act, talk.done, talk.deal) == ("quit", True, None)


@pytest.mark.parametrize("opening", [None, "hi"])
@pytest.mark.parametrize("text", ["i want everything", "fnord", None])
def test_the_deadline_ends_the_talk(opening, text):
    talk = talk_with(BASELINES["hardliner"])
    turns = [talk.reply(opening)] + [talk.reply(text) for _ in range(10 + FREE_ASIDES)]
    last = [turn.act for turn in turns].index("quit")
    assert last == (10 if opening is None else 9) + FREE_ASIDES * (text == "fnord") and talk.deal is None
    assert ["last round" in turn.text for turn in turns[:last]] == [False] * (last - 1) + [True]


def test_a_final_offer_is_final():
    talk = talk_with(Script(haste=0, ultimatum=0))
    turns = [talk.reply(text) for text in (None, *["the balls for me, the rest for you"] * 3)]
    assert [(turn.act, turn.offer) for turn in turns] == [("final", BEST)] * 3 + [("quit", None)]
    assert talk_with(BASELINES["hardliner"]).reply("i take the balls, final offer").act == "quit"


said = messages | st.sampled_from(
    ["i want the hats", "i need one ball", "no", "deal", "hi", "the book or no deal"]
)


@settings(max_examples=50)
@given(st.lists(st.none() | said, min_size=11, max_size=11), st.integers(0, 999))
def test_any_talk_ends_and_its_transcript_bears_out_the_result(texts, seed):
    talk = talk_with(RandomPlayer(), seed)
    for text in texts + [None] * FREE_ASIDES:
        turn = talk.reply(text)
        assert talk.done == (turn.act in ("accept", "quit"))
    assert talk.done and (talk.deal is not None) == (turn.act == "accept")
    read = parse_dialogue([(turn.speaker, turn.text) for turn in talk.turns], BRIEF)
    for heard, said in zip(read, talk.turns, strict=True):
        assert heard.move == said.move or (heard.act == "accept" and said.offer)  # terms said back are a yes
    if talk.deal:
        last = [turn for turn in talk.turns if turn.offer and not turn.in_doubt][-1]
        assert talk.deal == {i: BRIEF.counts[i] - n if last.speaker else n for i, n in last.offer.items()}


def test_two_loaded_agents_agree_through_text_alone(model):
    agent, deals = load_agent(str(model.path)), 0
    for counts, *values in model.game.draw_scenarios(20, np.random.default_rng(0)).astype(int).tolist():
        pool = dict(zip(model.game.items, counts, strict=True))
        briefs = [DivisionBrief(pool, dict(zip(pool, own, strict=True))) for own in values]
        first, second = (
            agent.negotiate(briefs[0], seed=0, firmness=0),
            Conversation(briefs[1], BASELINES["conceder"], 0),
        )
        text = None
        while not (first.done and second.done):
            text = second.reply(first.reply(text).text).text
        assert (first.deal is None) == (second.deal is None)
        if first.deal:
            deals += 1
            assert {item: first.deal[item] + second.deal[item] for item in pool} == pool
    assert deals >= 5


def test_the_order_and_scale_of_a_brief_do_not_matter(model):
    other = DivisionBrief({"ball": 3, "hat": 2, "book": 1}, {"hat": 0, "book": 100, "ball": 50})
    talks = [model.negotiate(brief, seed=1) for brief in (BRIEF, other)]
    first, second = (talk.reply("i want the book") for talk in talks)
    assert (first.act, first.offer) == (second.act, second.offer)
    for seen in ("observations", "actions"):  # a barely trained model makes one move of many different views
        np.testing.assert_allclose(*(getattr(talk.decision, seen) for talk in talks), atol=1e-6)


@pytest.mark.parametrize(
    ("brief", "message"),
    [
        (DivisionBrief({"food": 1}, {"food": 1}), "divides.*book"),
        (DivisionBrief({"book": 5, "hat": 1, "ball": 1}, BRIEF.values), "at most 4 of 'book'"),
        ({"book": 1}, "cannot use a dict"),
    ],
)
def test_a_brief_that_a_model_of_fixed_items_cannot_play_is_refused(brief, message):
    with pytest.raises(NegoError, match=message):
        load_agent(VERSION_1).negotiate(brief)
