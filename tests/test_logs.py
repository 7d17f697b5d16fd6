import json
from pathlib import Path

import numpy as np
import pytest
from conftest import CAMPING, SALES

from nego_offline import NegoError, load_buffer
from nego_offline.logs import repair
from nego_offline.logs.build import corpus_buffer
from nego_offline.logs.reader import read_logs

SALE = """\
dialogue,speaker,text,role,listing_price,target,final_price
d1,ann,Would you take 1000?,buyer,1200,900,1100
d1,bo,I can do 1100,seller,1200,1200,1100
d1,ann,deal,buyer,1200,900,1100
"""
HEADER = "dialogue,speaker,text,count_tea,count_cup,value_tea,value_cup,got_tea,got_cup\n"


def division(name="d1", texts=("i take the cups", "deal"), got=("0,2", "3,0"), speakers="ab"):
    values = ("1,50", "7,0.5")
    return "".join(
        f"{name},{speakers[at % len(speakers)]},{text},3,2,{values[at % 2]},{got[at % 2]}\n"
        for at, text in enumerate(texts)
    )


def read(text, name="logs.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_logs(Path(name))


@pytest.mark.parametrize(
    "text",
    [
        SALE,
        SALE.replace(",", ";").replace("1200", "1.200,00"),
        SALE.replace(",", "\t").replace("\n", "\r\n"),
        "\ufeff"
        + SALE.replace("dialogue,speaker", "Dialogue, SPEAKER").replace("listing_price", "Listing Price"),
        "Our talks, by dialogue\n\n" + SALE.replace("\nd1,bo", "\n\n,,,,,,\nd1,bo").replace("buyer", "Buyer"),
        SALE.replace(",1200,", ',"$1,200.00",').replace(",", ";").replace("1;2", "1,2"),
        SALE.replace("900,1100\nd1", "900,\nd1").replace("deal,buyer,1200,900", "deal,,,"),
        "\n".join(
            json.dumps(dict(zip(SALE.split()[0].upper().split(","), line.split(","), strict=True)))
            for line in SALE.splitlines()[1:]
        ),
    ],
    ids=range(8),
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text):
    (dialogue,) = read(text).splits["train"]
    assert dialogue.scenario.tolist() == [1200, 900, 1] and dialogue.deal == 1100
    assert dialogue.messages == ((0, "Would you take 1000?"), (1, "I can do 1100"), (0, "deal"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (SALE.encode("utf-16"), "not UTF-8"),
        (SALE.replace("ann", "Ren\u00e9e").encode("latin-1"), "not UTF-8"),
        (SALE.split()[0], "no rows"),
        (HEADER.replace("speaker", "who"), "no column speaker.*--columns speaker=who"),
        (SALE.replace("listing_price", "asking"), "no column listing_price.*listing_price=asking"),
        (HEADER.replace(",got_cup", ""), "no column got_cup"),
        ("dialogue,speaker,text\n1,a,hi", "columns of one game"),
        ("dialogue,speaker,text,count_a,value_a,got_a", "two to eight"),
        (SALE.replace("role", "text"), "text is there twice"),
        (SALE.replace("seller,1200", "seller,lots"), "line 3: the listing_price 'lots' is not a number"),
        (SALE.replace("seller", "broker"), "line 3.*neither"),
        (SALE.replace(",", ";").replace("1200", "1.200"), "line 2.*thousands mark"),
        (SALE.replace("I can do", "Well, I can do"), "line 3: it has 8 cells"),
        (SALE.replace("deal", '"deal'), "line 4.*quote"),
        (SALE[:-12], "line 4.*cut off"),
        (SALE.replace("d1,bo", ",bo"), "line 3: its dialogue is empty"),
        ('{"dialogue": 1}\n{"dialogue', "line 2"),
        (
            HEADER + division().replace(",3,2,", ",70,70,").replace("0,2", ",").replace("3,0", ","),
            "csv:2.*5,041 possible splits",
        ),
        (HEADER + division().replace(",3,2,", ",2.5,2,"), "not a whole number"),
        (HEADER + division(got=("1,2", "3,0")), "no usable dialogue.*add up.*d1"),
    ],
    ids=range(21),
)
def test_a_bad_file_gets_a_message_that_names_the_cause(text, message):
    with pytest.raises(NegoError, match=message):
        read(text)


def test_bad_dialogues_are_dropped_and_counted_with_their_ids(nego):
    rows = (
        division() + division("crowd", ("a", "b", "c"), speakers="xyz") + division("sums", got=("1,2", "3,0"))
    )
    Path("talks.csv").write_text(HEADER + rows)
    text = nego("build-buffer", "--logs", "talks.csv").stdout
    assert "dropped 2 records" in text and "'crowd'" in text and "'sums'" in text
    assert load_buffer("buffers/talks.h5").provenance.dropped_ids == {
        "more than two speakers": ["crowd"],
        "the shares do not add up to the counts": ["sums"],
    }


def test_long_and_unclear_dialogues_are_repaired_and_paid_as_recorded():
    rows = division("long", ["i take the cups", "no"] * 30 + ["i take the cups", "deal"]) + division(
        "mute", ["hm " * 3000, "bye"]
    )
    corpus = read(HEADER.replace("\n", ",split\n") + rows.replace("\n", ",train\n"))
    buffer = corpus_buffer(corpus)
    repaired = buffer.provenance.report["train"]["repaired"]
    assert repaired[repair.TOO_LONG] == repaired[repair.UNSTATED_DEAL] == 1
    np.testing.assert_allclose(buffer.episodes().payoff, [100 / 103, 21 / 22] * 2, rtol=1e-6)
    assert (buffer.game.items, buffer.game.max_counts, buffer.game.ten_points) == (
        ("tea", "cup"),
        (3, 2),
        False,
    )


def test_several_messages_in_a_row_are_one_move():
    a, b = division().splitlines(keepends=True)
    rows = a.replace("i take the cups", "hello") + a + a.replace("i take the cups", "what do you say?") + b
    buffer = corpus_buffer(read(HEADER + rows))
    assert (
        list(buffer.transitions().move) == ["propose tea=0 cup=2", "accept"] and len(buffer.messages()) == 4
    )


def test_a_tenth_is_held_out_by_dialogue_whatever_the_order():
    def held_out(order):
        splits = read(HEADER + "".join(division(f"d{n}", (f"hello {n}", "deal")) for n in order)).splits
        assert len(splits["train"]) == 45
        return {dialogue.messages for dialogue in splits["validation"]}

    assert len(held_out(range(50))) == 5 and held_out(range(50)) == held_out(reversed(range(50)))


def test_the_split_column_is_followed():
    rows = [division(name).replace("\n", f",{name}\n") for name in ("Train", "dev", "test")]
    assert list(read(HEADER.replace("\n", ",split\n") + "".join(rows)).splits) == [
        "train",
        "validation",
        "test",
    ]


@pytest.mark.parametrize(("logs", "game"), [(CAMPING, "division"), (SALES, "price")])
def test_the_examples_go_through_every_stage(nego, config, logs, game, request):
    if game == "division":  # whose whole panel is played in test_cli.py
        request.getfixturevalue("short_panel")
    result = nego("run", "--logs", logs, *config, "--out", "run")
    assert result.exit_code == 0 and f"The {game} game" in result.stdout and "humans" not in result.stdout
    assert ("unusual prices" in result.stdout) == (game == "price")
    report = load_buffer("run/finetuned/buffer.h5").provenance.report["train"]
    assert report["kept"] == report["kept_unrepaired"] == 9
