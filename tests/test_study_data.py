"""Every talk of a study becomes data, however its visitor behaves."""

import json
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from served import Clock, Talk, client_of, service_on

import nego_offline as nego
from nego_offline.server.partner import PER_MINUTE

GREETING = "hello! how are you today?"


class Visitor:
    def __init__(self, client, service):
        self.client, self.link = client, client.post("/study").json()["link"]
        self._find = lambda: service.store.find("secret", self.link.rpartition("/")[2])
        self.brief, self.view = self.record.partner, client.get(f"{self.link}/state").json()

    @property
    def record(self):
        return self._find()

    def send(self, **message):
        if not self.view["done"]:
            answer = self.client.post(f"{self.link}/messages", json=message)
            assert answer.status_code == 200, answer.text
            self.view = answer.json()

    def move(self, act, offer=None):
        self.send(move={"act": act, "offer": offer})

    def demand(self, slip=1):
        """A greedy offer, with its first number `slip` times what was meant."""
        brief = self.brief
        if isinstance(brief, nego.PriceBrief):
            return round(brief.listing_price * (1 if brief.selling else 0.4) * slip, 2)
        if isinstance(brief, nego.DivisionBrief):
            return {item: count * slip for item, count in brief.counts.items()}
        best = {term: max(points, key=points.get) for term, points in brief.points.items()}
        return best | {"price": best["price"] * slip}

    def say(self, offer):
        self.send(text=self.brief.describe(offer, "I "))

    def settle(self):
        while not self.view["done"]:
            self.move(*(["accept"] if self.record.state.context.settled.acceptable(1) else ["talk"]))


def haggles(visitor):
    visitor.send(text=GREETING)
    visitor.say(visitor.demand())
    visitor.move("propose", visitor.demand())
    visitor.settle()
    visitor.client.post(f"{visitor.link}/rating", json={"rating": 4})


def leaves_at_once(visitor):
    visitor.move("quit")


def never_answers(visitor):
    pass


def abandons(visitor):
    visitor.move("propose", visitor.demand())
    visitor.send(text="hmm, let me think")


def types_too_much(visitor):
    if isinstance(visitor.brief, nego.DivisionBrief):  # the server takes no such move
        visitor.say(visitor.demand(11))
    else:
        visitor.move("propose", visitor.demand(801))
    visitor.settle()


def types_too_little(visitor):
    if not isinstance(visitor.brief, nego.DivisionBrief):
        visitor.move("propose", visitor.demand(0.01))
    visitor.send(text="no deal")


HABITS = haggles, leaves_at_once, never_answers, abandons, types_too_much, types_too_little


def hold_study(model, monkeypatch, visitors):
    """The records of a study that was held yesterday."""
    monkeypatch.setitem(PER_MINUTE, "visits", visitors)
    (clock := Clock()).move(days=-1)
    client = client_of(service := service_on("study.db", model, clock=clock), study=True)
    records = []
    for _, habit in zip(range(visitors), cycle(HABITS)):
        visitor = Visitor(client, service)
        clock.move(seconds=30)
        habit(visitor)
        records.append(visitor.record)
    return records


def read(file):
    if file.endswith(".csv"):
        return pd.read_csv(file, dtype={"dialogue": str, "checksum": str})
    return pd.DataFrame(map(json.loads, Path(file).read_text().splitlines()))


def column(buffer, name):
    """A column of the dialogues, in the order of the file."""
    tables = [split.dialogues for split in buffer.splits.values()]
    lines = [int(origin.split(":")[1]) for table in tables for origin in table["origin"]]
    return np.concatenate([table[name] for table in tables])[np.argsort(lines)]


def took_the_slip(record):
    """Whether the deal has the price of the visitor's first offer, as a contract's may."""
    slip, deal = next(turn.offer for turn in record.state.turns if turn.speaker), record.state.deal
    return isinstance(deal, dict) and deal["price"] == slip["price"]


@pytest.mark.parametrize("model", ["price", "division", "terms"])
def test_no_talk_of_a_study_is_dropped(model, monkeypatch):
    records = hold_study(model, monkeypatch, 12)
    assert {bool(record.state.spoken) for record in records} == {True, False}
    seats = [each.state.turns[0].speaker if each.state.turns else 1 for each in records]  # the agent's
    slips = [] if model == "division" else records[4::6] + records[5::6]
    mistyped = {each.id for each in slips if not took_the_slip(each)}
    for file in ("talks.csv", "talks.jsonl"):
        assert nego.export("study.db", file)["dialogues"] == 12
        buffer = nego.build_buffer("talks.h5", logs=file)
        assert buffer.provenance.dropped_ids == {}
        assert column(buffer, "agreed").tolist() == [each.status == "deal" for each in records]
        earned = 10 * column(buffer, "payoffs")[np.arange(12), seats]
        assert earned == pytest.approx([each.payoff or 0 for each in records], abs=1e-3) and earned.any()
        assert (column(buffer, "inferred") == -1).all()
        assert {id for ids in buffer.provenance.repaired_ids.values() for id in ids} == mistyped

        rows, first = read(file), records[0]
        assert rows.study.all() and set(rows.checksum) == {first.checksum}
        own = rows[rows.dialogue == first.id]
        assert own.agent_payoff.tolist() == pytest.approx([first.payoff] * len(own))
        assert own.partner_payoff.tolist() == pytest.approx([first.partner_payoff] * len(own))
        assert set((pd.to_datetime(own.ended) - pd.to_datetime(own.started)).dt.seconds) == {30}


def test_only_a_visitor_who_has_long_been_silent_has_abandoned_its_talk():
    (clock := Clock()).move(minutes=-70)
    client = client_of(service := service_on("study.db", "price", clock=clock), study=True)
    gone, _ = Visitor(client, service), Talk(client).say("100?")
    clock.move(minutes=20)
    Visitor(client, service), Talk(client).move("quit")
    nego.export("study.db", "talks.csv")
    marks = read("talks.csv").groupby("dialogue", sort=False).study.first()
    assert marks.tolist() == [True, False] and marks.index[0] == gone.record.id
