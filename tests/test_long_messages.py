"""The limits that bound the cost of a reply, and the long messages that lie within them."""

import pytest

import nego_offline as nego

LAMP = nego.PriceBrief("seller", 200, facts={"colour": "green"})
ITEMS = nego.DivisionBrief({"book": 1, "hat": 2, "ball": 3}, {"book": 4, "hat": 0, "ball": 2})
CONTRACT = nego.TermsBrief(
    {"price": {8000: 45, 12000: 0}, "term": {1: 9, 60: 0}, "support": {"basic": 0, "premium": 9, "***": 5}},
    steps={"price": 100, "term": 1},
    units={"price": "$", "term": "days"},
)
# A brief, the words of an offer, and that offer.
OFFERS = {
    "price": (LAMP, "I can pay $150.", 150),
    "division": (ITEMS, "I take the book and you get the rest.", {"book": 1, "hat": 0, "ball": 0}),
    "terms": (CONTRACT, "We offer $9,000 with premium support.", {"price": 9000, "support": "premium"}),
}
NEWS = "Our office moved across town last spring, and the whole team has been busy with the new building. "
SIGNATURE = (
    "\n\nBest,\nAlex Smith\n----------------------------------------\n"
    "Example Ltd | 14 Mill Lane | 415-555-0132 | alex@example.com\n\n"
    "On 03/04/2024 at 10:15, Sam wrote:\n> Thanks for writing.\n> Call 415-555-0199 or 415-555-0188.\n"
)


def read(brief, text):
    return nego.parse_dialogue([(1, text)], brief)[0]


@pytest.mark.parametrize("game", OFFERS)
def test_a_long_email_is_read(game):
    brief, words, offer = OFFERS[game]
    email = f"Hello Sam,\n\n{NEWS * 35}\n\n{words}{SIGNATURE}"
    assert len(email.split()) > 650
    assert read(brief, email).offer == offer


@pytest.mark.parametrize(
    ("game", "piece", "within", "beyond"),
    [
        *((game, "la ", 980, 1000) for game in OFFERS),
        *((game, "la, ", 230, 260) for game in OFFERS),
        *((game, "and i ", 230, 260) for game in OFFERS),
        *((game, "7 cats ", 110, 130) for game in OFFERS),
        ("price", "seven cats ", 110, 130),
        ("division", "hat ", 470, 500),
        ("terms", "term ", 470, 500),
        ("terms", "basic ", 470, 500),
    ],
)
def test_a_message_with_too_much_in_it_is_not_read(game, piece, within, beyond):
    brief, words, _ = OFFERS[game]
    assert read(brief, f"{piece * within}. {words}").offer
    turn = read(brief, f"{piece * beyond}. {words}")
    assert (turn.act, turn.intent, turn.offer) == ("talk", "unclear", None)


@pytest.mark.parametrize("game", OFFERS)
def test_a_yes_that_is_not_read_gets_a_question(game):
    talk = nego.load_agent(game).negotiate(OFFERS[game][0], seed=0)
    talk.reply(None)
    assert talk.reply("Deal. " * 400).intent == "ask" and not talk.done


def test_an_option_with_no_words_is_still_read():
    assert read(CONTRACT, "***").offer == {"support": "***"}


def test_only_the_first_clauses_are_searched_for_questions():
    def answer(before):
        return nego.Conversation(LAMP, "linear", 0).reply("Hmm. " * before + "What colour is it?").text

    assert "green" in answer(30) and "green" not in answer(50)


def test_a_date_after_a_dash_is_no_amount():
    assert read(CONTRACT, "We offer $9,000.\n-12.03.2024").offer == {"price": 9000}
