import csv
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from nego_offline import PriceBrief
from nego_offline.games.price.scripts import Haggler
from nego_offline.logs.reader import read_logs

SALE = ("--listing-price", 200, "--target", 120, "--title", "Bench", "--seed", 0)


def test_a_sale_shows_each_reading_and_both_results(nego):
    # Under this floor the agent can take only the second price. A barely trained one may refuse even that.
    command = ("chat", "--model", "price", *SALE, "--role", "seller", "--minimum", 20, "--explain")
    text = nego(*command, typed="I can do $180\nI can do $20\ndeal\n").stdout
    assert 'You are the seller of "Bench", listed at $200.' in text and "120" not in text.split("you>")[0]
    assert re.search(r"read as: propose, \w+: \$180", text) and "90% quantile" in text
    assert (
        "Deal at $20" in text
        and "You (seller): payoff 0.00" in text
        and "The agent (buyer): payoff 1.00" in text
    )


def test_a_division_takes_the_models_own_items(nego, camping_model):
    given = ("--counts", "food=1,water=2,firewood=3", "--values", "food=4,water=1,firewood=2")
    result = nego(
        "chat",
        "--model",
        camping_model.path,
        *given,
        "--seed",
        0,
        typed="i want 9 food\n" + "the food for me, the rest for you\ndeal\n" * 9,
    )
    assert re.search(r"firewood +\| 3 +\| 2", result.stdout) and "read as: talk, unclear" in result.stdout
    assert "you keep 1 food" in result.stdout and result.exit_code == 0


@pytest.mark.parametrize("name", ["talks.csv", "talks.jsonl"])
@pytest.mark.parametrize("which", ["sales_model", "camping_model"])
def test_chats_become_training_data(nego, request, which, name):
    model = request.getfixturevalue(which)
    typed = ["=SUM(A1)", '[red]hi\x1b[2J, "you"', "'+1"]
    for seed, lines in enumerate([typed, ["deal"] * 12, []]):
        result = nego(
            "chat",
            "--model",
            model.path,
            "--log",
            name,
            "--seed",
            seed,
            "--first",
            "you",
            typed="".join(f"{line}\n" for line in lines),
        )
        assert result.exit_code == 0 and "\x1b" not in result.stdout
    corpus = read_logs(Path(name))
    dialogues = sorted((d for split in corpus.splits.values() for d in split), key=lambda d: d.messages[0][1])
    assert len(dialogues) == 2 and not corpus.dropped_ids and corpus.game.name == model.game.name
    said = [text for _, text in dialogues[0].messages[::2]]
    assert said[:3] == typed[: len(said)]
    if name.endswith(".csv"):
        with open(name, newline="") as file:
            assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)
    assert nego("build-buffer", "--logs", name).exit_code == 0


@pytest.mark.parametrize(
    "typed", ["", "\n\n", "word " * 3000 + "\n", "I'll pay -50\n", b"\xff\xfe\n"], ids=range(5)
)
def test_odd_input_ends_well(nego, sales_model, typed):
    result = nego("chat", "--model", sales_model.path, *SALE, "--first", "you", typed=typed)
    assert result.exit_code == 0 and result.stdout.endswith("No deal. You and the agent both earn 0.\n")


def test_ctrl_c_ends_the_talk_and_keeps_its_log(sales_model):
    command = [
        Path(sys.executable).with_name("nego"),
        "chat",
        "--model",
        sales_model.path,
        "--first",
        "you",
        "--log",
        "talks.csv",
    ]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a job in the background ignores it
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, preexec_fn=heed
    ) as chat:
        print("zzz", file=chat.stdin, flush=True)
        next(line for line in chat.stdout if line.startswith("agent>"))
        chat.send_signal(signal.SIGINT)
        assert "No deal." in chat.stdout.read() and chat.wait() == 0
    assert read_logs(Path("talks.csv")).splits["train"][0].messages[0] == (0, "zzz")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--counts book=1", "has no counts"),
        ("--listing-price 100 --target 150", "above the listing"),
        ("--minimum -3", "0 or more"),
        ("--log notes.txt", "no column dialogue"),
    ],
)
def test_a_mistake_is_named_before_the_talk(nego, sales_model, words, message):
    Path("notes.txt").write_text("some notes")
    result = nego("chat", "--model", sales_model.path, *words.split())
    assert result.exit_code == 1 and message in result.stderr and not result.stdout
    assert Path("notes.txt").read_text() == "some notes"


def test_both_sides_of_a_sale_hear_the_same_deal(sales_model):
    deals = []
    for seed in range(30):
        seller, buyer = (
            sales_model.negotiate(PriceBrief(role, 37 * 1.3**seed // 1, 25), seed, player=player)
            for player, role in (
                (sales_model if seed % 2 else Haggler(), "seller"),
                (Haggler(reach=1), "buyer"),
            )
        )
        text = None
        while not (seller.done and buyer.done):
            text = buyer.reply(seller.reply(text).text).text
        assert seller.deal == buyer.deal
        deals.append(seller.deal)
    assert sum(map(bool, deals)) >= 10
