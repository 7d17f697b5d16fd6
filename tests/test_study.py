"""Studies with people, and the loop from a store to the next model."""

import csv
import re
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from served import ITEMS, LAMP, Talk, client_of, service_on

import nego_offline
from nego_offline.logs.reader import read_logs
from nego_offline.server.partner import PER_MINUTE


def visit(client, number):
    """A visitor who accepts the agent's first offer, or for every fourth leaves."""
    link = client.post("/study").json()["link"]
    view = client.get(f"{link}/state").json()
    assert "price-linear" not in str(view) and view["introduction"].startswith("You are the")
    assert client.post(f"{link}/rating", json={"rating": 3}).status_code == 409
    while not view["standing"]:
        view = client.post(f"{link}/messages", json={"text": "what is your best price?"}).json()
    view = client.post(f"{link}/messages", json={"move": {"act": "accept" if number % 4 else "quit"}}).json()
    assert view["done"] and view["code"] is None
    told = re.findall(r"(\d+) at \$([\d,.]*\d)", view["introduction"])  # the scale, given beforehand
    prices, points = zip(*sorted((float(price.replace(",", "")), int(n)) for n, price in told), strict=True)
    promised = np.interp(view["standing"]["offer"], prices, points) if view["status"] == "deal" else 0
    assert view["payoff"] == pytest.approx(promised, abs=0.01)
    rated = [client.post(f"{link}/rating", json={"rating": n}).json() for n in (1 + number % 5, 5)]
    assert rated[0]["code"] == rated[1]["code"] is not None
    return view


def test_a_study_compares_its_agents_and_its_talks_train_the_next_model(nego, tiny, monkeypatch):
    monkeypatch.setitem(PER_MINUTE, "visits", 30)
    client = client_of(service_on("study.db", "price", "linear"), study=True)
    views = [visit(client, number) for number in range(30)]
    assert client.post("/study").status_code == 429
    assert min(Counter(view["heading"].split()[3] for view in views).values()) > 8  # buyers and sellers

    rows = client.get("/results").json()
    assert [(row["model"], row["study"]) for row in rows] == [("price", True), ("price-linear", True)]
    totals = {
        name: sum(row[name]["mean"] * row["finished"] for row in rows)
        for name in ("deal_rate", "partner_payoff", "rating")
    }
    earned = sum(view["payoff"] for view in views)
    assert totals == pytest.approx({"deal_rate": 22, "partner_payoff": earned, "rating": 90})
    assert all(row["payoff"]["low"] < row["payoff"]["mean"] < row["payoff"]["high"] for row in rows)

    assert "30 price dialogues" in nego("export", "study.db", "--out", "served.jsonl").stdout
    buffer = nego_offline.build_buffer("served.h5", logs="served.jsonl")
    payoffs = [each.sum(axis=1) for each in (split.dialogues["payoffs"] for split in buffer.splits.values())]
    assert sum(map(len, payoffs)) == 30 and sum(map(sum, payoffs)) == pytest.approx(22)
    model = nego_offline.offline_train(buffer, "next", **tiny)
    assert Talk(client_of(service_on("study.db", model.path)), "next").say("100?")["heard"]["offer"] == 100


@pytest.mark.parametrize("file", ["logs.csv", "logs.jsonl"])
def test_an_export_reads_back_with_each_outcome_and_text_stays_text(nego, file):
    client = client_of(service_on("talks.db", "price", "division"))
    talks = [Talk(client, brief=LAMP | {"title": "=1+1"}, approval=n > 1) for n in range(5)]
    for talk in talks:
        talk.say("=cmd|' /C calc'!A0\n\"quoted\", \0")
        talk.move("propose", 100)
    talks[0].say("150 if you deliver"), talks[0].say("no"), talks[0].say("no deal")
    for talk in talks[1:]:
        talk.say("deal")
    talks[2].post("approve"), talks[3].post("decline")
    tents = {"counts": {"tent": 1, "sleeping bag": 2}, "values": {"tent": 3, "sleeping bag": 1}}
    splits = [Talk(client, "division", brief) for brief in (ITEMS, tents)]
    for talk, brief in zip(splits, (ITEMS, tents), strict=True):
        while talk.move("propose", brief["counts"])["turn"]["offer"] is None:
            continue
        talk.move("accept")

    assert "has division, price" in nego("export", "talks.db", "--out", file).stderr
    for game, served in {"division": splits, "price": talks[:4]}.items():
        assert nego("export", "talks.db", "--game", game, "--out", file, "--overwrite").exit_code == 0
        read = sorted(
            chain(*read_logs(Path(file)).splits.values()), key=lambda each: int(each.origin.split(":")[1])
        )
        assert [each.outcome == "deal" for each in read] == [
            talk.get()["status"] == "deal" for talk in served
        ]
    assert [each.deal for each in read] == [talk.get()["deal"] for talk in served] and read[0].title == "=1+1"
    if file.endswith(".csv"):
        with open(file, newline="") as rows:
            assert not [cell for row in csv.reader(rows) for cell in row if cell.startswith("=")]
    assert "already" in nego("export", "talks.db", "--game", "price", "--out", file).stderr
    assert (
        nego_offline.export("talks.db", file, game="price", unfinished=True, overwrite=True)["dialogues"] == 5
    )
