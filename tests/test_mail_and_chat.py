"""Contracts and a shop's chat as people write them, and the replies that they get."""

from dataclasses import replace
from pathlib import Path

import pytest

import nego_offline as nego
from nego_offline import Conversation, Move, NegoError, TermsBrief

BRIEFS = Path(__file__).with_name("fixtures") / "messages" / "briefs"
BOXES, CHAIRS, JOB, RENEWAL, RENT, SAAS, SUPPLY = (
    TermsBrief.load(BRIEFS / f"{name}.toml") for name in "boxes chairs job renewal rent saas supply".split()
)
SOFA = nego.PriceBrief(
    "seller",
    400,
    title="Grey sofa",
    currency="£",
    facts={"age": "Three years old.", "warranty": "One year from the shop.", "colour": "Slate grey."},
)
# The writer's last offer and the agent's.
BEFORE = {
    id(BOXES): ((1.1, 50000, 35, "prepayment", "EXW"), (0.85, 30000, 14, "net 60", "DAP")),
    id(CHAIRS): ((11000, 42, "none", "on order"), (8500, 14, "two years", "net 60")),
    id(JOB): ((120000, 30, 4, "May", "Staff Engineer"), (100000, 22, 1, "March", "Engineer")),
    id(RENEWAL): ((50000, 36, "upfront", "premium", 8), (40000, 12, "net 60", "premium", 2)),
    id(RENT): ((1400, 24), (800, 36)),
    id(SAAS): ((60000, 36, "quarterly", "standard", 6), (45000, 12, "monthly", "premium", 2)),
    id(SUPPLY): ((11500, 50, 6), (9000, 20, 24)),
}
TERMS = nego.load_agent("terms")


def last_offers(brief):
    return [dict(zip(brief.points, values, strict=True)) for values in BEFORE[id(brief)]]


def read(brief, text):
    own, ours = map(brief.describe, last_offers(brief))
    return nego.parse_dialogue([(1, own), (0, ours), (1, text)], brief)[-1]


def opened(brief, player="linear", **options):
    talk = Conversation(brief, player, 0, **options)
    talk.reply(None)
    return talk


@pytest.mark.parametrize(
    ("brief", "text", "changes"),
    [
        (BOXES, "We can do a lead time of 6 weeks. This quote is valid for 7 days.", {"lead time": 42}),
        (RENEWAL, "The uplift would be capped at 7%. Renewal is on 1 March.", {"uplift cap": 7}),
        (RENEWAL, "I can take 10% off", {"price": 45000}),
        (SAAS, "We can do $14,000 per quarter.", {"price": 56000}),
        (SAAS, "How about $30 per seat per month?", {"price": 54000}),
        (RENT, "I could do $300 a week", {"rent": 1300}),
        (
            SUPPLY,
            "1. Price: $10,500\n2. Delivery: 40 days\n3. Warranty: 12 months",
            {"price": 10500, "delivery": 40, "warranty": 12},
        ),
        (SUPPLY, "We can deliver in 6 weeks and 2 days.", {"delivery": 44}),
        (SAAS, "We could cap the uplift at 4½%.", {"uplift cap": 4.5}),
        (JOB, "I'd accept $115,000. I now do 6 working days a week.", {"salary": 115000}),
        (CHAIRS, "We can come down from $11,000 to $10,000.", {"price": 10000}),
        (CHAIRS, "We can shorten the delivery by 7 days.", {"delivery": 35}),
        (
            RENEWAL,
            "We can do $46,000. Premium support is not included.",
            {"price": 46000, "support": "standard"},
        ),
        (RENEWAL, "$48,300", {"price": 48300}),
        (BOXES, "That comes to €49,000 in total for the 50,000 boxes.", {"unit price": 0.98}),
        (
            BOXES,
            "We can offer €1,020 per thousand, delivered at place.",
            {"unit price": 1.02, "incoterms": "DAP"},
        ),
    ],
)
def test_a_message_changes_its_writers_own_last_offer(brief, text, changes):
    assert read(brief, text).offer == last_offers(brief)[0] | changes


@pytest.mark.parametrize("text", ["Your terms, but at $9,500", "$9,500 and the rest of your offer is fine."])
def test_one_that_points_to_our_offer_changes_that(text):
    assert read(CHAIRS, text).move == Move("propose", last_offers(CHAIRS)[1] | {"price": 9500})


@pytest.mark.parametrize(
    ("brief", "text"),
    [
        (RENEWAL, "We can do $38,000 per quarter."),
        (SAAS, "We can do $38,000 per quarter."),
        (RENT, "$500 a week"),
    ],
)
def test_a_price_for_another_period_is_never_taken_as_it_stands(brief, text):
    turn = read(brief, text)
    assert turn.in_doubt or not {38000, 500} & set((turn.offer or {}).values())


