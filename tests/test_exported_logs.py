"""Logs as other programs export them: sparse limits, currencies, times, garbled text and nested fields."""

import json
import zipfile
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from conftest import DATA, fault

import nego_offline as nego
from nego_cli.main import main
from nego_offline import NegoError

HEADER = "dialogue,role,offer,act,listing_price,minimum\n"
TALK = [
    ("buyer", "Hi, is the bike available?"),
    ("seller", "Yes, it\u2019s \u00a3200"),
    ("buyer", "I could do \u00a3150"),
    ("seller", "I can\u2019t do \u00a3150"),
    ("seller", "\u00a3180 and it\u2019s yours"),
    ("buyer", "Deal"),
]
FACTS = {"listing_price": 200, "final_price": 180}


def saved(text, name="logs.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def build(logs, **how):
    return nego.build_buffer("b.h5", logs=logs, **how)


def episodes(buffer):
    return pd.concat(map(buffer.episodes, buffer.splits)).sort_values("origin")


def assert_is_the_talk(buffer):
    messages = buffer.messages()
    assert episodes(buffer).price.tolist() == [180]
    assert messages.text.tolist() == [text for _, text in TALK] and messages.act[3] == "reject"


def sales(*deals):
    """Listings of 100, each with the bid that the seller took and its minimum."""
    rows = (
        f"{n},buyer,{bid},offer,100,{cost}\n{n},seller,,accept,100,\n" for n, (bid, cost) in enumerate(deals)
    )
    return saved(HEADER + "".join(rows))


def test_a_missing_minimum_is_never_set_above_a_price_that_the_seller_took():
    buffer = build(sales((95, 90), (60, ""), (80, ""), (70, "")))
    paid = episodes(buffer).set_index("price").payoff.to_dict()
    assert paid == pytest.approx({95: 0.5, 60: 6 / 46, 70: 16 / 46, 80: 26 / 46})
    assert sum(np.isnan(split.dialogues["limits"][:, 1]).sum() for split in buffer.splits.values()) == 3
    assert "In 3 of 4 dialogues, the seller's minimum is unknown" in " ".join(buffer.provenance.notes)
    assert nego.load_buffer("b.h5").game.usual_cost == 0.54


def test_the_median_minimum_stands_in_where_no_deal_speaks_against_it():
    buffer = build(sales((95, 50), (75, "")))
    assert episodes(buffer).payoff.tolist() == pytest.approx([0.9, 0.5])
    assert "from 50% of the listing price, which is the others' median" in " ".join(buffer.provenance.notes)


@pytest.mark.parametrize(
    ("offer", "listing", "cause"),
    [
        ("\u20ac80", "\u00a3100", "'\u20ac80' is in another currency than the listing_price '\u00a3100'"),
        ("80 EUR", "$100", "line 2: the offer '80 EUR' is in another currency"),
        ("\u20ac80 USD", "100", "is in another currency"),
    ],
)
def test_amounts_in_two_currencies_are_refused(offer, listing, cause):
    with pytest.raises(NegoError, match=cause):
        build(saved(f"{HEADER}1,buyer,{offer},offer,{listing},\n1,seller,,accept,,\n"))


def test_several_files_must_have_one_currency():
    rows = HEADER + "1,buyer,{0}80,offer,{0}100,\n1,seller,,accept,,\n"
    files = [saved(rows.format(sign), f"{name}.csv") for name, sign in {"a": "$", "b": "\u20ac"}.items()]
    with pytest.raises(NegoError, match=r"b.csv, line 2: .* another currency .*a.csv"):
        build(files)


def test_the_second_table_and_a_column_of_currencies_must_agree_too():
    logs = saved("dialogue,role,offer,answer,currency\n1,buyer,80,accept,CAD\n")
    facts = "dialogue,listing_price\n1,{}\n"
    assert episodes(build(logs, facts=saved(facts.format("$100"), "facts.csv"))).price.tolist() == [80]
    with pytest.raises(NegoError, match=r"facts.csv, line 2: the listing_price '100 GBP' .* 'CAD'"):
        build(logs, facts=saved(facts.format("100 GBP"), "facts.csv"))


def offers(*amounts, **more):
    """A sale for each amount, which the seller takes."""
    sale = {"role": "buyer", "answer": "accept", "listing_price": 2000, "offer": amounts}
    return pd.DataFrame({"dialogue": range(len(amounts)), **sale, **more})


@pytest.mark.parametrize(
    "amounts",
    [
        ("USD 200", "200 USD", "US $200.00", "US$200", "USD$200", "200$"),
        ("200 CAD", "CA$200", "C$ 200", "$200 CAD"),
        ("CHF 200", "CHF\u00a0200.00", "200CHF"),
        ("\u00a5200", "200 JPY"),
        ("200 kr", "ISK 200"),
        ("R$ 200,00", "BRL 200"),
        ("\u20ba200", "200 TRY"),
    ],
)
def test_a_currency_is_read_on_either_side(amounts):
    assert episodes(build(offers(*amounts))).price.tolist() == [200] * len(amounts)


@pytest.mark.parametrize(
    ("amounts", "cause"),
    [
        (("USD 200", "200 CAD"), "'200 CAD' is in another currency"),
        (("US $200", "CA$200"), "'CA.200' is in another currency"),
        (("$200", "\u00a5200"), "is in another currency"),
        (("CHF 200", "CZK 200"), "'CZK 200' is in another currency"),
        (("200 OBO",), "'200 OBO' is not a number"),
        (("KWD 1.250",), "could have a decimal point or a thousands mark"),
    ],
)
def test_an_amounts_currency_counts(amounts, cause):
    with pytest.raises(NegoError, match=cause):
        build(offers(*amounts))


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("currency_code", ["USD", "JPY"]),
        ("Offer Currency", ["$", "\u20ac"]),
        ("currencyId", [1, 2]),
        ("ccy", ["usd", "czk"]),
        ("bid", [{"currency": "USD"}, {"currency": "JPY"}]),
    ],
)
def test_a_column_of_currencies_is_found_under_other_names(heading, cells):
    logs = offers(200, 300, **{heading: cells})
    with pytest.raises(NegoError, match=r"row 2: .* is in another currency .* add currency= to"):
        build(logs)
    assert len(episodes(build(logs, columns="currency="))) == 2


