import pytest
from hypothesis import given
from hypothesis import strategies as st

from nego_offline import DivisionBrief, parse_dialogue
from nego_offline.games.division.language.lexicon import PHRASES

BRIEF = DivisionBrief({"book": 1, "hat": 2, "ball": 3}, {"book": 4, "hat": 0, "ball": 2})
OPENING = "the book and three balls for me, the hats for you"


def last_turn(*texts, brief=BRIEF):
    return parse_dialogue([(at % 2, text) for at, text in enumerate(texts)], brief)[-1]


def kept(turn):
    return turn.offer and tuple(turn.offer.values())


@pytest.mark.parametrize(
    ("text", "share"),
    [
        ("i'd like the hats", (0, 2, 0)),
        ("I\u2019d like BOTH hats!", (0, 2, 0)),
        ("gimme two basketballs and the book", (1, 0, 2)),
        ("one hat for me, you take the rest", (0, 1, 0)),
        ("you get the book and i keep whatever is left", (0, 2, 3)),
        ("you may have a ball", (1, 2, 2)),
        ("i could give you both hats in exchange for the book and balls", (1, 0, 3)),
        ("the hats are yours, the rest is mine", (1, 0, 3)),
        ("i keep the book, the balls and the hats are yours", (1, 0, 0)),
        ("everything except the book for me", (0, 2, 3)),
        ("i want everything but one ball", (1, 2, 2)),
        ("one of each for me", (1, 1, 1)),
        ("i get 0 books, 1 hat and 2 balls", (0, 1, 2)),
        ("I want 1 book, no hats and 3 balls.", (1, 0, 3)),
        ("i take nothing", (0, 0, 0)),
        ("you can have everything", (0, 0, 0)),
        ("i take two balls and you take one, plus the hats and the book", (0, 0, 2)),
        ("i ned teh boook and 2 bals", (1, 0, 2)),
        ("i want 2hats and theball", (0, 2, 1)),
        ("hats are worthless to me so i need the balls", (0, 0, 3)),
        ("the book is worth 4 points, so i want the book and a ball", (1, 0, 1)),
        ("i'll take the hats or the balls", (0, 2, 0)),
        ("I want 1 book(s), 2 hat(s) and 0 ball(s).", (1, 2, 0)),
        ("2x hats, 1x ball", (0, 2, 1)),
        ("book=0 hat=2 ball=1", (0, 2, 1)),
        ("books - 1, hats - 0, balls x2", (1, 0, 2)),
        ('{"me": {"book": 1, "hat": 0, "ball": 2}, "you": {"book": 0, "hat": 2, "ball": 1}}', (1, 0, 2)),
        ("I take:\n- 1 book\n- 1 ball\nYou take:\n1. two hats\n2. two balls", (1, 0, 1)),
        ("book: me, hats: you, balls -> me", (1, 0, 3)),
        ("i want book 2 balls", (1, 0, 2)),
        ("me: 1 book, 2 balls. you: 2 hats, 1 ball", (1, 0, 2)),
    ],
)
def test_an_opening_offer(text, share):
    turn = last_turn(text)
    assert (turn.act, kept(turn)) == ("propose", share)


@pytest.mark.parametrize(
    ("text", "act", "share"),
    [
        ("deal", "accept", None),
        ("Okay, that works for me. Thanks!", "accept", None),
        ("not great, but fine", "accept", None),
        ("ok, i'll take the hats", "accept", None),
        ("deal, and i get the rest", "accept", None),
        ("yesss", "accept", None),
        ("sure thing", "accept", None),
        ("you have a deal, bye", "accept", None),
        ("ok bye", "quit", None),
        ("i'm done", "quit", None),
        ("books: 1, hats: 0, balls: 3", "propose", (1, 0, 3)),
        ("no", "reject", None),
        ("i can't accept that", "reject", None),
        ("that is not a good deal", "reject", None),
        ("no deal", "quit", None),
        ("i'm walking away", "quit", None),
        ("no deal, i need the book", "propose", (1, 0, 0)),
        ("ok, but i want a ball too", "propose", (0, 2, 1)),
        ("i need at least one ball", "propose", (0, 2, 1)),
        ("could i get one of the balls?", "propose", (0, 2, 1)),
        ("i want one ball", "propose", (0, 0, 1)),
        ("i get the hats and the book, take it or leave it", "final", (1, 2, 0)),
        ("is that your final offer?", "talk", None),
        ("what are the hats worth to you?", "talk", None),
        ("hats are useless to me", "talk", None),
    ],
)
def test_an_answer(text, act, share):
    turn = last_turn(OPENING, text)
    assert (turn.act, kept(turn)) == (act, share)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "zxqv blorp",
        "what's the deal with airline food",
        "deal?",
        "good morning",
        "big deal",
        "is that fair",
        "please accept my offer",
        "you should accept",
        "be fair",
        "good for you",
        "okay, one sec",
        "ok, books are worth a lot to me",
        "deal, i want the car",
        "do you need the book and the hats?",
        "ok let me think",
        "not sure",
        "maybe ok",
        "deal if you pay me",
        "yes, i am a robot from mars",
        "i want 7 hats",
        "i want -1 hats",
        "i want 1.5 hats",
        "my cat ate the hat yesterday",
        "i want the car and the hats",
        "deal " * 2000,
    ],
    ids=lambda text: text[:30],
)
def test_what_is_not_plain_is_neither_a_yes_nor_an_offer(text):
    assert last_turn(OPENING, text).act == "talk"


