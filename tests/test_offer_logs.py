"""Logs as businesses keep them: offers without words, their own names, other formats, and a second table."""

import gzip
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nego_offline as nego
from nego_offline import NegoError
from nego_offline.logs import acts, threads

OFFERS = """\
dialogue,role,act,offer,time,listing_price,minimum
a,buyer,offer,140,2024-03-01 09:00,200,120
a,seller,counter,180,2024-03-01 10:00,200,120
a,buyer,accept,,2024-03-01 11:00,200,120
b,buyer,offer,50,2024-03-02 09:00,100,40
b,seller,counter,90,2024-03-02 10:00,100,40
c,buyer,offer,30,2024-03-13 09:00,100,
c,seller,decline,,2024-03-13 10:00,100,
c,buyer,offer,70,2024-03-13 11:00,100,
c,seller,accept,70,2024-03-13 12:00,100,
d,buyer,offer,79.99,2024-03-14 09:00,100,60
d,seller,expire,,2024-03-16 09:00,100,60
"""
MOVES = [
    "propose 70%, propose 90%, accept",
    "propose 50%, propose 90%, quit",
    "propose 30%, reject, propose 70%, accept",
    "propose 80%, quit",
]
EBAY = """\
anon_item_id,anon_thread_id,anon_slr_id,offr_type_id,status_id,offr_price,src_cre_date
1,a,7,0,7,140,01mar2024 09:00:00
1,a,7,2,1,180,01mar2024 10:00:00
2,b,7,0,7,50,02mar2024 09:00:00
2,b,7,2,0,90,02mar2024 10:00:00
3,c,7,0,6,30,13mar2024 09:00:00
3,c,7,0,9,70,13mar2024 11:00:00
4,d,7,0,8,79.99,14mar2024 09:00:00
5,lost,7,0,1,10,15mar2024 09:00:00
"""
LISTINGS = """\
anon_item_id,anon_slr_id,start_price_usd,decline_price
1,7,200,120
2,7,100,40
3,7,100,
4,7,100,60
9,7,never read,
"""
MAPPING = """\
dialogue = "anon_thread_id"
role = "offr_type_id"
offer = "offr_price"
answer = "status_id"
time = "src_cre_date"
listing_price = "start_price_usd"
minimum = "decline_price"
[values]
role = {0 = "buyer", 1 = "buyer", 2 = "seller"}
answer = {1 = "accept", 9 = "accept", 2 = "decline", 6 = "decline", 7 = "counter", 0 = "expire", 8 = "expire"}
"""


def table(text=OFFERS):
    return pd.read_csv(io.StringIO(text))


def build(logs, **how):
    if isinstance(logs, str):
        Path("logs.csv").write_text(logs)
    return nego.build_buffer("b.h5", logs="logs.csv" if isinstance(logs, str) else logs, **how)


def column(buffer, name, part="dialogues"):
    return np.concatenate([getattr(split, part)[name] for split in buffer.splits.values()])


def moves(buffer):
    names = buffer.game.action_names
    return sorted(", ".join(names[move] for move in row[row >= 0]) for row in column(buffer, "moves"))


def assert_same(buffer, other):
    assert buffer.game == other.game
    for name in ("scenario", "moves", "payoffs", "price", "limits"):
        np.testing.assert_array_equal(column(buffer, name), column(other, name))
    np.testing.assert_array_equal(*(column(each, "observations", "transitions") for each in (buffer, other)))


def test_a_sellers_offers_give_its_moves_its_deals_and_its_share_of_the_margin():
    buffer = build(OFFERS)
    episodes = pd.concat(map(buffer.episodes, buffer.splits)).sort_values("origin")
    assert moves(buffer) == sorted(MOVES) and set(episodes.role) == {"seller"} and len(episodes) == 4
    deals = episodes[episodes.agreed].sort_values("price")
    assert deals.price.tolist() == [70, 180] and deals.payoff.tolist() == pytest.approx([0.25, 0.75])
    assert (buffer.game.side, buffer.game.usual_cost) == ("seller", 0.6)
    assert buffer.provenance.report["train"]["repaired"] == {}
    assert_same(nego.load_buffer("b.h5"), buffer)


def nested(frame):
    talks = frame.astype(object).where(frame.notna(), None).groupby("dialogue")
    facts = ["listing_price", "minimum"]
    return [
        {
            "id": name,
            **rows[facts].iloc[0],
            "messages": rows[["role", "act", "offer", "time"]].to_dict("records"),
        }
        for name, rows in talks
    ]


