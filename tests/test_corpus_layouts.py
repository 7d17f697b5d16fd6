"""The published corpora as Hugging Face has them, and downloads that fail."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests
from conftest import DATA, fault

from nego_offline import NegoError, Turn
from nego_offline.games.division.dealornodeal import FILES
from nego_offline.logs.datasets import read_dataset

LINE = (
    "<input> 1 4 2 0 3 2 </input> <dialogue> THEM: i'd like the hats and the book <eos> YOU: deal <eos> "
    "THEM: <selection> </dialogue> <output> item0=0 item1=0 item2=3 item0=1 item1=2 item2=0 </output> "
    "<partner_input> 1 4 2 3 3 0 </partner_input>\n"
)


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write(rows, name):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pd.DataFrame(rows).to_parquet(path)
    else:
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def contents(dialogues):
    return [
        (each.scenario.tolist(), each.messages, each.deal, each.outcome, each.title) for each in dialogues
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["train.jsonl"],
        ["train.json"],
        ["deal_or_no_dialog/deal_or_no_dialog-train.parquet"],
        ["data/train-00000-of-00002.parquet", "data/train-00001-of-00002.parquet"],
        ["dialogues/train/0000.parquet", "dialogues/train/0001.parquet"],
    ],
)
def test_dealornodeal_from_hugging_face_is_the_published_one(names):
    Path("train.txt").write_text(2 * LINE)
    rows = rows_of(fault("hf-dealornodeal") / "train.jsonl")
    for n, name in enumerate(names):
        write(rows[n :: len(names)], f"hub/{name}")
    hub, published = (read_dataset("dealornodeal", Path(folder)) for folder in ("hub", "."))
    assert contents(hub.splits["train"]) == contents(published.splits["train"]) != []
    assert len(hub.checksums) == len(names)


@pytest.mark.parametrize("name", ["train.json", "train.parquet"])
def test_a_sale_from_hugging_face_has_its_formal_moves_and_its_deal(name):
    whole, unlabelled = rows_of(fault("hf-craigslist") / "train.json")
    unlabelled["dialogue_acts"] = {"intent": [""] * 4, "price": [-1.0] * 4}
    write([whole, unlabelled], name)
    write([unlabelled], name.replace("train", "test"))
    corpus = read_dataset("craigslistbargain", Path())
    moves = (
        (0, "would you take 80?"),
        (1, "ok, deal"),
        Turn(0, "", "final", "formal", 80),
        Turn(1, "", "accept", "formal"),
    )
    assert contents(corpus.splits["train"]) == [([100, 60, 1], moves, 80, "deal", "Desk")]
    assert corpus.dropped["train"].total() == 1
    assert list(corpus.splits) == ["train"] and "no test split" in corpus.notes[-1]


def test_the_real_sales_are_the_same_in_hugging_faces_layout(real_sales):
    def columns(records, names):
        return {name: [record.get(name) for record in records] for name in names}

    def as_on_the_hub(sale):
        events, sides = sale["events"], sale["scenario"]["kbs"]
        acts = [event.get("metadata") or {} for event in events]
        return {
            "agent_info": columns([side["personal"] for side in sides], ["Role", "Target"]),
            "items": columns([side["item"] for side in sides], ["Price", "Title"]),
            "agent_turn": [event["agent"] for event in events],
            "utterance": [event["data"] if event["action"] == "message" else "" for event in events],
            "dialogue_acts": {
                "intent": [act.get("intent", "") for act in acts],
                "price": [float(np.float32(act.get("price") or -1)) for act in acts],
            },
        }

    sales = json.loads(next(DATA.rglob("validation.json")).read_text())
    write(map(as_on_the_hub, sales), "train.jsonl")
    published = {each.origin.split(":")[1]: each for each in real_sales.splits["validation"]}
    hub = read_dataset("craigslistbargain", Path()).splits["train"]
    assert len(hub) > 0.75 * len(published)  # the others' formal moves have no dialogue act
    assert contents(hub) == contents(published[each.origin.split(":")[1]] for each in hub)


@pytest.mark.parametrize(("part", "fact"), [("item", "Price"), ("personal", "Target"), ("personal", "Role")])
def test_a_sale_that_lacks_a_fact_is_dropped_and_counted(part, fact):
    def sale():
        sides = [
            {"personal": {"Role": role, "Target": 60}, "item": {"Price": 100}} for role in ("buyer", "seller")
        ]
        return {"scenario": {"kbs": sides}, "events": [{"agent": 0, "action": "message", "data": "hi"}]}

    sales = [sale(), sale()]
    for side in sales[0]["scenario"]["kbs"]:
        del side[part][fact]
    Path("train.json").write_text(json.dumps(sales))
    corpus = read_dataset("craigslistbargain", Path())
    assert len(corpus.splits["train"]) == corpus.dropped["train"].total() == 1


@pytest.mark.parametrize("dataset", ["dealornodeal", "craigslistbargain"])
@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("train.csv", b"a,b\n"),
        ("train.json", b"a,b\n"),
        ("train.json", b"\x1f\x8b\x08"),
        ("train.arrow", b"\xff"),
    ],
)
def test_another_format_is_named_and_not_called_broken(dataset, name, data):
    Path(name).write_bytes(data)
    with pytest.raises(NegoError, match=f"{name} is .*not read.*JSON Lines") as refusal:
        read_dataset(dataset, Path())
    assert "again" not in str(refusal.value) and "UTF-8" not in str(refusal.value)


@pytest.mark.parametrize("shards", [["0-of-3", "2-of-3"], ["0-of-1", "0-of-2", "1-of-2"]])
def test_shards_must_be_one_whole_set(shards):
    for shard in shards:
        write(rows_of(fault("hf-dealornodeal") / "train.jsonl"), f"train-{shard}.jsonl")
    with pytest.raises(NegoError, match="lacks a shard, or has those of two"):
        read_dataset("dealornodeal", Path())


def test_an_optional_split_in_another_format_is_told():
    Path("train.txt").write_text(LINE)
    Path("val.csv").write_text("a,b\n")
    assert "val.csv is in a format that is not read." in read_dataset("dealornodeal", Path()).notes


def test_a_download_is_retried_and_an_optional_split_may_fail(monkeypatch):
    tries = []

    def retrieve(url, checksum, name, cache):
        tries.append(name)
        if name != "train.txt" or tries.count(name) != 3:
            raise requests.exceptions.SSLError("certificate verify failed")
        Path(name).write_text(LINE)
        return name

    monkeypatch.setattr("pooch.retrieve", retrieve)
    corpus = read_dataset("dealornodeal")
    assert list(corpus.splits) == ["train"] and FILES["test"].url in corpus.notes[1]
    with pytest.raises(NegoError, match=f"{FILES['train'].url}.*certificate verify failed.*--data-dir"):
        read_dataset("dealornodeal")