def test_columns_that_name_no_second_currency_stop_nothing():
    others = {"currency_rate": [1, 2], "fee_in_local_currency": [5, 7], "currency_id": 1, "ccy": ["USD", "$"]}
    assert len(episodes(build(offers("$200", "300 USD", **others)))) == 2


def test_the_mapping_names_the_column_of_currencies():
    logs = offers(200, 300, paid_in=["USD", "JPY"], buyer_currency=["GBP", "EUR"], priced_in="USD")
    assert len(episodes(build(logs, columns="currency=priced_in"))) == 2
    with pytest.raises(NegoError, match="the paid_in 'JPY' is in another currency"):
        build(logs, columns="currency=paid_in")


def bids_in_order(times, **how):
    """The order in which bids of 50, 60 and so on, made at these times, are read."""
    bids = {"offer": 50 + 10 * np.arange(len(times)), "time": times}
    logs = pd.DataFrame({"dialogue": 1, "role": "buyer", "act": "offer", "listing_price": 100, **bids})
    return build(logs, **how).messages().price.dropna().tolist()


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("14/03/2026, 1:00:10 p.m.", "14/03/2026, 11:00:10 a.m."),
        ("14/03/2026 1:00\u202fp.\u00a0m.", "14/03/2026 12:30\u202fa.\u00a0m."),
        ("14.03.2026 19.00.10", "14.03.2026 9.30.00"),
        ("March 14, 2026 at 1 P.M.", "March 14, 2026 at 11 A.M."),
        ("2026-03-14 09:00 PST", "2026-03-14 11:00 EST"),
        ("2026-11-01 01:10:00 AM PST", "2026-11-01 01:50:00 AM PDT"),
        ("Sat Mar 14 09:00:00 CET 2026", "Sat Mar 14 09:30:00 EET 2026"),
        ("2026-03-14 10:00 IST", "2026-03-14 09:00 IST"),
        ("2026-03-14 09:00 UTC", "2026-03-14 10:00 GMT+2"),
        ("2026-03-14T09:00:00Z", "Sat Mar 14 2026 09:30:00 GMT+0100 (Central European Standard Time)"),
        ("2026-03-14 09:00:00,900", "2026-03-14 09:00:00,100"),
        ("3/14/26", "12/31/25"),
        ("March 14, 2026 at 1.15 pm", "March 14, 2026 at 9.30 a.m."),
        ("2024-03-02", "2024-03-01 10:00"),
        ("2024-03-02 00:00", "2024-03-01"),
        ("2024-03-01 10:00", "2024-03-01 00:00"),
        ("9999-12-31 10:00", "1600-01-01 10:00"),
        ("1/4/26", "14/3/26"),
        ("99-01-02", "98-03-01"),
    ],
)
def test_times_are_read_as_people_write_them(later, earlier):
    assert bids_in_order([later, earlier]) == [60, 50]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["24-03-01", "23-03-02"], "'24-03-01' could have the day or the year first; add dates=day-first or"),
        (["24/03/01 10:00", "24/03/02 10:00"], "'24/03/01 10:00' could have the day or the year first"),
        (["10.11.12", "10.11.12"], "could have the day or the month or the year first"),
        (["2026-03-14 10:00 IST", "2026-03-14 09:00 UTC"], "IST' has a zone with several meanings"),
        (["2026-03-14 10:00 XYZ", "2026-03-14 11:00 XYZ"], "XYZ' is not a time"),
        (["31/02/2026", "14/02/2026"], "'31/02/2026' is not a time"),
        (["Mar 1 10:00", "Mar 2 09:00"], "'Mar 1 10:00' is not a time"),
        (["Monday 10:00", "Tuesday 09:00"], "'Monday 10:00' is not a time"),
        (["23:50", "00:10"], "row 2: the time '00:10' has no date, so it could be before or after '23:50'"),
        (["00:05:00", "23:50:00", "00:10:30"], "row 3: the time '00:10:30' has no date"),
        (["23.50", "00.10"], "'00.10' has no date"),
        (["2024-03-01 10:00", "11:00"], "'11:00' has no date"),
        (["2024-03-01 10:00", "2024-03-01"], "row 2: the time '2024-03-01' has no time of day"),
    ],
)
def test_a_time_in_doubt_is_refused_with_its_cell(times, cause):
    with pytest.raises(NegoError, match=cause):
        bids_in_order(times)


