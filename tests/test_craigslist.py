import json
from pathlib import Path

import numpy as np
import pytest

from nego_offline import NegoError
from nego_offline.logs.build import corpus_buffer
from nego_offline.logs.datasets import read_dataset

BUYER, SELLER = 0, 1


def sale(*events, price=None, reward=0, target=120):
    """An event is an agent with a text, a formal price, or the name of a button in brackets."""

    def event(agent, what):
        if isinstance(what, str):
            pressed = what.startswith("[")
            return {
                "agent": agent,
                "action": what[1:-1] if pressed else "message",
                "data": None if pressed else what,
            }
        return {"agent": agent, "action": "offer", "data": {"price": what}}

    item = {"Price": 200, "Title": "Bench"}
    sides = [
        {"personal": {"Role": role, "Target": aim}, "item": item}
        for role, aim in (("buyer", target), ("seller", 200))
    ]
    return {
        "scenario": {"kbs": sides},
        "events": [event(*e) for e in events],
        "outcome": {"reward": reward, "offer": {"price": price}},
    }


def read(*sales):
    Path("train.json").write_text(json.dumps(sales))
    return read_dataset("craigslistbargain", Path())


@pytest.mark.parametrize(
    ("events", "reward", "moves"),
    [
        (
            [(BUYER, "hi"), (BUYER, "160?"), (SELLER, "deal"), (BUYER, 160), (SELLER, "[accept]")],
            1,
            "propose 80%,accept",
        ),
        (
            [
                (SELLER, "180"),
                (BUYER, 160),
                (SELLER, "hm"),
                (BUYER, "so?"),
                (SELLER, "[accept]"),
                (BUYER, "[accept]"),
            ],
            1,
            "propose 90%,final 80%,accept",
        ),
        ([(BUYER, 160), (SELLER, "[reject]")], 0, "final 80%,quit"),
        ([(BUYER, None), (BUYER, "hi"), (SELLER, "[quit]")], 0, "talk,quit"),
    ],
)
def test_words_and_formal_events_become_moves(events, reward, moves):
    buffer = corpus_buffer(read(sale(*events, price=160, reward=reward)))
    played = buffer.split("train").dialogues["moves"][0]
    assert ",".join(buffer.game.action_names[move] for move in played[played >= 0]) == moves
    assert buffer.provenance.report["train"]["repaired"] == {}
    assert buffer.transitions().reward.sum() == reward


def test_rewards_come_from_the_recorded_price_and_not_the_nearest_offer():
    buffer = corpus_buffer(read(sale((SELLER, 163), (BUYER, "[accept]"), price=163, reward=1)))
    np.testing.assert_allclose(buffer.transitions().reward, [43 / 80, 37 / 80])
    assert buffer.episodes().price.tolist() == [163, 163]


def test_unusable_dialogues_are_counted_by_reason():
    hello = BUYER, "hi"
    corpus = read(
        sale(hello), sale(), sale(hello, reward=1), sale(hello, target=None), sale(hello, target=300)
    )
    assert len(corpus.splits["train"]) == 1 and sorted(corpus.dropped["train"].values()) == [1, 1, 2]


def test_an_unknown_event_is_not_passed_over():
    shouted, odd = sale((BUYER, "hi")), sale((BUYER, "hi"), (SELLER, "[barter]"))
    shouted["events"][0]["action"] = "MESSAGE"
    corpus = read(shouted, odd)
    assert len(corpus.splits["train"]) == 1 and "an event that is no" in next(iter(corpus.dropped["train"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ('[\n{"events": [', "line 2"),
        ("{}", "no list"),
        ("[]", "no usable"),
        ("[{}]", "dialogue 1: it has no 'scenario'"),
    ],
)
def test_a_broken_file_is_named(text, message):
    Path("train.json").write_text(text)
    with pytest.raises(NegoError, match=message):
        read_dataset("craigslistbargain", Path())
