"""Logs of contracts, and the JobInterview corpus."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import DATA
from served import Talk, client_of, service_on
from test_terms import CHAIRS, EXAMPLE

import nego_offline as nego
from nego_offline import NegoError, show
from nego_offline.logs.acts import FAR_OFF

TERMS = "price", "delivery", "warranty", "payment"
DEAL = {"price": 10000, "delivery": 28, "warranty": "one year", "payment": "net 30"}
OFFERS = [
    ("us", "offer", 8000, 14, "two years", "net 60"),
    ("them", "counter", "$11,500", "6 weeks", "None ", "Net 30"),
    ("us", "counter", 10000, "28 days", "one year", None),
    ("them", "accept", None, None, None, None),
]
WORDS = [
    ("us", "We'd like $8,000, 14 days, two years of warranty and net 60."),
    ("them", "$11,500, six weeks, no warranty, net 30"),
    ("us", "10k, four weeks and a one year warranty?"),
    ("them", "deal"),
]


def offers(dialogues=4, rows=OFFERS):
    columns = ["dialogue", "speaker", "act", *(f"offer_{term}" for term in TERMS)]
    return pd.DataFrame([(number, *row) for number in range(dialogues) for row in rows], columns=columns)


def build(tmp_path, logs, **options):
    options = {"brief": EXAMPLE, "side": "us"} | options
    return nego.build_buffer(tmp_path / "buffer.h5", logs=logs, overwrite=True, **options)


def earned(buffer):
    split = buffer.split("train")
    end = buffer.game.replay(split.dialogues["scenario"], split.dialogues["moves"])
    return buffer.game.payoffs(end)[:, 0] * 100


def test_offers_in_columns_and_in_words_make_the_same_moves(tmp_path):
    words = pd.DataFrame(
        [(n, *row) for n in range(4) for row in WORDS], columns=["dialogue", "speaker", "text"]
    )
    words = words.assign(**{f"final_{term}": value for term, value in DEAL.items()})
    formal, spoken = build(tmp_path, offers()), build(tmp_path, words)
    assert np.array_equal(*(each.split("train").dialogues["moves"] for each in (formal, spoken)))
    assert earned(formal) == pytest.approx([CHAIRS.points_of(DEAL)] * 3)


def test_the_partners_points_are_inferred_from_its_offers(tmp_path):
    buffer = build(tmp_path, offers())
    price = buffer.split("train").dialogues["scenario"][0, 1, 1]
    assert price[35] > price[20] > price[0] == 0 and "inferred" in " ".join(buffer.provenance.notes)


def test_points_come_from_columns_too(tmp_path):
    logs = offers()
    ours = logs.speaker == "us"
    stated = build(
        tmp_path, logs.assign(terms_brief=ours.map({True: CHAIRS.as_json()})), brief=None, side=None
    )
    assert earned(stated)[0] == pytest.approx(CHAIRS.points_of(DEAL))
    changed = build(tmp_path, logs.assign(**{"points_warranty_one year": ours.map({True: 2})}))
    assert earned(changed)[0] == pytest.approx(CHAIRS.points_of(DEAL) - 10)


@pytest.mark.parametrize(
    ("column", "cell", "reason"),
    [
        ("offer_warranty", "lifetime", "it has a value that the warranty cannot have"),
        ("offer_delivery", -14, "it has a value that the delivery cannot have"),
        ("offer_price", 80000, FAR_OFF),
        ("offer_price", 800, FAR_OFF),
    ],
)
def test_a_mistyped_offer_becomes_talk_and_the_deal_stays(tmp_path, column, cell, reason):
    logs = offers(1)
    logs.loc[0, column] = cell
    buffer = build(tmp_path, logs)
    assert buffer.provenance.repaired_ids == {reason: ["0"]}
    assert buffer.messages().act.tolist() == ["talk", "propose", "propose", "accept"]
    assert earned(buffer) == pytest.approx([CHAIRS.points_of(DEAL)])


def test_a_mistyped_value_that_the_deal_takes_over_is_never_guessed(tmp_path):
    logs = offers(2)
    logs.loc[1, "offer_payment"] = "nett 3"
    assert build(tmp_path, logs).provenance.dropped_ids == {
        "it has a value that the payment cannot have, and it is the deal": ["0"]
    }


def own_terms(count):
    """A contract of so many terms, with its own sizes. We open at the top, and take their answer."""
    names = "rent notice parking heating cleaning storage signage repairs".split()[-count:]
    brief = nego.TermsBrief({name: {1: 0, 1 + count: 10} for name in names}, dict.fromkeys(names, 1))
    top, answer = ({f"offer_{name}": value for name in names} for value in (1 + count, 2))
    rows = [{"speaker": "us", "terms_brief": brief.as_json(), **top}, {"speaker": "them", **answer}]
    return [*rows, {"speaker": "us", "act": "accept"}]


def leases(counts):
    return pd.DataFrame(
        [{"dialogue": n, **row} for n, count in enumerate(counts) for row in own_terms(count)]
    )


def test_each_dialogue_may_have_terms_of_its_own():
    nego.build_buffer("own.h5", logs=[leases([2, 8]).assign(split="train"), leases([4])])
    buffer = nego.load_buffer("own.h5")
    episodes = buffer.episodes()
    assert episodes.payoff.tolist() == pytest.approx([1 / 2, 1 / 8, 1 / 4])
    assert episodes.best_repairs.tolist() == [3, 9, 5] and episodes.best_rent.isna().tolist() == [1, 0, 1]
    assert buffer.messages().terms[:3].tolist() == ["signage: 3; repairs: 3", "signage: 2; repairs: 2", ""]
    assert buffer.transitions().offer[4] == "propose: cleaning: 5; storage: 5; signage: 5; repairs: 5"
    assert "signage, repairs" in show.dialogue(buffer)[0].title
    theirs = buffer.split("train").dialogues["scenario"][:, 1, 1:]
    assert theirs.max(axis=2).clip(min=0).sum(axis=1) == pytest.approx(1)

    redacted = nego.build_buffer("redacted.h5", logs=leases([8, 2]).assign(split="train"), redact=True)
    assert b"signage" not in Path("redacted.h5").read_bytes()
    assert "second price: $10,000" in redacted.transitions().offer[0]
    assert redacted.messages().terms[3] == "package 8"


def test_logs_with_terms_of_their_own_go_through_every_stage(tmp_path, tiny, short_panel):
    assert nego.run(logs=leases([2, 3, 7] * 2), out=tmp_path, **tiny)
    client = client_of(service_on("study.db", tmp_path / "finetuned"), study=True)
    assert "repairs" in client.get(client.post("/study").json()["link"] + "/state").json()["heading"]


@pytest.mark.parametrize(
    ("logs", "options", "cause"),
    [
        (offers(), {"side": None}, "whose brief this is"),
        (offers().drop(columns="offer_payment"), {}, "no column offer_payment"),
        (offers().assign(terms_brief="{}"), {"brief": None}, "row 1.* is no brief"),
    ],
)
def test_logs_that_cannot_be_read_say_why(tmp_path, logs, options, cause):
    with pytest.raises(NegoError, match=cause):
        build(tmp_path, logs, **options)


def test_logs_go_through_every_stage(tmp_path, tiny, short_panel):
    results = nego.run(logs=offers(20), brief=EXAMPLE, side="us", out=tmp_path, **tiny)
    talk = nego.load_agent(tmp_path).negotiate(CHAIRS, 0)
    assert results and talk.reply(None).offer.keys() == DEAL.keys()


def test_jobinterview_is_read_whole(tmp_path):
    if not (DATA / "jobinterview").exists():
        pytest.skip(f"JobInterview is not in {DATA}; set NEGO_DATA_DIR to run this test")
    buffer = nego.build_buffer(tmp_path / "buffer.h5", dataset="jobinterview", data_dir=DATA)
    assert sum(split.dialogues["agreed"].sum() for split in buffer.splits.values()) == 55


def test_a_served_talk_is_exported_as_logs_that_make_a_buffer(tmp_path):
    client = client_of(service_on(store := tmp_path / "store.db", "terms"))
    talk = Talk(client, "terms", json.loads(CHAIRS.as_json()), minimum=40)
    for text in ("delivery in six weeks is key for us", "$11,500, no warranty, net 30", "deal"):
        talk.say(text)
    nego.export(store, tmp_path / "talks.csv")
    buffer = nego.build_buffer(tmp_path / "buffer.h5", logs=tmp_path / "talks.csv")
    assert pytest.approx(CHAIRS.points_of(talk.get()["deal"])) in list(
        100 * buffer.split("train").dialogues["payoffs"][0]
    )