@pytest.mark.parametrize(
    "times", [["9.30 a.m.", "12.30 pm", "1.15 pm"], ["2024-03-01", "2024-03-01 10:00", "2024-03-02"]]
)
def test_partial_times_that_agree_with_the_file_keep_its_order(times):
    assert bids_in_order(times) == [50, 60, 70]


def test_partial_times_are_compared_only_within_a_dialogue_and_may_be_left_unread():
    assert len(episodes(build(offers(200, 300, time=["23:50", "00:10"])))) == 2
    assert bids_in_order(["23:50", "00:10"], columns="time=") == [50, 60]


@pytest.mark.parametrize(("dates", "order"), [("year-first", [60, 50]), ("day-first", [50, 60])])
def test_the_mapping_settles_a_year_of_two_digits(dates, order):
    assert bids_in_order(["24-03-01", "23-03-02"], columns=f"dates={dates}") == order


@pytest.mark.parametrize("layout", [{"indent": 2}, {}])
def test_a_chat_in_one_json_object_is_read_with_its_accents_mended(layout):
    def garbled(text):
        return text.encode().decode("latin-1")

    names = {"buyer": "Zo\u00eb", "seller": "Caf\u00e9"}
    messages = [
        {"sender_name": garbled(names[role]), "timestamp_ms": 1767261600000 + n, "content": garbled(text)}
        for n, (role, text) in enumerate(TALK)
    ]
    chat = {"messages": messages[::-1], "thread_path": "inbox/1", "unread": ["x" * 1000] * 200}
    columns = {"dialogue": "thread_path", "role": "sender_name", "text": "content", "time": "timestamp_ms"}
    columns["values"] = {"role": {name: role for role, name in names.items()}}
    facts = pd.DataFrame([{"thread_path": "inbox/1", **FACTS}])
    assert_is_the_talk(build(saved(json.dumps(chat, **layout), "chat.json"), columns=columns, facts=facts))


def test_escapes_of_html_and_excel_are_undone():
    texts = ["It&#39;s &pound;200 &amp; new_x000D_\nR&D's size_x1200_ <3", "Deal_x000D_"]
    logs = pd.DataFrame({"dialogue": 1, "role": ["seller", "buyer"], "text": texts, **FACTS})
    assert build(logs).messages().text.tolist() == ["It's \u00a3200 & new\r\nR&D's size_x1200_ <3", "Deal"]


