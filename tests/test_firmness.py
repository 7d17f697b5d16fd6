"""Pressure moves no player past its mandate, however much that player would like to give in."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_floor import Pushover, answers, named_deals, players, prices

import nego_offline
from nego_offline import Conversation, DivisionBrief, Move, NegoError, PriceBrief
from nego_offline.core.mandate import Mandate, Mandated, remembered
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.games.price.limits import BASELINES, Sales

LAMP = PriceBrief("seller", 200)
BIKE = PriceBrief("seller", 1000)
POOL = DivisionBrief({"book": 1, "hat": 2, "ball": 3}, {"book": 4, "hat": 0, "ball": 2})
STORED = Path(__file__).with_name("fixtures") / "version-1"


class Stonewall:
    """Asks for the most that it may, and never accepts."""

    def act(self, view, rng):
        return view.best(view.move_feature("propose") * (2 - view.move_feature("generosity")))


def asks(talk, texts):
    return [offer for offer in (talk.reply(text).offer for text in texts) if offer]


def firm(player):
    def mandate(view, rng):
        luck = remembered(view, "luck", rng.random(len(view.actions)))
        return Mandate(0.5, limit=remembered(view, "limit", np.full(len(luck), np.nan)), luck=luck)

    return Mandated(player, mandate)


def test_a_buyer_who_never_moves_gets_a_third_of_the_way_at_most_and_then_a_goodbye(sales_model):
    for seed in range(10):
        talk = sales_model.negotiate(LAMP, seed, 140, firmness=0.5, player=Pushover())
        assert min(asks(talk, ["I can do $100"] * 10)) >= 180
        assert talk.deal is None and len(talk.turns) <= 10
        assert "sorry" in talk.turns[-1].text.lower() and "thank" in talk.turns[-1].text.lower()


def test_without_firmness_any_gain_beats_none():
    talk = Conversation(LAMP, Pushover(), 0, 140, firmness=0)
    talk.reply("My final offer is $140")
    assert talk.deal == 140


@pytest.mark.parametrize("words", ["no", "no, that is a stupid price", "hello?", "is it heavy?"])
def test_words_alone_earn_nothing(words):
    talk = Conversation(BIKE, Pushover(), 0, 500, firmness=0.5)
    assert len(set(asks(talk, ["I can do $450", *[words] * 3]))) == 1


@pytest.mark.parametrize(
    ("brief", "offers"), [(BIKE, (500, 600, 700)), (PriceBrief("buyer", 1000, 600), (1000, 900, 800))]
)
def test_a_concession_gets_one_in_return(brief, offers):
    moving, still = (Conversation(brief, Stonewall(), 0, firmness=0.5) for _ in range(2))
    first, *later = asks(moving, [Move("propose", price) for price in offers])
    assert brief.worth(later[-1]) <= brief.worth(later[0]) < brief.worth(first)
    assert set(asks(still, [Move("propose", offers[0])] * 3)) == {first}


def test_the_threshold_is_private_to_each_talk_and_never_the_minimum():
    def sells(price, seed, manner):
        talk = Conversation(LAMP, Pushover(), seed, 140, firmness=0.5)
        while not talk.done:
            talk.reply(Move(manner, price))
        return talk.deal == price

    for manner in ("final", "propose"):
        chances = {
            price: np.mean([sells(price, seed, manner) for seed in range(30)]) for price in (145, 160, 177)
        }
        assert chances[145] == 0 < chances[160] < chances[177] == 1
        assert (200 - 160) / 60 * chances[160] < 0.5


def test_it_answers_an_offer_with_one_and_never_asks_for_one_twice_running():
    class Evasive:
        def act(self, view, rng):
            return view.best(
                view.move_feature("talk") + view.move_feature("reject") + view.move_feature("propose") / 2
            )

    talk = Conversation(POOL, Evasive(), 0, firmness=0.5)
    greedy = Move("propose", {"book": 1, "hat": 2, "ball": 3})
    said = None, Move("talk"), greedy, greedy, Move("reject"), Move("talk"), Move("talk")
    acts = "talk propose propose propose talk propose talk"
    assert [talk.reply(each).act for each in said] == acts.split()
    assert talk.reply("deal").act == "accept"  # its offer still stands


def test_it_leaves_nobody_who_has_yet_to_make_an_offer():
    class Curt:
        def act(self, view, rng):
            return view.best(view.move_feature("quit") + view.move_feature("propose") / 2)

    talk = Conversation(LAMP, Curt(), 0, 140, firmness=0.5)
    assert [talk.reply(each).act for each in (None, "too expensive", "no", "no")] == ["propose"] * 4
    assert "quit" in [talk.reply("I can do $100").act for _ in range(2)]


@pytest.mark.parametrize(
    ("target", "minimum", "least"), [(700, None, 500), (300, None, 300), (250, 270, 200)]
)
def test_a_buyer_opens_at_half_the_listing_or_more_unless_its_target_is_lower(target, minimum, least):
    talk = Conversation(PriceBrief("buyer", 1000, target), Stonewall(), 0, minimum, firmness=0.5)
    assert least * (minimum is None) <= max(asks(talk, [None, Move("talk")])) <= least


@pytest.mark.parametrize("ending", ["quit", "final"])
def test_it_throws_no_deal_away_that_it_may_take(ending):
    class Rash:
        def act(self, view, rng):
            return view.best(
                2 * view.move_feature(ending)
                + view.move_feature("propose")
                - view.move_feature("generosity") / 9
            )

    talk = Conversation(PriceBrief("buyer", 1000, 600), Rash(), 0, 950, firmness=0.5)
    while not talk.done:
        assert talk.reply(Move("propose", 700)).act in ("propose", "accept")
    assert talk.deal == 700


def test_a_divider_leaves_something_and_takes_no_worthless_item_back():
    class Fickle:
        def act(self, view, rng):
            first = view.feature("has_asked")[:, None] == 0
            return view.best(
                view.move_feature("propose")
                * (
                    9
                    + view.move_feature("hoarded") * np.where(first, -1, 1)
                    + view.move_feature("own_payoff")
                )
            )

    assert sum(Conversation(POOL, Stonewall(), 0, firmness=0.5).reply(None).offer.values()) == 5
    offers = asks(
        Conversation(POOL, Fickle(), 0, firmness=0.5),
        [None, Move("propose", {"book": 1, "hat": 2, "ball": 2})],
    )
    assert [offer["hat"] for offer in offers] == [0, 0]


def test_a_new_bid_within_its_limit_frees_it_to_close_the_gap():
    class Eager:
        def act(self, view, rng):
            return view.best(view.move_feature("propose") * (1 + view.move_feature("generosity")))

    def counter(bid):
        return np.mean(
            [
                Conversation(BIKE, Eager(), seed, 400, firmness=0.5).reply(Move("propose", bid)).offer
                for seed in range(8)
            ]
        )

    assert counter(650) < 750 < 820 <= counter(150)


@settings(max_examples=150)
@given(players, st.sampled_from(["buyer", "seller"]), st.floats(30, 320), st.floats(0, 1), st.data())
def test_the_minimum_holds_at_any_firmness(player, role, minimum, firmness, data):
    talk = Conversation(PriceBrief(role, 265, 180), player, 0, minimum, firmness=firmness)
    deals = named_deals(talk, data.draw(st.lists(prices | answers, max_size=10)))
    assert all(price >= minimum if role == "seller" else price <= minimum for price in deals)


@pytest.mark.parametrize("minimum", [None, 199, 200, 210])
def test_the_firmest_seller_still_sells_at_its_best_price(minimum):
    talk = Conversation(LAMP, Pushover(), 0, minimum, firmness=1)
    talk.reply(Move("final", max(200, minimum or 0)))
    assert talk.deal


def test_no_bully_takes_much_even_from_a_pushover():
    test_set = EvaluationSet.of(game := nego_offline.make_game("division"), count=60)

    def most_taken(player):
        return max(
            test_set.play(player, bully).partner_payoff.mean()
            for bully in game.spec.scripts.pressure.values()
        )

    assert most_taken(Pushover()) == pytest.approx(1)
    assert most_taken(firm(Pushover())) < 0.7


@pytest.mark.parametrize("player", [firm(Pushover()), *BASELINES.values()])
def test_with_two_limits_no_deal_passes_either(player):
    sales = Sales.play(player, EvaluationSet.of(nego_offline.make_game("price"), count=20))
    assert 0.1 < (sales.surplus < 0).mean() < 0.4 and sales.agreed.any()
    assert not sales.agreed[sales.surplus < -1e-4].any()
    assert sales.figures()["deals_past_a_limit"]["mean"] == 0


def test_a_model_without_a_mandate_keeps_to_its_limit_too():
    plain = nego_offline.load_agent(STORED / "sale").with_mandate(0)
    sales = Sales.play(plain, EvaluationSet.of(plain.game, count=20))
    assert plain.mandate is None and sales.agreed.any() and sales.figures()["deals_past_a_limit"]["mean"] == 0


def test_the_check_on_limits_catches_a_player_without_one():
    sales = Sales.play(Pushover(), EvaluationSet.of(nego_offline.make_game("price"), count=20))
    assert sales.figures()["deals_past_a_limit"]["mean"] > 0.1


def test_a_restored_talk_keeps_its_threshold_and_style(sales_model):
    for seed in range(8):
        talk = sales_model.negotiate(LAMP, seed, 140, firmness=0.7, style="aggressive")
        saved = json.loads(json.dumps(talk.save()))
        same = sales_model.restore(saved)
        assert (saved["mandate"]["firmness"], saved["mandate"]["alpha"]) == (0.7, 0.9)
        assert same.reply(Move("final", 165)) == talk.reply(Move("final", 165))
        assert (same.decision.mandate == talk.decision.mandate).all()


def test_no_model_gives_its_minimum_away_by_default(model, sales_model, buffer, tiny):
    stored, clone = (
        nego_offline.load_agent(STORED / "sale"),
        nego_offline.offline_train(buffer, "bc", algo="bc", **tiny),
    )
    assert [each.card.firmness for each in (model, clone, sales_model, stored)] == [0.35, 0.35, 0.5, 0.5]
    assert not any(
        stored.negotiate(BIKE, seed, 250).reply(Move("final", 251)).act == "accept" for seed in range(9)
    )
    assert sales_model.with_mandate(style="conservative").card.firmness == 0.3
    assert model.with_mandate(0.8).with_mandate(style="conservative").card.firmness == 0.8
    for seed in range(5):
        assert (
            min([200, *asks(stored.negotiate(LAMP, seed, 140, firmness=0.5), ["I can do $100"] * 5)]) >= 180
        )


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"firmness": 1.5}, "firmness must be a number from 0 to 1, not 1.5"),
        ({"firmness": float("nan")}, "firmness must be"),
        ({"firmness": "high"}, "firmness must be"),
        ({"alpha": -0.1}, "alpha must be a number from 0 to 1"),
        ({"style": "rude"}, "Unknown style 'rude'"),
        ({"style": "neutral", "alpha": 0.5}, "not both"),
        ({"style": "aggressive", "player": "linear"}, "A style is a model's"),
        ({"minimum": 500}, r"No deal can meet the minimum of 500: its best offer is \$250"),
    ],
)
def test_a_bad_mandate_is_refused_with_its_cause(sales_model, asked, message):
    with pytest.raises(NegoError, match=message):
        sales_model.negotiate(LAMP, **asked)


def test_a_stored_model_has_only_its_own_style():
    stored = nego_offline.load_agent(STORED / "sale")
    assert stored.negotiate(LAMP, 0, style=stored.card.style).reply(None) == stored.negotiate(LAMP, 0).reply(
        None
    )
    with pytest.raises(NegoError, match="has only one style"):
        stored.negotiate(LAMP, alpha=0.8)
    with pytest.raises(NegoError, match="Firmness is for the division or price or terms game"):
        nego_offline.load_agent("trade-2m").with_mandate(0.5)


def test_the_commands_take_a_mandate_and_show_both_panels(nego, sales_model, short_panel):
    sale = "--role", "buyer", "--listing-price", 200, "--minimum", 140, "--first", "you", "--seed", 0
    chat = nego(
        "chat",
        "--model",
        sales_model.path,
        *sale,
        "--firmness",
        1,
        "--style",
        "aggressive",
        typed="$150, final offer\n",
    )
    assert chat.exit_code == 0 and "No deal. You and the agent" in chat.stdout
    assert "from 0 to 1" in nego("chat", "--model", sales_model.path, "--firmness", 2).output

    shown = nego("evaluate", "--model", sales_model.path, "--firmness", 1).stdout
    assert all(words in shown for words in ("Against clone, steady", "Under pressure", "private budget"))
    result = nego_offline.evaluate(sales_model, firmness=1, opponent="pressure")
    assert result["opponents"] == ["wall-8"] and result["overall"]["agent"]["agreement"]["mean"] < 0.05
    assert (
        result["package_version"] == sales_model.card.package_version == nego("--version").stdout.split()[-1]
    )
