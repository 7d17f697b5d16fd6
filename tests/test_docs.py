"""The manual's examples run as they are written, on a tiny made-up run."""

import re
import shlex
import shutil
import sys
from pathlib import Path
from unittest import mock

import pytest

import nego_offline
from nego_offline.core.registry import games
from nego_offline.games.division.simulated import simulate_corpus
from nego_offline.learning.algorithms import ALGORITHMS
from nego_offline.logs.build import write_buffer

DOCS = Path(__file__).parents[1] / "docs"
MODULE = "# mine.py\n"


@pytest.fixture(scope="module")
def first_run(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    buffer = write_buffer(simulate_corpus(40), folder / "buffer.h5")
    nego_offline.offline_train(buffer, folder / "offline", **tiny)
    return folder


@pytest.fixture
def run_page(first_run, tiny, nego, tmp_path, monkeypatch):
    """Runs a page's Python and commands in order, and returns its variables. The registries are put back."""
    shutil.copytree(first_run, tmp_path / "runs" / "first")
    monkeypatch.syspath_prepend(tmp_path)
    division = games()["division"]

    def run(page):
        blocks = re.findall(r"^```(python|sh)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)
        Path("mine.py").write_text("\n".join(code for _, code in blocks if code.startswith(MODULE)), "utf-8")
        variables = {"__name__": "page"}
        for language, code in blocks:
            if language == "sh":
                for line in code.splitlines():
                    program, *words = shlex.split(line, comments=True)
                    result = nego(*words, typed="no deal\n")
                    assert (program, result.exit_code) == ("nego", 0), (line, result.output)
            elif not code.startswith(MODULE):
                exec(compile(code, page, "exec"), variables)
        return variables

    small = {"defaults": {"actor-critic": tiny}, "more_observers": list(division.more_observers)}
    with mock.patch.dict(games()), mock.patch.dict(ALGORITHMS), mock.patch.dict(vars(division), small):
        yield run
    sys.modules.pop("mine", None)


def test_how_a_deal_closes(run_page):
    assert run_page("closing.md")["talk"].deal == 190


def test_your_own_parts(run_page):
    page = run_page("own-parts.md")

    def figure(result, name):
        return page[result]["overall"]["agent"][name]["mean"]

    assert page["against"]["opponents"] == ["Stepper"]
    assert len(page["ranking"]) == len(page["outsiders"]["ranking"]) == 3
    assert page["opening"].act == "propose" and page["brief"].worth(page["opening"].offer) == 10
    assert figure("searched", "points_per_game") > 3
    assert not figure("floored", "agreement") or figure("floored", "points_per_deal") >= 6
    assert page["result"]["opponents"][0] == "clone" and "payoff" in page["info"]
    assert page["good"].episodes().payoff.min() >= 0.7 and Path("runs/good-deals/logs.h5").is_file()
    assert page["kind"].card.settings["reward"] == "mine:welfare"
    assert page["weighted"].card.settings["sharpness"] == 0.5
    assert page["curious"].observer.id() == "division-v3" and "items_in_all" in page["seen"]
    assert page["ultimatum"]["lead"]["random"]["random"]["low"] > 0


def test_the_columns_that_are_listed_exist(first_run):
    buffer, sale = nego_offline.load_buffer(first_run / "buffer.h5"), {"role", "listing_price", "target"}
    rows = re.findall(r"^\| `(\w+)\(\)` \|(.*)", (DOCS / "own-parts.md").read_text("utf-8"), re.M)
    assert len(rows) == 3
    for frame, columns in rows:
        assert set(re.findall(r"`(\w+)`", columns)) - sale <= set(getattr(buffer, frame)()), frame


def test_conversations(run_page, capsys):
    page = run_page("chat.md")

    printed = capsys.readouterr().out.splitlines()
    assert printed[1:3] == ["1200.0 accept", "True"] and re.fullmatch(r"propose 1\d{3}", printed[3])
    assert page["buttons"].turns[0].offer == {"book": 1, "hat": 2, "ball": 0} and page["answer"].text
    assert page["later"].turns == page["terse"].turns


def test_contracts(run_page):
    shutil.copytree(DOCS.with_name("examples"), "examples")
    page = run_page("terms.md")

    assert page["brief"].points_of(page["talk"].deal) >= 40


def test_firmness(run_page, capsys):
    page = run_page("firmness.md")

    assert page["talk"].deal is None and capsys.readouterr().out == "quit\n"
    assert (page["gentle"].card.firmness, page["gentle"].card.style) == (0.2, "conservative")


def test_the_api_reference_has_every_public_name():
    pages = "".join(path.read_text("utf-8") for path in (DOCS / "api").glob("*.md"))
    listed = set(re.findall(r"^::: \S+\.(\w+)$", pages, re.M))
    assert set(nego_offline.__all__) - listed == set()
