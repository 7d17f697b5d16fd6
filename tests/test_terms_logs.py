"""Logs of contracts, and the JobInterview corpus."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import DATA
from served import Talk, client_of, service_on
from test_terms import CHAIRS, EXAMPLE

import nego_offline as nego
from nego_offline import NegoError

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


def test_a_value_that_a_term_lacks_drops_its_dialogue_by_that_reason(tmp_path):
    logs = offers()
    logs.loc[0, "offer_warranty"] = "lifetime"
    assert build(tmp_path, logs).provenance.dropped_ids == {
        "it has a value that the warranty cannot have": ["0"]
    }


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
