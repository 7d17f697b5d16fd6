"""Logs as large ones come: with ids that recur, in several files or a folder, and read by columns."""

import re
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_offer_logs import MOVES, OFFERS, assert_same, build, column, moves, nested, table

import nego_offline as nego
from nego_offline import NegoError
from nego_offline.files import sha256

REUSED = Path(__file__).parent / "fixtures" / "reused-thread-ids"
THREADS, LISTS = REUSED / "threads.csv", REUSED / "lists.csv"


def documented_mapping():
    page = (Path(__file__).parents[1] / "docs" / "logs.md").read_text(encoding="utf-8")
    return tomllib.loads(re.search(r"```toml\n([^`]*offr_type_id[^`]*)```", page)[1])


def prices(buffer):
    return sorted(np.nan_to_num(column(buffer, "price")).tolist())


@pytest.mark.parametrize("dialogue", [{}, {"dialogue": "anon_item_id + Anon_Byr_Id"}])
def test_the_documented_mapping_tells_negotiations_apart_by_item_and_buyer(dialogue):
    buffer = build(THREADS, facts=LISTS, columns=documented_mapping() | dialogue)
    assert prices(buffer) == [0, 35, 45, 90, 250] and not buffer.provenance.dropped_ids
    assert "propose 50%, reject, propose 88%, accept" in moves(buffer)


def test_an_id_that_spans_listings_is_refused_with_the_mapping_that_mends_it():
    said = r"threads.csv, line 3: the dialogue '1' has the anon_item_id '102', but '101' in line 2.*"
    with pytest.raises(NegoError, match=said + r"dialogue=anon_item_id\+anon_thread_id"):
        build(THREADS, facts=LISTS, columns=REUSED / "ebay.toml")


@pytest.mark.parametrize("heading", ["listing", "sku", "Item ID"])
def test_a_listing_in_the_logs_themselves_is_heeded_unless_it_is_left_unread(heading):
    logs = table().assign(**{heading: ["x", "", "X", "y", "NA", "z", "z", "w", "w", "v", "v"]})
    with pytest.raises(NegoError, match=r"row 8: the dialogue 'c' has the \w+ 'w', but 'z' in row 6"):
        build(logs)
    assert_same(build(logs, columns="listing="), build(OFFERS))


def test_the_parts_of_an_id_stay_apart_and_none_may_be_missing():
    logs = pd.DataFrame({"shop": ["a/b", "a", "a"], "n": ["c", "b/c", "1.0"], "offer": [60, 70, 9999]})
    logs = logs.assign(role="buyer", answer="accept", listing_price=100)
    buffer = build(logs, columns={"dialogue": ["shop", "n"]})
    assert prices(buffer) == [60, 70] and list(buffer.provenance.dropped_ids.values()) == [["a/1"]]
    with pytest.raises(NegoError, match="row 2: its n is empty"):
        build(logs.assign(n=["c", None, "d"]), columns="dialogue=shop+n")
    with pytest.raises(NegoError, match="has no column number"):
        build(logs, columns="dialogue=shop+number")


def test_several_files_and_their_folder_are_all_read_each_with_its_own_ids(nego):
    Path("logs/later").mkdir(parents=True)
    table()[:5].to_csv("logs/a.csv", index=False)
    table()[5:].replace({"c": "a"}).to_json("logs/later/b.jsonl.gz", orient="records", lines=True)
    Path("logs/notes.md").write_text("Exported on Monday.")
    assert nego("build-buffer", "--logs", "logs/a.csv", "--logs", "logs/later/b.jsonl.gz").exit_code == 0
    buffer = build(Path("logs"))
    assert moves(buffer) == sorted(MOVES) and "b.jsonl.gz:5" in column(buffer, "origin")
    assert re.search(
        r"1 file of another kind, such as notes.md.*1 id here", " ".join(buffer.provenance.notes)
    )
    assert_same(buffer, build([Path("logs/a.csv"), Path("logs/later/b.jsonl.gz")]))
    Path("empty").mkdir()
    with pytest.raises(NegoError, match="empty holds no file of logs"):
        build(Path("empty"))


def test_a_parquet_folder_is_one_table_with_the_columns_that_its_folders_name():
    frame = table().astype({"time": "M8[s]"})
    frame.drop(columns="listing_price").to_parquet("offers", partition_cols=["role"])
    frame[["dialogue", "listing_price"]].to_parquet("listings", partition_cols=["listing_price"])
    Path("offers/_SUCCESS").touch()
    assert_same(build(Path("offers"), facts="listings"), build(OFFERS))
    frame.drop(columns=["listing_price", "role"]).assign(act="ponder").to_parquet(
        "offers/role=seller/z.parquet"
    )
    with pytest.raises(NegoError, match=r"z\.parquet, row 1: the act 'ponder'"):
        build(Path("offers"), facts="listings")
    frame.to_parquet("offers/other.parquet")
    with pytest.raises(NegoError, match="only one has the column listing_price"):
        build(Path("offers"))