def test_quoted_mail_signatures_and_telephones_say_nothing_but_a_postscript_does():
    quote = "\n\nOn Mon, 3 Mar 2025 at 10:15, Sam wrote:\n> Price: $8,500; delivery: 14 days"
    mail = "Hi Sam,\n\nWe can do $10,400.\n\nBest regards,\nAlex\n12 Mill Lane, open 7 days\n"
    assert read(CHAIRS, mail + quote).offer == last_offers(CHAIRS)[0] | {"price": 10400}
    assert read(CHAIRS, f"{mail}P.S. We can deliver in 28 days.{quote}").offer["delivery"] == 28
    assert read(CHAIRS, "Hi,\nThanks, we can do $10,400.").offer["price"] == 10400
    assert read(CHAIRS, "We accept. Tel. +31 77 555 0100").move == Move("accept")


def test_a_statement_against_a_fact_is_a_condition():
    assert "100 seats" in read(RENEWAL, "We can do $42,000 for 100 seats.").condition
    assert read(RENEWAL, "We can do $42,000 for the 200 seats.").condition is None


@pytest.mark.parametrize("best", ["A", "B"])
def test_of_several_packages_it_answers_the_best_by_its_name(best):
    good, bad = "$8,500, 14 days, two years, net 60", "$12,000, 56 days, no warranty, on order"
    a, b = (good, bad) if best == "A" else (bad, good)
    talk = opened(CHAIRS)
    reply = talk.reply(f"Option A: {a}.\nOption B: {b}.")
    assert talk.turns[1].offer["price"] == 8500 and f"Option {best}" in reply.text and not talk.done


def test_a_value_between_steps_is_worth_what_the_line_gives_and_can_close():
    offer = {"price": 8250, "delivery": 14, "warranty": "two years", "payment": "net 60"}
    assert CHAIRS.points_of(offer) == pytest.approx(100 - 45 * 250 / 4000)
    talk = opened(CHAIRS, "conceder")
    talk.reply(CHAIRS.describe(offer))
    assert talk.deal == offer


def test_a_value_past_our_best_end_is_welcome_and_is_kept():
    talk = opened(CHAIRS, "hardliner")
    reply = talk.reply("$7,500, 56 days, no warranty, on order")
    assert talk.turns[1].offer["price"] == 7500 == reply.offer["price"]


def test_a_value_past_our_worst_end_gets_a_counter_offer_whatever_the_rest_gives():
    talk = opened(CHAIRS, "conceder", minimum=0)
    for _ in range(6):
        reply = talk.reply("$8,000, 70 days, two years, net 60")
        assert talk.turns[-2].offer["delivery"] == 70 and reply.offer["delivery"] <= 56


def test_a_talk_begins_at_the_briefs_opening_under_its_title_and_never_asks_for_more(tmp_path):
    text = (BRIEFS / "chairs.toml").read_text().replace("[points]", 'title = "office chairs"\n[points]')
    (tmp_path / "brief.toml").write_text(f'{text}\n[opening]\nprice = 9000\nwarranty = "one year"\n')
    talk = TERMS.negotiate(TermsBrief.load(tmp_path / "brief.toml"), 0)
    first = talk.reply(None)
    assert "office chairs" in first.text and (first.offer["price"], first.offer["warranty"]) == (
        9000,
        "one year",
    )
    while not talk.done:
        offer = talk.reply("$12,000, 56 days, no warranty, on order").offer
        assert not offer or (offer["price"] >= 9000 and offer["warranty"] != "two years")
    assert TERMS.restore(talk.save()).brief == talk.brief


@pytest.mark.parametrize(
    ("opening", "cause"),
    [
        ({"cost": 1}, "values for some of"),
        ({"price": 7000}, "price cannot be 7000"),
        ({"price": 12000, "delivery": 56}, "under the reservation"),
    ],
)
def test_a_bad_opening_is_refused(opening, cause):
    with pytest.raises(NegoError, match=cause):
        replace(CHAIRS, opening=opening)


def test_only_ground_that_is_given_is_called_a_concession_and_the_package_is_named_once():
    first = Conversation(CHAIRS, "hardliner", 0).reply("$12,000, 56 days, no warranty, net 60").text
    later = opened(CHAIRS, "conceder").reply("$12,000, 56 days, no warranty, on order")
    assert not any(word in first for word in ("move", "your way", "ground"))
    assert later.text.count(f"${later.offer['price']:,}") == 1


def test_an_email_gets_an_email_and_a_second_yes_with_the_same_signature_closes():
    talk, frame = opened(CHAIRS), "Hi Sam,\n\n{}\n\nBest regards,\nAlex Stone\nSales | alex@example.com"
    reply = talk.reply(frame.format("We accept your offer."))
    assert reply.text.startswith("Hello,\n\n") and reply.text.endswith("Kind regards") and not talk.done
    quote = "\n\nOn Mon, 3 Mar 2025, Sam wrote:\n> " + reply.text.replace("\n", "\n> ")
    assert talk.reply(frame.format("Yes, confirmed.") + quote).act == "accept" and talk.deal == reply.offer