def test_a_yes_needs_an_offer_from_the_other_side():
    assert last_turn("deal").act == "talk"
    assert last_turn(OPENING, "hello", "deal").act == "talk"


def test_a_mere_ok_to_an_open_question_closes_no_deal():
    assert last_turn(OPENING, "fnord", "which items do you want?", "ok").act == "talk"
    assert last_turn(OPENING, "fnord", "deal?", "ok").move.act == "accept"


def test_the_dialogue_supplies_what_a_message_leaves_out():
    assert kept(last_turn("i want the hats", "can i have one hat?", "i need both")) == (0, 2, 0)
    assert kept(last_turn(OPENING, "i want the book", "no", "fine")) == (0, 2, 0)
    assert kept(last_turn(OPENING, "i want the book", "i want it all", "back to your first offer")) == (
        0,
        2,
        0,
    )
    assert kept(last_turn(OPENING, "no", "that is my final offer")) == (1, 0, 3)


def test_intents():
    texts = [
        "hi",
        "what do you need?",
        "i need the book",
        "i need the balls",
        "the book for me, the rest for you",
        "no",
        "fnord",
    ]
    turns = parse_dialogue([(at % 2, text) for at, text in enumerate(texts)], BRIEF)
    assert [t.intent for t in turns] == ["greet", "ask", "propose", "counter", "insist", "refuse", "unclear"]


def test_items_follow_the_brief():
    camp = DivisionBrief({"Berry": 3, "water bottle": 2}, {"Berry": 1, "water bottle": 1})
    assert last_turn("i want two berries and a water bottle", brief=camp).offer == {
        "Berry": 2,
        "water bottle": 1,
    }


CAMP = DivisionBrief(dict.fromkeys(("food", "water", "firewood"), 3), {"food": 5, "water": 4, "firewood": 3})


@pytest.mark.parametrize(
    ("text", "act", "share"),
    [
        (
            "Fun! I'd like 2 packages of firewood, 1 food pack and 2 waters since it is cold.",
            "propose",
            (1, 2, 2),
        ),
        ("You take the food and I take the water and the wood", "propose", (0, 3, 3)),
        ("Since you need water, you can have 3 water if I get 3 firewood and 2 food.", "propose", (2, 0, 3)),
        ("I take 2 additional packages of food and 1 water", "propose", (2, 1, 0)),
        ("Hello! I am camping with my 3 kids and we really need extra water.", "talk", None),
        ("There is no food near the site, so we are careful with the water.", "talk", None),
        ("That works for me. I hope you have fun and don't get too cold!", "accept", None),
    ],
)
def test_chatty_talk_about_things_that_are_not_counted_in_ones(text, act, share):
    turn = last_turn("I take 1 food, 1 water and 2 firewood", text, brief=CAMP)
    assert (turn.act, kept(turn)) == (act, share) and (share or turn.intent != "unclear")


def test_irregular_plurals_and_the_last_word_of_a_name():
    brief = DivisionBrief({"mouse": 3, "office_chair": 2}, {"mouse": 1, "office_chair": 1})
    assert kept(last_turn("i take 2 mice and both chairs", brief=brief)) == (2, 2)


def test_names_may_be_plural_or_joined_as_in_a_column():
    brief = DivisionBrief({"batteries": 3, "sleeping_bag": 2}, {"batteries": 1, "sleeping_bag": 1})
    assert kept(last_turn("one battery and the sleeping bags for me", brief=brief)) == (1, 2)


WORDS = [
    *sorted(PHRASES.meanings)[::7],
    *"hat hats book balls 1 2 9 , . ?".split(),
]
messages = st.text() | st.lists(st.sampled_from(WORDS) | st.sampled_from(WORDS[-10:]), max_size=14).map(
    " ".join
)


@given(st.lists(st.tuples(st.integers(0, 1), messages), max_size=8))
def test_any_text_gives_a_well_formed_turn(dialogue):
    for turn in parse_dialogue(dialogue, BRIEF):
        assert (turn.offer is not None) == (turn.act in ("propose", "final"))
        if turn.offer:
            assert list(turn.offer) == list(BRIEF.counts)
            assert all(type(n) is int and 0 <= n <= BRIEF.counts[item] for item, n in turn.offer.items())