def test_parquet_files_of_whole_dialogues_without_ids_are_not_merged():
    Path("talks").mkdir()
    for number, talk in enumerate(nested(table())):
        pd.DataFrame([talk]).drop(columns="id").to_parquet(f"talks/{number}.parquet")
    assert moves(build(Path("talks"))) == sorted(MOVES)


def messy_offers(rows=2500):
    """Short threads with few amounts, so that many are alike, and with every sort of slip."""
    rng = np.random.default_rng(0)
    thread = np.sort(rng.integers(rows * 2 // 3, size=rows))
    listing = rng.choice([100, 9.99, 1250, 0], rows, p=[0.5, 0.2, 0.28, 0.02])[thread]

    def amounts(filled):
        shares = rng.choice([0.6, 0.601, 0.8, 1, 5, 20], rows, p=[0.3, 0.3, 0.2, 0.14, 0.03, 0.03])
        return np.where(rng.random(rows) < filled, shares, np.nan)

    facts = {name: amounts(0.15)[thread] for name in ("final_price", "minimum", "budget", "target")}
    priced = {
        name: (shares * listing).round(2) for name, shares in (facts | {"offer": amounts(0.95)}).items()
    }
    said = {"role": rng.choice(["buyer", "seller"], rows, p=[0.7, 0.3]), "title": thread % 7}
    said["answer"] = rng.choice(["accept", "decline", ""], rows)
    return pd.DataFrame({"dialogue": thread, "listing_price": listing, **said, **priced})


def test_threads_that_are_read_once_for_their_kind_give_what_each_gives_alone(monkeypatch):
    logs = messy_offers()
    monkeypatch.setattr("nego_offline.logs.threads._GROUP", 500)
    monkeypatch.setattr("nego_offline.logs.build._PART", 30_000)
    together = nego.build_buffer("together.h5", logs=logs, side="seller")
    monkeypatch.setattr("nego_offline.logs.kinds.LONGEST", 0)
    alone = nego.build_buffer("alone.h5", logs=logs, side="seller")
    assert len(alone.provenance.dropped_ids) > 4 and alone.provenance.report["train"]["kept"] > 900
    assert together.provenance == alone.provenance and sha256(together.path) == sha256(alone.path)
    assert_same(nego.load_buffer("together.h5"), alone)


@pytest.mark.parametrize("odd", ["", "\n", 'e,buyer,talk,,,,"\n"\n', OFFERS.splitlines(keepends=True)[0]])
def test_lines_are_counted_through_a_file_whose_plain_start_is_read_in_blocks(odd, monkeypatch):
    monkeypatch.setattr("nego_offline.logs.batches._BLOCK", 50)
    logs = OFFERS.replace("d,buyer,offer", odd + '"d",buyer,"offer"').replace("\n", "\r\n")
    buffer = build(logs)
    lines = [2, 5, 7, 11 + odd.count("\n")]
    assert set(column(buffer, "origin")) == {f"logs.csv:{line}" for line in lines}
    assert moves(buffer) == sorted(MOVES)
    with pytest.raises(NegoError, match=f"line {lines[-1] + 2}: it has 2 cells"):
        build(logs + "f,buyer")


@pytest.mark.parametrize("form", ["%d%b%Y:%H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%b %d %Y %I:%M:%S %p", None])
def test_times_within_an_hour_keep_their_order(form):
    seconds = pd.Series([1_709_289_990 + n for n in (4000, 5, 3, 20, 3590)])
    times = pd.to_datetime(seconds, unit="s").dt.strftime(form) if form else seconds
    logs = pd.DataFrame({"time": times, "offer": [90, 60, 50, 70, 80]})
    buffer = build(logs.assign(dialogue="a", role="buyer", answer="decline", listing_price=100))
    assert buffer.messages().price.dropna().tolist() == [50, 60, 70, 80, 90]


def test_odd_ids_stay_text_and_no_temporary_file_stays(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir="."))
    name, key = "a'); DROP TABLE logs; --", '"key"; FROM'
    logs = table().replace({"a": name}).rename(columns={"dialogue": key})
    facts = pd.DataFrame({key: ["b", "c", "d"], "title": "lamp"})
    assert build(logs, facts=facts, columns={"dialogue": key}).provenance.repaired_ids == {
        "missing from the second table": [name]
    }
    with pytest.raises(NegoError, match="ponder"):
        build(logs.assign(act="ponder"), facts=facts, columns={"dialogue": key})
    assert sorted(path.name for path in Path().rglob("*")) == ["b.h5", Path(tempfile.tempdir).name]


def test_logs_without_rows_say_so():
    with pytest.raises(NegoError, match="it has no rows"):
        build(OFFERS.splitlines()[0], facts=pd.DataFrame({"dialogue": [], "title": []}))
