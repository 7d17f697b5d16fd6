"""Contracts in words: the brief, the reader, the speaker and the shipped agent."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import nego_offline as nego
from nego_offline import Conversation, Move, NegoError, TermsBrief
from nego_offline.agents.conversation import converse
from nego_offline.arena.play import play_against
from nego_offline.games.bargaining.scripts import Script
from nego_offline.games.multi_issue.bidding import TARGETS
from nego_offline.games.terms.game import TermsGame

EXAMPLE = Path(__file__).parents[1] / "examples" / "made-up-procurement.toml"
CHAIRS = TermsBrief.load(EXAMPLE)
BEST = {"price": 8000, "delivery": 14, "warranty": "two years", "payment": "net 60"}
JOB = TermsBrief(
    {
        "salary": {20: 40, 50: 0},
        "workplace": {"Tokyo": 0, "Sydney": 9, "Seoul": 3},
        ("position", "company"): {
            ("designer", "Acme"): 20,
            ("designer", "Initech"): 0,
            ("engineer", "Acme"): 5,
            ("engineer", "Initech"): 12,
        },
    },
    {"salary": 1},
    {"salary": "$/hour"},
)
AGENT = nego.load_agent("terms")


def opened(brief=CHAIRS, player="hardliner", **options):
    talk = Conversation(brief, player, 0, **options)
    talk.reply(None)
    return talk


@st.composite
def briefs(draw):
    words = st.sampled_from(
        "price delivery lead_time warranty Colour deal no. 2nd-tier Größe notice term".split()
    )
    options = st.sampled_from(
        [
            "none",
            "yes",
            "no",
            "one year",
            "2 years",
            "net 30",
            "red",
            "dark red",
            "A",
            "B",
            "deal",
            "New York",
            3,
            12.5,
        ]
    )
    points, steps, units = {}, {}, {}
    for name in draw(st.lists(words, min_size=1, max_size=5, unique=True)):
        if draw(st.booleans()):
            low, steps[name] = (
                draw(st.sampled_from([-4, 0, 1, 14, 8000])),
                draw(st.sampled_from([0.25, 1, 7, 500])),
            )
            ends = [low, low + steps[name] * draw(st.integers(1, 20))]
            units[name] = draw(st.sampled_from(["", "$", "€", "days", "%", "$/hour", "kg", "EUR"]))
        else:
            ends = draw(st.lists(options, min_size=2, max_size=4, unique=True))
        points[name] = {value: draw(st.integers(-10, 40)) for value in ends}
    assume(any(len(set(table.values())) > 1 for table in points.values()))
    return TermsBrief(points, steps, units)


def opposed(brief):
    return replace(brief, points={n: {v: -p for v, p in t.items()} for n, t in brief.points.items()})


def test_points_are_linear_between_values_and_a_pair_has_its_own():
    assert CHAIRS.points_of(BEST | {"price": 9000, "delivery": 21}) == pytest.approx(33.75 + 21.5 + 18 + 12)
    job = {"salary": 50, "workplace": "Tokyo", "position": "engineer", "company": "Initech"}
    assert (JOB.points_of(job), JOB.points_of(job | {"company": "Acme"})) == (12, 5)


def test_a_brief_loads_alike_from_toml_and_json_however_they_were_saved(tmp_path):
    fields = json.loads(CHAIRS.as_json()) | {"Reservation": 35, "facts": dict(CHAIRS.facts)}
    (tmp_path / "a.JSON").write_text(json.dumps(fields), encoding="utf-8-sig")
    (tmp_path / "b.toml").write_text(EXAMPLE.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert TermsBrief.load(tmp_path / "a.JSON") == TermsBrief.load(tmp_path / "b.toml") == CHAIRS


def test_a_genius_profile_is_a_brief(holiday):
    brief, profile = TermsBrief.load(holiday / "hiker.xml"), nego.load_domain(holiday).profiles[0]
    best = opened(brief).turns[0].offer
    assert list(best) == [issue.name for issue in profile.issues] and brief.points_of(best) == pytest.approx(
        100
    )


@pytest.mark.parametrize(
    ("points", "steps", "cause"),
    [
        ({"colour": {"red": 1}}, {}, "'colour' needs points for two"),
        ({"colour": {"red": 1, "blue": "many"}}, {}, "'colour' must be numbers"),
        ({"colour": {"red": 1, "blue": float("nan")}}, {}, "'colour' must be numbers"),
        ({"colour": {"red": 1, "Red": 2}}, {}, "'colour' needs two options"),
        ({"price": {10: 1, 25: 0}}, {"price": 4}, "step of 'price', 4, does not fit"),
        ({"price": {10: 1, 25: 0}}, {"price": 0}, "step of 'price'"),
        ({"price": {10: 1, "dear": 0}}, {"price": 5}, "'price' has a step"),
        ({"price": {0: 1, 10**12: 0}}, {"price": 1}, "'price' has over 2,001 values"),
        ({"price": {10: 1, 25: 0}}, {"prize": 5}, "step for 'prize'"),
        ({"a & b": {"x & y": 1, "z & w": 0}}, {}, "pair 'a & b' needs points"),
    ],
)
def test_a_bad_brief_is_refused_with_the_terms_name(points, steps, cause):
    with pytest.raises(NegoError, match=cause):
        TermsBrief(points, steps)


def test_a_minimum_that_no_package_meets_is_refused_with_the_best():
    with pytest.raises(NegoError, match=r"minimum of 101 .* price: \$8,000"):
        AGENT.negotiate(CHAIRS, minimum=101)


@pytest.mark.parametrize(
    ("brief", "text", "changes"),
    [
        (CHAIRS, "same, but four weeks", {"delivery": 28}),
        (CHAIRS, "$11,500, six weeks, no warranty", {"price": 11500, "delivery": 42, "warranty": "none"}),
        (CHAIRS, "can you do 11k and net 30?", {"price": 11000, "payment": "net 30"}),
        (CHAIRS, "12 months of warranty", {"warranty": "one year"}),
        (CHAIRS, "payment in a month", {"payment": "net 30"}),
        (CHAIRS, "I can't do 14 days, but 21 works", {"delivery": 21}),
        (CHAIRS, "9000, sorry, I meant 9500", {"price": 9500}),
        (CHAIRS, "two more weeks and $500 more", {"price": 8500, "delivery": 28}),
        (CHAIRS, "add a week to the delivery", {"delivery": 21}),
        (CHAIRS, "two weeks is impossible, we need at least four", {"delivery": 28}),
        (JOB, "$38/hour", {"salary": 38}),
        (JOB, "30 dollars an hour in Seoul", {"salary": 30, "workplace": "Seoul"}),
        (JOB, "Tokyo or Seoul, as an engineer", {"workplace": "Seoul", "position": "engineer"}),
    ],
)
def test_a_partial_offer_changes_the_standing_package(brief, text, changes):
    talk = opened(brief)
    talk.reply(text)
    assert talk.turns[1].move == Move("propose", talk.turns[0].offer | changes)


@pytest.mark.parametrize(
    ("brief", "text", "answer"),
    [
        (CHAIRS, "payment is net 45", "net 30, net 60 or on order"),
        (JOB, "how about Paris?", "Seoul, Sydney or Tokyo"),
        (CHAIRS, "9000 if you pay our shipping", "these terms alone"),
        (CHAIRS, "$10,000 including installation", "these terms alone"),
        (CHAIRS, "for 2000 chairs I could do 9000", "these terms alone"),
        (CHAIRS, "I can do €9000", "these terms alone"),
        (CHAIRS, "So you want 9000 from me, and I cannot accept that", "$8,000"),
        (CHAIRS, "how many chairs?", "200 chairs"),
    ],
)
def test_what_is_no_offer_is_answered_and_never_rounded_into_one(brief, text, answer):
    talk = opened(brief)
    reply = talk.reply(text)
    assert answer in reply.text and reply.offer in (None, talk.turns[0].offer)
    assert talk.turns[1].offer is None or talk.turns[1].in_doubt


def test_a_value_that_fits_two_terms_gets_a_question():
    days = {10: 5, 30: 0}
    talk = opened(
        TermsBrief(
            {"setup": days, "notice": days}, {"setup": 5, "notice": 5}, {"setup": "days", "notice": "days"}
        )
    )
    assert "the setup or the notice?" in talk.reply("make it 20 days").text
    talk.reply("the notice")
    assert talk.turns[-2].offer == {"setup": 10, "notice": 20}


def test_a_term_that_was_never_named_is_proposed_and_not_assumed():
    talk = AGENT.negotiate(CHAIRS, 0)
    reply = talk.reply("$8,000 and 14 days, deal?")
    assert talk.turns[0].offer == {"price": 8000, "delivery": 14}
    assert reply.act == "propose" and reply.offer.keys() == BEST.keys()


def test_it_spells_a_package_out_before_it_closes_on_a_change():
    talk = opened(player="conceder")
    asked = talk.reply("$12,000, 56 days, no warranty, payment on order").offer
    better = next(term for term in BEST if asked[term] != BEST[term])
    assert talk.reply(f"Your terms, but {CHAIRS.describe({better: BEST[better]})}").move == Move(
        "propose", asked
    )
    assert CHAIRS.describe(asked)[1:] in talk.turns[-1].text and not talk.done
    assert talk.reply("deal").act == "accept" and talk.deal == asked


def test_it_gives_way_on_the_term_that_the_partner_cares_about():
    brief = TermsBrief(
        {"price": {10: 10, 20: 0}, "delivery": {100: 10, 200: 0}}, {"price": 1, "delivery": 10}
    )

    def concession(term):
        talk = opened(brief, Script(haste=3, taste="generous"))
        return talk.reply(f"price 20, delivery 200. The {term} is key for us").offer

    assert concession("price")["price"] > 10 == concession("delivery")["price"]


def test_a_package_starts_its_sentence_with_a_capital_in_any_alphabet():
    brief = TermsBrief({"\u00e9tat": {"used": 10, "new": 0}, "colour": {"red": 5, "blue": 0}})
    assert ". \u00c9tat: used; colour: red." in opened(brief).turns[-1].text


def test_it_says_on_which_terms_it_moves():
    talk = opened(player="conceder")
    reply = talk.reply("$12,000, 56 days, no warranty, payment on order")
    moved = [name for name in BEST if reply.offer[name] != BEST[name]]
    assert f"the {moved[0]}" in reply.text and "point" not in reply.text


@settings(max_examples=40, deadline=None)
@given(briefs(), st.integers(0, 99), st.sampled_from(["linear", "random", "conceder"]))
def test_every_sentence_reads_back_as_its_move(brief, seed, player):
    talks = (
        Conversation(brief, player, seed, deadline=8),
        Conversation(opposed(brief), "linear", seed, deadline=8),
    )
    converse(*talks)
    context = brief.first_context()
    for turn in talks[0].turns:
        closes = turn.act == "quit" or turn.intent == "agree"  # the grammar reads these
        closes |= turn.offer is not None and turn.offer == context.acceptable(0)  # a yes in other words
        assert turn.speaker or closes or AGENT.reader(0, turn.text, context).move == turn.move, turn.text
        context = context.after(turn)
    assert not [turn.text for turn in talks[0].turns if turn.intent == "unclear"]
    assert talks[0].deal == talks[1].deal


@settings(max_examples=40, deadline=None)
@given(briefs(), st.floats(0, 1), st.sampled_from([0, 0.5, 1]), st.randoms(use_true_random=False))
def test_no_offer_or_deal_is_below_the_minimum(brief, share, firmness, rng):
    best = opened(brief).turns[0].offer
    minimum = brief.points_of(best) - share * brief.unit
    talk = AGENT.negotiate(brief, rng.randrange(99), minimum, firmness=firmness, deadline=10)
    while not talk.done:
        package = {term.name: rng.choice(term.values) for term in brief.outline.terms}
        part = brief.describe(dict([rng.choice(list(package.items()))]))
        talk.reply(rng.choice([brief.describe(package), part, part, Move("final", package), "deal", "no"]))
    own = [turn.offer for turn in talk.turns if turn.speaker == 0 and turn.offer]
    assert all(brief.points_of(package) >= minimum - 1e-6 for package in filter(None, [*own, talk.deal]))


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 999))
def test_each_target_stands_for_a_package_that_meets_it(seed):
    game = TermsGame()
    state = game.init(game.draw_scenarios(8, np.random.default_rng(seed)))
    assert (game.menu(state).worth >= TARGETS - 1e-4).all()


def test_a_saved_talk_goes_on_as_it_would_have():
    talk = AGENT.negotiate(JOB, 3, 30)
    for text in ("salary matters most to me", "$45 in Tokyo", "not Sydney"):
        talk.reply(text)
    restored = AGENT.restore(json.loads(json.dumps(talk.save())))
    assert restored.reply("44 then") == talk.reply("44 then")


@pytest.mark.parametrize("rounds", [4, 15])
def test_the_shipped_agent_earns_more_than_a_script_in_short_talks_and_long(rounds):
    game, rng = TermsGame(deadline=2 * rounds), np.random.default_rng(0)
    scenarios, panel = game.draw_scenarios(240, rng), list(game.spec.scripts.panel.values())
    seats, against = np.divmod(np.arange(240) % (2 * len(panel)), len(panel))

    def earned(player):
        moves = play_against(game, player, panel, scenarios, against, seats, rng)
        return game.payoffs(game.replay(scenarios, moves))[np.arange(240), seats].mean()

    assert earned(AGENT) > earned(game.spec.scripts.baselines["linear"])


def test_chat_needs_only_a_brief_and_its_log_makes_a_buffer(tmp_path):
    for _ in range(2):
        lines, said = iter(["$11,000, 42 days, one year, net 30", "deal"]), []
        log = tmp_path / "talks.csv"
        talk = nego.chat(
            brief=EXAMPLE, explain=True, log=log, ask=lambda _, lines=lines: next(lines), say=said.append
        )
        assert talk.deal and "top moves" in "".join(said) and "your points" not in said[0]
    buffer = nego.build_buffer(tmp_path / "talks.h5", logs=log)
    assert all(split.dialogues["agreed"].all() for split in buffer.splits.values())


def test_a_chat_reports_a_deal_in_a_sentence_that_starts_with_a_capital():
    brief = nego.TermsBrief({"price": {8000: 50, 12000: 0}, "état": {"new": 0, "used": 9}}, {"price": 100})
    assert brief.deal_text(brief, {"price": 9000, "état": "new"}).startswith("Deal. Price")
