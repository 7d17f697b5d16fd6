import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from test_parser import BRIEF, messages

from nego_offline import DivisionBrief, parse_dialogue
from nego_offline.core.registry import language_of
from nego_offline.core.turn import Move
from nego_offline.games.division.game import DivisionGame

GAME = DivisionGame()
ACTS = ["propose", "final", "accept", "reject", "talk", "quit"]
ITEMS = ("book", "hat", "ball")
MISLEADING = {
    "propose/propose": {"You take {mine}, I take {yours}.": 50},
    "propose/counter": {"Okay. I get {mine} and you get the rest.": 50},
    "reject/refuse": {"No deal.": 50},
}


@st.composite
def situations(draw):
    """A dialogue of any words so far, and a move that could follow it."""
    counts = {item: draw(st.integers(item == "book", 4)) for item in ITEMS}
    brief = DivisionBrief(counts, dict.fromkeys(ITEMS, 1))
    said = messages | st.sampled_from(["i want the book", "you get the book", "no", "deal"])
    dialogue = draw(st.lists(st.tuples(st.integers(0, 1), said), max_size=4))
    context = brief.first_context()
    for turn in parse_dialogue(dialogue, brief):
        context = context.after(turn)
    assume(not ((context.last and context.last.in_doubt) or context.in_question))  # those are asked about
    acts = ["propose", "final", "reject", "talk", "quit"] + ["accept"] * bool(context.acceptable(0))
    act = draw(st.sampled_from(acts))
    share = {item: draw(st.integers(0, count)) for item, count in counts.items()}
    return brief, dialogue, context, act, share if act in ("propose", "final") else None


def say(brief, speaker, move, context, templates, seed=0):
    return language_of(brief).speaker(templates, {})(speaker, move, context, np.random.default_rng(seed))


def templates_of(buffer):
    train, game = buffer.split("train"), buffer.game
    scenarios = train.dialogues["scenario"][train.messages["dialogue"]]
    return game.spec.language.mine_templates(game, train.messages, scenarios)


def mined_from_openings(texts):
    labels = ["propose"] * len(texts)
    messages = {"text": texts, "act": labels, "intent": labels}
    return GAME.spec.language.mine_templates(
        GAME, messages, GAME.draw_scenarios(len(texts), np.random.default_rng(0))
    )


def check_round_trip(situation, templates, seed):
    brief, dialogue, context, act, offer = situation
    text = say(brief, 0, Move(act, offer), context, templates, seed)
    heard = parse_dialogue([*dialogue, (0, text)], brief)[-1]
    said_back = offer is not None and offer == context.acceptable(0) and heard.act == "accept"
    assert not heard.in_doubt and (said_back or (heard.act, heard.offer) == (act, offer)), text
    return text


@settings(max_examples=200)
@given(situations(), st.sampled_from([{}, MISLEADING]), st.integers(0, 99))
def test_what_the_agent_says_parses_back_to_its_move(situation, templates, seed):
    check_round_trip(situation, templates, seed)


NAMES = (
    "food, water, Firewood, apples, sleeping_bag, tent, box, glass, TV, pack, deal, rest, share, "
    "type a, mp3 player, caf\u00e9, cap, hat, points, day, item1, item2, t-shirt, offer, items, wood"
)


@settings(max_examples=150)
@given(st.data(), st.lists(st.sampled_from(NAMES.split(", ")), min_size=2, max_size=5, unique=True))
def test_so_do_moves_over_any_items(data, items):
    counts = {item: data.draw(st.integers(1, 12)) for item in items}
    brief = DivisionBrief(counts, dict.fromkeys(items, 1))
    context, dialogue = brief.first_context(), []
    for speaker, act in enumerate(
        [data.draw(st.sampled_from(["propose", "final"])), data.draw(st.sampled_from(ACTS))]
    ):
        offer = (
            {item: data.draw(st.integers(0, n)) for item, n in counts.items()}
            if act in ("propose", "final")
            else None
        )
        dialogue.append((speaker, say(brief, speaker, Move(act, offer), context, {})))
        heard = parse_dialogue(dialogue, brief)[-1]
        assert (heard.act, heard.offer) == (act, offer)
        context = context.after(heard)


def test_mined_wordings_are_among_those_that_it_uses():
    templates = mined_from_openings(["i'd love 2 hats , and the book is yours"] * 2)
    assert templates == {"propose/propose": {"I'd love {mine}, and {yours} is yours.": 2}}
    move = Move("propose", {"book": 1, "hat": 1, "ball": 3})
    texts = [say(BRIEF, 0, move, BRIEF.first_context(), templates, seed) for seed in range(12)]
    assert any(text.endswith("I'd love 1 book, 1 hat and 3 balls, and 1 hat is yours.") for text in texts)


@pytest.mark.parametrize(
    ("text", "uses"),
    [
        ("i take the hats and you get the book", 1),
        ("i take the hats", 5),
        ("i take the hats , you get the book , it is worthless", 5),
        ("i take the hats and you get the book , dummy", 5),
    ],
)
def test_rare_partial_and_revealing_messages_make_no_template(text, uses):
    assert not any(mined_from_openings([text] * uses).values())
