"""Logs whose rows must be put together rightly: across files, within a chat, and among many customers."""

import json
from pathlib import Path

import pandas as pd

import nego_offline

HEADER = "dialogue,role,listing_price,offer,answer\n"
BID, ANSWER = "A17,buyer,200,120,counter\n", "A17,seller,200,160,accept\n"


def offers(buffer):
    return sorted(buffer.messages().price.dropna())


def chat(messages, **more):
    Path("chat.json").write_text(json.dumps({"listing_price": 200, **more, "messages": messages}, indent=1))
    return "chat.json"


def test_an_id_in_two_files_is_pointed_out_and_the_home_folder_is_found(nego, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "jan.csv").write_text(HEADER + BID), (tmp_path / "feb.csv").write_text(HEADER + ANSWER)
    result = nego("build-buffer", "--logs=~/jan.csv", "--logs", "~/feb.csv", "--out=~/x.h5")
    assert "'A17'" in result.output and (tmp_path / "x.h5").exists() and not Path("~").exists()


def test_the_parts_of_a_table_are_read_in_the_order_of_their_numbers():
    Path("parts").mkdir()
    for number, row in {2: BID, 10: ANSWER}.items():
        frame = pd.DataFrame([row.strip().split(",")], columns=HEADER.strip().split(","))
        frame.to_parquet(f"parts/part-{number}.parquet")
    assert nego_offline.build_buffer("x.h5", logs="parts").messages().price.dropna().tolist() == [120, 160]


def test_a_chat_keeps_its_own_id_and_its_newest_first_messages_are_put_in_order():
    said = [("René", {"act": "accept"}), ("Shop", {"offer": 160}), ("René", {"offer": 120})]
    messages = [
        {"id": f"m{at}", "sender_name": who, "timestamp_ms": 1_700_000_000_000 - 60_000 * at, **move}
        for at, (who, move) in enumerate(said)
    ]
    columns = {"dialogue": "id", "role": "sender_name", "values": {"role": {"Shop": "seller", "*": "buyer"}}}
    buffer = nego_offline.build_buffer("x.h5", logs=chat(messages, id="c1"), columns=columns)
    assert offers(buffer) == [120, 160] and set(buffer.episodes().price) == {160}
