"""Taking a conversation over, handing it back, and approving its deal."""

import json

import numpy as np
import pytest
from served import ITEMS, LAMP, agents

from nego_offline import DivisionBrief, Move, NegoError, PriceBrief
from nego_offline.agents.conversation import AGENT
from nego_offline.agents.supervised import Supervised


def sale(approval=False, player="linear"):
    talk = Supervised(PriceBrief(**LAMP), player, 0, 140)
    talk.approval = approval
    talk.receive(Move("propose", 100))
    return talk


def test_the_agent_goes_on_from_the_owners_offer_however_long_people_talked():
    talk = sale()
    talk.taken_over = True
    for _ in range(15):
        talk.receive("is anyone there?")
        talk.speak("One moment.")
    talk.speak("I can do 160.")
    talk.receive("how about 120?")
    assert talk.turns[-1].speaker != AGENT and talk.turns[-2].offer == 160
    talk.hand_back()
    assert talk.turns[-1].act == "propose" and 140 <= talk.turns[-1].offer <= 160
    assert talk.owners_turns == [*range(3, 32, 2), 32]


def test_only_a_move_takes_the_owner_past_the_minimum_and_the_agent_then_stands_by_it():
    talk = sale()
    talk.taken_over = True
    talk.receive("105")
    for words in ("I can do 120.", "Deal."):
        with pytest.raises(NegoError, match="past the minimum"):
            talk.speak(words)
    talk.speak(move=Move("propose", 120))
    assert "120" in talk.turns[-1].text
    talk.hand_back()
    talk.receive(Move("propose", 110))
    assert talk.turns[-1].offer == 120
    talk.receive("deal")
    assert talk.deal == 120


def test_a_yes_waits_for_an_owner_who_has_taken_over_and_outlasts_small_talk():
    talk = sale()
    asked, talk.taken_over = talk.turns[-1].offer, True
    talk.receive("deal")
    talk.receive("thanks!")
    assert talk.pending and not talk.done
    talk.hand_back()
    assert talk.deal == asked


def test_an_offer_with_a_condition_is_not_accepted_after_a_takeover():
    talk = sale()
    talk.taken_over = True
    talk.receive("200 if you deliver")
    talk.speak("Let me check.")
    talk.hand_back()
    talk.receive("hello?")
    assert not talk.done and talk.table.offers[1] == 100


@pytest.mark.parametrize(
    ("then", "done", "pending"),
    [("thanks", False, True), ("no deal", True, False), ("make it 105", False, False)],
)
def test_a_partner_can_withdraw_a_deal_that_waits(then, done, pending):
    talk = sale(approval=True)
    talk.receive(Move("accept"))
    assert talk.pending and "approve" in talk.turns[-1].text
    talk.receive(then)
    assert (talk.done, talk.pending, talk.deal) == (done, pending, None)


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_takeovers_keeps_the_floor_and_replays_the_same(seed):
    rng = np.random.default_rng(seed)
    name, brief, minimum = [("price", PriceBrief(**LAMP), 140), ("division", DivisionBrief(**ITEMS), 4)][
        seed % 2
    ]
    model = agents(name)[0].model
    talk = Supervised(brief, model, seed, minimum)
    talk.approval, floor, seen = seed % 3 == 0, brief.floor(minimum), {}

    def draw_move():
        act = rng.choice(["propose", "final", "accept", "reject", "talk"], p=[0.6, 0.03, 0.07, 0.15, 0.15])
        share = {item: int(rng.integers(count + 1)) for item, count in ITEMS["counts"].items()}
        offer = share if seed % 2 else int(rng.integers(80, 200))
        return Move(str(act), offer if act in ("propose", "final") else None)

    while not talk.done and len(talk.turns) < 40:
        twin = Supervised.restore(json.loads(json.dumps(talk.save())), model)
        move, step, before = draw_move(), rng.random(), len(talk.turns)
        try:
            for each in (talk, twin):
                if step < 0.25:
                    each.hand_back() if each.taken_over else setattr(each, "taken_over", True)
                elif step < 0.55 and each.taken_over:
                    each.speak(move=move)
                else:
                    each.receive(move)
        except NegoError as error:
            assert "nothing to accept" in str(error)
            continue
        assert talk.save() == twin.save() and (talk.pending, talk.deal) == (twin.pending, twin.deal)
        if len(talk.turns) > before and (last := talk.turns[-1]).speaker == AGENT:
            worth = brief.worth(last.offer or talk.deal) if last.offer or talk.deal else np.inf
            if len(talk.turns) - 1 in talk.owners_turns:
                floor = min(floor, worth)
            else:
                assert worth >= floor and not (talk.approval and talk.deal)
                seen[len(talk.turns) - 1] = talk.decision if last.act == "propose" else None
    for turn, view in seen.items():
        if view is not None:
            np.testing.assert_array_equal(talk.deciding(turn).decision.observations, view.observations)