@pytest.mark.parametrize(
    "ending",
    [
        "Best regards,\nAlex\nSubject To Board Approval",
        "Best regards,\nAlex\nP.S. only if you collect",
        "Thanks,\nwe need a 50% deposit first",
        "Thanks,\nAlex\n\n> no, not at that price",
    ],
)
def test_nothing_in_an_emails_frame_is_ever_passed_over_to_close(ending):
    talk = opened(CHAIRS)
    for _ in range(3):
        talk.reply(f"Hi,\n\nYes, deal.\n\n{ending}")
    assert talk.deal is None


@pytest.mark.parametrize(
    ("text", "said", "unsaid"),
    [
        ("We're on a budget, would you consider £300?", "£", "know"),
        ("how much is it?", "£400", "name a price"),
        ("I'll take it", "£400, with no other terms", "name a price"),
        ("how many years old is it?", "Three years old", "One year"),
        ("Does it come with a footstool?", "find out", "Slate"),
        ("Hola, ¿me lo dejas en 300? Puedo recogerlo mañana.", "English", "300"),
    ],
)
def test_a_shops_first_reply_fits(text, said, unsaid):
    for seed in range(3):
        reply = nego.load_agent("price").negotiate(SOFA, seed).reply(text).text
        assert said in reply and unsaid not in reply


@pytest.mark.parametrize(
    "brief", [SOFA, CHAIRS, nego.DivisionBrief({"hat": 2}, {"hat": 1})], ids=lambda b: type(b).__name__
)
@pytest.mark.parametrize(
    "text",
    [
        "Please delete my data",
        "Can I talk to a real person?",
        "Your service is terrible and I want to complain.",
    ],
)
def test_a_request_for_a_person_is_told_so_and_makes_no_move(brief, text):
    talk = opened(brief)
    left, reply = talk.state.left, talk.reply(text)
    assert talk.turns[1].intent == "person" and reply.move == Move("talk") and "a person" in reply.text
    assert talk.state.left == left and talk.state.asked == talk.turns[0].offer


@pytest.mark.parametrize("text", ["That's the best we can do", "make me an offer", "what do you propose?"])
def test_words_that_are_no_yes_get_no_handshake(text):
    talk = opened(CHAIRS)
    talk.reply("$11,500, 49 days, no warranty, on order")
    reply = talk.reply(text)
    assert reply.intent != "agree" and "follow" not in reply.text


def test_an_offer_that_was_asked_about_still_gives_the_terms_that_the_answer_leaves_out():
    talk = nego.Conversation(CHAIRS, "hardliner", 0)
    talk.reply(None)
    assert "net 30, net 60 or on order" in talk.reply("$10,500, 28 days, one year warranty, net 45").text
    talk.reply("net 30 then")
    assert talk.turns[-2].offer == {
        "price": 10500,
        "delivery": 28,
        "warranty": "one year",
        "payment": "net 30",
    }


@pytest.mark.parametrize(
    ("unit", "name", "text", "value", "shown"),
    [
        ("days", "vacation", "I'd like 5 weeks of vacation", 25, "25 days"),
        ("hours/month", "hours", "We can do 6 hours a week", 26, "26 hours/month"),
        ("weeks", "lead time", "Lead time - 150 days", 21.43, "150 days"),
        ("$/month", "fee", "The fee is $324 for the year", 27, "$27/month"),
    ],
)
def test_a_value_is_converted_to_its_terms_unit(unit, name, text, value, shown):
    brief = nego.TermsBrief({name: {20: 9, 30: 0}, "seats": {"A": 1, "B": 0}}, {name: 1}, {name: unit})
    opening = nego.Conversation(brief, "hardliner", 0).reply(None).text
    offer = nego.parse_dialogue([(0, opening), (1, text)], brief)[1].offer
    assert offer[name] == pytest.approx(value, abs=0.005) and shown in brief.outline.describe(offer)


@pytest.mark.parametrize(
    ("text", "price"),
    [("ill give you 25 each", 100), ("ok ill have two of them for 110", None), ("100 for the pair", None)],
)
def test_a_price_is_for_a_whole_lot(text, price):
    brief = nego.PriceBrief("seller", 120, title="Set of 4 oak chairs")
    turn = nego.parse_dialogue([(0, "I'm asking $115"), (1, text)], brief)[1]
    assert (None if turn.in_doubt else turn.offer) == price


@pytest.mark.parametrize(
    "text", ["two for 300?", "2 for $300", "can I get two for 170?", "both for 180", "I need 2. 190?"]
)
def test_a_price_for_several_of_one_thing_binds_nobody(text):
    talk = nego.Conversation(nego.PriceBrief("seller", 200, title="Lamp"), "conceder", 0)
    assert talk.reply(text).offer is None and talk.turns[0].condition