WRITERS = {
    "logs.csv.gz": lambda path, frame: path.write_bytes(gzip.compress(OFFERS.encode())),
    "logs.parquet": lambda path, frame: frame.astype({"offer": "float32", "time": "M8[s]"}).to_parquet(path),
    "logs.xlsx": lambda path, frame: frame.astype({"time": "M8[s]"}).to_excel(path, startrow=2, index=False),
    "logs.json": lambda path, frame: frame.to_json(path, orient="records", indent=1),
    "logs.jsonl.gz": lambda path, frame: frame.to_json(path, orient="records", lines=True),
    "talks.jsonl": lambda path, frame: path.write_text("\n".join(map(json.dumps, nested(frame)))),
    "talks.parquet": lambda path, frame: pd.DataFrame(nested(frame)).to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_buffer_of_the_csv_or_says_that_it_is_cut_off(name):
    WRITERS[name](path := Path(name), table())
    assert_same(build(path), build(OFFERS))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(NegoError, match=f"{name}.* not (a|one) whole"):
        build(path)


def test_a_dataframe_gives_the_buffer_of_the_csv():
    for frame in (table(), table().convert_dtypes().set_index("dialogue"), pd.DataFrame(nested(table()))):
        assert_same(build(frame), build(OFFERS))


def test_a_chat_export_is_read_with_its_system_prompt_left_out():
    said = {
        "system": "Be kind.",
        "user": "Would you take 150?",
        "assistant": [{"type": "text", "text": "Deal."}],
    }
    messages = [{"role": role, "content": content} for role, content in said.items()]
    Path("chat.jsonl").write_text(
        json.dumps({"listing_price": 200, "final_price": 150, "messages": messages})
    )
    with pytest.raises(NegoError, match=r"line 1: the role 'user' is neither.*values\.role"):
        build(Path("chat.jsonl"))
    buffer = build(Path("chat.jsonl"), columns={"values": {"role": {"User": "buyer", "assistant": "seller"}}})
    assert (
        buffer.messages().text.tolist() == ["Would you take 150?", "Deal."] and buffer.episodes().agreed.all()
    )


def test_ebays_layout_is_read_with_a_mapping_alone(nego):
    Path("threads.csv.gz").write_bytes(gzip.compress(EBAY.encode()))
    Path("lists.csv").write_text(LISTINGS)
    Path("ebay.toml").write_text(MAPPING)
    flags = "--logs threads.csv.gz --facts lists.csv --columns ebay.toml --side Seller".split()
    assert "Dropped, missing from the second table: 'lost'" in nego("build-buffer", *flags).stdout
    assert_same(build(Path("threads.csv.gz"), facts="lists.csv", columns="ebay.toml"), build(OFFERS))


def test_an_answered_offer_without_its_amount_is_dropped_under_its_whole_number():
    rows = "1.0,buyer,50,counter,99", "1,seller,,accept,99", "2,buyer,60,,99"
    logs = "\n".join(["dialogue,role,offer,answer,listing_price", *rows])
    assert build(logs).provenance.dropped_ids == {"an offer without its terms": ["1"]}


def test_a_table_of_outcomes_need_list_only_the_deals():
    logs = table().query("act in ('offer', 'counter')").drop(columns="act")
    outcomes = pd.DataFrame({"dialogue": ["a", "c", "d", "d"], "final_price": [180, 70, 80, 90]})
    buffer = build(logs, facts=outcomes)
    assert sorted(column(buffer, "price")[column(buffer, "agreed")]) == [70, 180]
    assert buffer.provenance.repaired_ids == {threads.NO_FACTS: ["b"]}
    assert buffer.provenance.dropped_ids == {threads.TWO_FACTS: ["d"]}


def test_untidy_rows_are_repaired_and_counted_with_their_ids():
    header, *rows = OFFERS.replace("2024-03-02 10:00", "2024-03-02T05:00-05:00").splitlines()
    rows[3] = rows[3].replace("09:00", "09:00Z")
    rows += [rows[5], "d,System,,,2024-03-15 09:00,,"]
    buffer = build("\n".join([header, *rows[3:], *rows[2::-1]]))
    assert_same(buffer, build(OFFERS))
    assert buffer.provenance.repaired_ids == {
        threads.DISORDER: ["a", "c", "d"],
        threads.ZONES: ["b"],
        threads.DUPLICATES: ["c"],
        threads.NOTICE: ["d"],
    }


def thread(*rows, final=""):
    lines = (f"t,{row},100,{final}" for row in rows)
    return "\n".join(["dialogue,speaker,act,offer,text,listing_price,final_price", *lines])


@pytest.mark.parametrize(
    ("logs", "played", "price", "repair"),
    [
        (thread("buyer,bid,60,", "buyer,bid,70,"), "propose 60%, talk, propose 70%, quit", None, None),
        (
            thread("buyer,,60,", "shop,Counter-Offer,90,", "buyer,Declined,,"),
            "propose 60%, propose 90%, quit",
            None,
            None,
        ),
        (
            thread("buyer,,60,", "seller,,80,", "buyer,accept,,", "seller,accept,,"),
            "propose 60%, propose 80%, accept",
            80,
            None,
        ),
        (thread("buyer,offer,60,", "seller,rejected,,"), "propose 60%, reject, quit", None, None),
        (thread("buyer,offer,60,", "system,auto_accepted,,"), "propose 60%, accept", 60, threads.NOTICE),
        (thread("buyer,,,Would you take 70?", "seller,accept,,"), "propose 70%, accept", 70, None),
        (thread("buyer,offer,60,It is 99 new", "seller,,,Deal", final=60), "propose 60%, accept", 60, None),
        (
            thread("buyer,offer,60,", "seller,accept,70,"),
            "propose 60%, propose 70%, accept",
            70,
            acts.OTHER_AMOUNT,
        ),
        (
            thread("buyer,offer,60,", "seller,accept,,", "buyer,offer,50,"),
            "propose 60%, accept",
            60,
            acts.AFTER_THE_DEAL,
        ),
        (thread("buyer,offer,60,", ",expired,,", final=90), "propose 60%, quit", None, acts.NOT_THIS_THREAD),
    ],
    ids=range(10),
)
def test_the_deal_follows_from_the_acts(logs, played, price, repair):
    buffer = build(logs)
    assert moves(buffer) == [played] and np.nan_to_num(column(buffer, "price")) == [price or 0]
    assert repair in buffer.provenance.repaired_ids if repair else not buffer.provenance.repaired_ids


ACCEPTED = {"role": "buyer", "answer": "accept", "listing_price": 100}
IMPOSSIBLE = "an offer that is not above 0, or over 10 times the listing"


@pytest.mark.parametrize(("slip", "reason"), [(60070, IMPOSSIBLE), (700, acts.FAR_OFF), (0.7, acts.FAR_OFF)])
@pytest.mark.parametrize(
    ("rows", "final", "played", "price"),
    [
        ("buyer,,{},|seller,,90,|buyer,accept,,", "", "talk, propose 90%, accept", 90),
        ("seller,,90,|buyer,,{},", "", "propose 90%, talk, quit", 0),
        ("buyer,,70,|seller,accept,{},", "", "propose 70%, accept", 70),
        ("seller,,90,|buyer,,{},|seller,accept,,", 70, "propose 90%, propose 70%, accept", 70),
    ],
    ids=["passed over", "left", "in the accept", "accepted"],
)
def test_a_mistyped_offer_is_repaired_and_changes_no_deal(rows, final, played, price, slip, reason):
    buffer = build(thread(*rows.format(slip).split("|"), final=final))
    assert moves(buffer) == [played] and np.nan_to_num(column(buffer, "price")) == [price]
    assert buffer.provenance.repaired_ids == {reason: ["t"]}


def test_a_deal_that_only_an_odd_offer_records_is_kept_as_it_is_or_dropped():
    buffer = build(pd.DataFrame({"dialogue": ["a", "b"], "offer": [7, 60070]}).assign(**ACCEPTED))
    assert column(buffer, "price") == [7] and not buffer.provenance.repaired_ids
    assert buffer.provenance.dropped_ids == {f"{IMPOSSIBLE}, and it is the deal": ["b"]}


def test_an_offer_that_is_mistyped_in_words_is_talk():
    buffer = build(thread("seller,,90,", "buyer,,,I can pay $700", "seller,,80,", "buyer,accept,,"))
    assert moves(buffer) == ["propose 90%, talk, propose 80%, accept"]
    assert buffer.provenance.report["train"]["repaired"] == {acts.FAR_OFF: 1}


@pytest.mark.parametrize("slip", [22, -1, 1.5])
def test_an_impossible_share_is_talk(slip):
    pool = {"dialogue": "t", "count_tea": 2, "count_pie": 2, "value_tea": 1, "value_pie": 4}
    rows = [
        {"speaker": "guest", "offer_tea": slip, "offer_pie": 0},
        {"speaker": "us", "offer_tea": 0, "offer_pie": 2, "answer": "accept"},
    ]
    buffer = build(pd.DataFrame([pool | row for row in rows]))
    assert moves(buffer) == ["talk, propose tea=0 pie=2, accept"]
    assert list(buffer.provenance.repaired_ids.values()) == [["t"]]


def dated(form):
    return table().assign(time=lambda rows: pd.to_datetime(rows.time).dt.strftime(form)).iloc[::-1]


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d%b%Y:%H:%M:%S", "%a, %d %B %Y %H:%M GMT"]
)
def test_a_files_dates_settle_their_own_style(form):
    assert_same(build(dated(form)), build(OFFERS))