@pytest.mark.parametrize("form", ["jsonl", "parquet", "frame"])
def test_nested_fields_are_columns(form):
    rows = [{"dialogue": 1, "text": text, "meta": {"role": role, "sale": FACTS}} for role, text in TALK]
    logs = frame = pd.DataFrame(rows)
    if form == "jsonl":
        logs = saved("\n".join(map(json.dumps, rows)), "logs.jsonl")
    elif form == "parquet":
        frame.to_parquet(logs := "logs.parquet")
    columns = "role=meta.role,listing_price=meta.sale.listing_price,final_price=meta.sale.final_price"
    assert_is_the_talk(build(logs, columns=columns))


@pytest.mark.parametrize(
    "start",
    ["3/14/26, 7:00 PM - ", "\u200e[14/03/2026, 19:00:10] ", "14.03.26, 19:00 - ", "[19:00, 14/3/2026] "],
)
def test_a_chat_apps_text_export_is_told_what_is_needed(start):
    logs = saved("".join(f"{start}{role}: {text}\n" for role, text in TALK), "chat.txt")
    with pytest.raises(NegoError, match=r"chat app's text export.*dialogue, role, text, listing_price"):
        build(logs)


@pytest.mark.parametrize("above", ["", "A note", "Title,Offers"])
def test_a_header_that_lies_too_low_is_told_the_limit(above):
    lines = [above] * 24 + Path(sales((80, 50))).read_text().splitlines()
    pd.Series(lines).str.split(",", expand=True).to_excel("logs.xlsx", header=False, index=False)
    for logs in (saved("\n".join(lines)), "logs.xlsx"):
        with pytest.raises(NegoError, match="on line 25, and must be within the first 20 lines"):
            build(logs)


def test_jobinterviews_archive_is_read_without_its_aborted_dialogues():
    if not (file := DATA / "jobinterview" / "data.json").exists():
        pytest.skip(f"JobInterview is not in {DATA}; set NEGO_DATA_DIR to run this test")
    whole, *others = json.loads(file.read_text(encoding="utf-8"))[:4]
    failed = whole | {"solutions": []}
    records = [*others, failed | {"status": "aborted"}, failed | {"status": "terminated"}]
    with zipfile.ZipFile("data.zip", "w") as archive:
        archive.writestr("data.json", json.dumps(records))
        archive.writestr("__MACOSX/._data.json", "\0")
    buffer = nego.build_buffer("b.h5", dataset="jobinterview", data_dir=".")
    agreed = np.concatenate([split.dialogues["agreed"] for split in buffer.splits.values()])
    assert sorted(agreed) == [False, True, True, True]
    assert buffer.provenance.report["train"]["dropped"] == {"aborted": 1}


def test_no_command_drops_a_repeated_flag():
    for name, command in main.commands.items():
        for flag in command.params:
            if isinstance(flag, click.Option) and not (flag.multiple or flag.is_flag):
                result = CliRunner().invoke(main, [name, flag.opts[0], "1", f"{flag.opts[-1]}=2"])
                assert result.exit_code == 2 and "is given 2 times" in result.output, (name, flag)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("tournament --baselines --no-baselines", "--baselines or --no-baselines is given 2 times"),
        ("chat --fact colour=red --fact colour=green", "colour is given twice"),
        ("chat --counts book=1,Book=2", "book is given twice"),
        ("remake price --set envy=0 --set envy=1", "envy is given twice"),
        ("run --config run.toml", "--out is given twice"),
        ("build-buffer --logs logs.csv --columns text=a,text=b", "names text twice"),
    ],
)
def test_no_flag_drops_a_repeated_name(words, cause):
    saved('out = "a"\nsave-dir = "b"', "run.toml")
    result = CliRunner().invoke(main, words.split())
    assert result.exit_code and cause in result.output


def test_the_files_that_once_went_wrong():
    chat = fault("messenger")
    assert_is_the_talk(
        build(chat / "message_1.json", columns=chat / "columns.toml", facts=chat / "listings.csv")
    )
    assert_is_the_talk(build(fault("dotted-times.csv")))
    nested = "role=meta.role,listing_price=meta.listing_price,final_price=meta.final_price"
    assert_is_the_talk(build(fault("nested-fields.jsonl"), columns=f"dialogue=conversation_id,{nested}"))
    assert (episodes(build(fault("sparse-minimum.csv"))).payoff > 0).all()
    for name, cause in {"mixed-currency.csv": "another currency", "chat-export.txt": "chat app"}.items():
        with pytest.raises(NegoError, match=cause):
            build(fault(name))
