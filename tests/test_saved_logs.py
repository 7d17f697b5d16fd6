"""Logs as people and their programs save them: the right numbers, or a refusal with the cause."""

import gzip
import json
import tracemalloc
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import fault

import nego_offline as nego
from nego_offline import NegoError
from nego_offline.logs.reader import read_logs
from nego_offline.logs.writer import LogFile


def joined():
    return fault("joined-exports.csv").read_text()


def read(text, name="logs.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return read_logs(Path(name)).splits["train"]


def saved(rows, separator):
    if separator == "json":
        return read("".join(json.dumps(row) + "\n" for row in rows), "logs.jsonl")
    return read(pd.DataFrame(rows, dtype=object).to_csv(sep=separator, index=False))


def prices(cells, separator):
    facts = [
        {"dialogue": n, "listing_price": cell, "target": 1, "final_price": ""} for n, cell in enumerate(cells)
    ]
    sides = [{"speaker": role, "role": role, "text": "hi", "split": "train"} for role in ("buyer", "seller")]
    return [each.scenario[0] for each in saved([fact | side for fact in facts for side in sides], separator)]


def values(cells, separator):
    facts = {"count_tea": 1, "count_pie": 1, "value_pie": 1, "got_tea": "", "got_pie": "", "split": "train"}
    rows = [
        {"dialogue": n, "speaker": speaker, "text": "hi", "value_tea": cell, **facts}
        for n, cell in enumerate(cells)
        for speaker in "ab"
    ]
    return [each.scenario[1, 0] for each in saved(rows, separator)]


@pytest.mark.parametrize("separator", [",", ";", "json"])
def test_a_price_in_a_cell_is_the_price_in_the_message(separator):
    dialogues = saved(pd.read_csv(fault("euro-price-cell.csv")).to_dict("records"), separator)
    assert [(*each.scenario[:2], each.deal) for each in dialogues] == [
        (2000, 1500, 1750),
        (1100, 700, 850),
        (990, 700, 950),
    ]
    assert (
        nego.parse_dialogue([(0, "I can pay €1.750")], nego.PriceBrief("buyer", 2000, 1500))[0].offer == 1750
    )


@pytest.mark.parametrize(
    ("column", "cells", "separator", "numbers"),
    [
        (prices, ["400,000", "99"], ";", [400_000, 99]),
        (prices, ["400,000", "99.50"], ",", [400_000, 99.5]),
        (prices, ["1.200", "99,50", "1.200.000", "1 200,5 €"], ";", [1200, 99.5, 1_200_000, 1200.5]),
        (prices, ["12.5", "12,50", "1e3"], ",", [12.5, 12.5, 1000]),
        (prices, ["174.125", "200.0"], ",", [174.125, 200]),
        (prices, ["2.000", "1750.000"], ",", [2, 1750]),
        (prices, [1.125, "€1.750"], "json", [1.125, 1750]),
        (values, ["3.333", "2"], ",", [3.333, 2]),
        (values, ["3.333", "6.670", "2.50"], ",", [3.333, 6.67, 2.5]),
        (values, ["3,333", "2,5"], ";", [3.333, 2.5]),
    ],
)
def test_a_files_cells_settle_its_number_style(column, cells, separator, numbers):
    assert column(cells, separator) == pytest.approx(numbers)


@pytest.mark.parametrize(
    ("column", "cells", "separator", "cause"),
    [
        (prices, ["1.750", "850"], ",", "line 2: .*'1.750' could have a decimal point or a thousands mark"),
        (prices, ["1.750"], "json", "'1.750' could have"),
        (prices, ["€1.750", "€99.50"], ",", "'€1.750'.* '€99.50' in line 4"),
        (prices, ["99,5", "1,299"], ";", "line 4: .*'1,299'.* '99,5' in line 2"),
        (values, ["400,000", "99,50"], ";", "'400,000'.* '99,50'"),
        (values, ["1.500", "800"], ",", "could have"),
        (values, ["3,333"], ";", "could have a decimal comma"),
        (prices, ["12 50"], ";", "is not a number"),
        (prices, ["1,2,3"], ";", "is not a number"),
    ],
)
def test_a_number_that_could_be_either_is_refused(column, cells, separator, cause):
    with pytest.raises(NegoError, match=cause):
        column(cells, separator)


def test_both_cells_of_mixed_commas_are_named():
    with pytest.raises(NegoError, match=r"line 2: .*'400,000'.*'99,50' in line 4"):
        read_logs(fault("mixed-commas.csv"))


@pytest.mark.parametrize("second", ["dialogue,", '\ufeff"Dialogue",'])
def test_joined_exports_are_each_read_by_their_own_header(second):
    Path("logs.csv").write_text(joined().replace("\ndialogue,", f"\n{second}"), encoding="utf-8")
    assert nego.build_buffer(logs="logs.csv").episodes().payoff.tolist() == pytest.approx([0.8] * 4)


def test_rows_that_are_added_follow_the_last_header():
    Path("logs.csv").write_text(joined())
    LogFile(Path("logs.csv"), ["dialogue"]).append([{"dialogue": "c", "value_food": 7}])
    assert pd.read_csv("logs.csv", skiprows=3).value_food.tolist()[-1] == 7


def test_a_second_header_with_other_columns_is_named():
    with pytest.raises(NegoError, match=r"line 4: a second header .* value_food"):
        read(joined().replace("value_water,value_food", "value_water,value_wood"))


def test_a_column_that_is_not_read_may_be_in_one_export_alone():
    lines = joined().splitlines()
    assert len(read("\n".join([*lines[:3], *(f"{line},checked" for line in lines[3:])]))) == 2


def test_an_id_under_two_headers_is_told():
    Path("logs.csv").write_text(joined())
    assert read_logs(Path("logs.csv")).notes == []
    Path("logs.csv").write_text(joined().replace("\nb,", "\na,"))
    assert "1 id here, such as 'a'" in read_logs(Path("logs.csv")).notes[0]


def test_an_accent_is_the_same_in_either_unicode_form():
    header, first, second = joined().replace("Ann", "Zoë").replace("\na,", "\né,").splitlines()[:3]
    (dialogue,) = read("\n".join([header, first, unicodedata.normalize("NFD", first), second]))
    assert [speaker for speaker, _ in dialogue.messages] == [0, 0, 1]


@pytest.mark.parametrize("row", ["," * 20_000_000, '"\n",' * 5_000_000], ids=["one line", "many"])
def test_an_endless_row_is_refused_before_it_is_read(row):
    Path("logs.csv").write_text(joined() + row)
    tracemalloc.start()
    with pytest.raises(NegoError, match=r"line 7: .*over the limit"):
        read_logs(Path("logs.csv"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


def workbook(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")


@pytest.mark.parametrize(
    ("name", "write", "kind"),
    [
        ("logs.csv", workbook, "Excel"),
        ("logs.csv", lambda path: path.write_bytes(gzip.compress(joined().encode())), "gzip"),
        ("logs.txt", lambda path: pd.DataFrame({"text": ["hi"]}).to_parquet(path), "Parquet"),
        ("logs.yml", lambda path: path.write_text("- dialogue: a\n  text: hi\n"), ".yml"),
        ("logs.json", lambda path: path.write_text('{\n "dialogue": "a"\n}'), "one JSON object"),
    ],
)
def test_another_format_is_named_with_those_that_are_read(name, write, kind):
    write(Path(name))
    with pytest.raises(NegoError, match=f"{kind}.*not read.*CSV, JSON Lines") as refusal:
        read_logs(Path(name))
    assert "UTF-8" not in str(refusal.value)


@pytest.mark.parametrize("kind", [np.float32, np.float64, np.int64])
def test_numpy_numbers_in_a_brief_play_as_plain_ones(model, sales_model, kind):
    def talks(number):
        sale = nego.PriceBrief("buyer", number(200), number(120))
        pool = nego.DivisionBrief(
            {"book": 1, "hat": 2, "ball": 1}, {"book": number(4), "hat": number(3), "ball": 0}
        )
        for agent, brief, minimum in ((sales_model, sale, number(170)), (model, pool, number(4))):
            talk = agent.negotiate(brief, 0, minimum)
            yield [talk.reply(text) for text in (None, "no", "no")]

    assert list(talks(kind)) == list(talks(float))
    assert nego.PriceBrief("seller", np.float32(19.99)).listing_price == 19.99