def test_a_date_that_could_be_either_is_refused_until_the_mapping_says():
    logs = dated("%d.%m.%Y %H:%M").query("dialogue < 'c'")
    with pytest.raises(
        NegoError, match=r"row 1: the time '02\.03\.2024 10:00' could have the day or the month"
    ):
        build(logs)
    assert moves(build(logs, columns="dates=day-first")) == sorted(MOVES[:2])


@pytest.mark.parametrize(
    ("logs", "how", "message"),
    [
        (
            OFFERS.replace("dialogue,role", "thread_id,sender"),
            {},
            "are: thread_id, sender.*dialogue=thread_id,speaker=sender",
        ),
        (OFFERS, {"columns": "offer=amount"}, "no column amount"),
        (OFFERS, {"columns": "cost=minimum"}, "names cost, but our columns are"),
        (OFFERS, {"columns": "offer=offer,act"}, "'act' is none"),
        (OFFERS, {"columns": "nowhere.toml"}, "no mapping at"),
        (OFFERS, {"columns": "act="}, r"no column final_price \(or act or answer\)"),
        (OFFERS, {"side": "broker"}, "buyer or seller"),
        (OFFERS, {"facts": pd.DataFrame({"sku": [1]})}, "share no column"),
        (OFFERS.replace("decline", "ponder"), {}, "line 8: the act 'ponder' is not offer"),
        (OFFERS.replace("2024-03-02 10:00", "soon"), {}, "line 6: the time 'soon' is not a time"),
        (
            OFFERS.replace("2024-03-13", "13/03/2024").replace("2024-03-14", "03/14/2024"),
            {},
            "line 11.*month first",
        ),
        (OFFERS.replace("79.99", "1.750"), {}, "line 11: the offer '1.750' could have"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_named(logs, how, message):
    with pytest.raises(NegoError, match=message):
        build(logs, **how)
    assert not Path("b.h5").exists()


def test_a_buyers_target_is_inferred_from_its_offers():
    bids = [{"dialogue": n, "offer": (50, 85)[n % 2]} for n in range(200)]
    logs = pd.DataFrame(bids).assign(role="buyer", answer="accept", listing_price=100)
    buffer = build(logs)
    targets, prices = column(buffer, "scenario")[:, 1], column(buffer, "price")
    assert [targets[prices == bid].mean() for bid in (50, 85)] == pytest.approx([50, 85], abs=3)
    assert (column(buffer, "inferred") == 0).all() and not buffer.game.for_profit


def test_a_partners_values_are_inferred_from_what_it_asked_for():
    pool = {"count_tea": 2, "count_pie": 2, "count_jam": 1}
    rows = [
        {"speaker": "guest", "offer_tea": 2, "offer_pie": 0, "offer_jam": 0},
        {"speaker": "us", "act": "accept", "value_tea": 1, "value_pie": 3, "value_jam": 2},
    ]
    buffer = build(pd.DataFrame([{"dialogue": n, **pool, **row} for n in range(100) for row in rows]))
    theirs = column(buffer, "scenario")[:, 1] * [2, 2, 1]
    assert (
        theirs.sum(axis=1) == pytest.approx(10)
        and theirs.mean(axis=0).argmax() == 0
        and theirs.std(axis=0).all()
    )
    assert buffer.episodes().payoff.tolist() == pytest.approx([0.8] * 90) and set(buffer.episodes().seat) == {
        1
    }
