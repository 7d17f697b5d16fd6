import base64
import csv
import re
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from conftest import CAMPING
from panels import shorten

import nego_offline
from nego_offline import NegoError, show
from nego_offline.evaluation.estimate import estimate_from_logs
from nego_offline.games import GAMES
from nego_offline.games.trade.game import TradeGame

HOSTILE = '<script>alert(1)</script> <img src=x onerror="y"> {{ 7*7 }} {% if %} $5 or $\\frac{'
PAGE_TAGS = set(
    "html head meta title style body h1 h2 p nav a section div img table thead tbody tr th td "
    "strong footer main figure figcaption dl dt dd".split()
)


@pytest.fixture(scope="module", autouse=True)
def few_games():
    with pytest.MonkeyPatch.context() as patch:
        shorten(patch.setattr)
        patch.setattr("nego_offline.evaluation.estimate.DRAWS", 2)
        patch.setattr("nego_offline.evaluation.assessment.FIRMNESSES", (0.0, 1.0))
        patch.setattr("nego_offline.evaluation.rollouts.TURNS", 4000)
        yield


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.links, self.plots = set(), "", [], {}
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.add(tag)
        self.links += [attrs[name] for name in ("src", "href") if name in attrs]
        if tag == "img":
            title, summary = attrs["alt"].split(". ", 1)
            ElementTree.fromstring(base64.b64decode(attrs["src"].partition(",")[2]))
            self.plots[title] = summary

    def handle_data(self, data):
        self.text += data


def read_page(path="report.html"):
    page = Page(Path(path).read_text(encoding="utf-8"))
    assert page.tags <= PAGE_TAGS
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert all(page.plots.values())
    return page


def camping_buffer(change):
    rows = list(csv.DictReader(CAMPING.read_text().splitlines()[1:]))
    with open("logs.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(change(rows))
    return nego_offline.build_buffer("logs.h5", logs="logs.csv")


def test_hostile_text_stays_text_in_a_report_and_in_a_notebook(nego):
    buffer = camping_buffer(lambda rows: [row | {"text": f"{row['text']} {HOSTILE}"} for row in rows])
    assert nego("report", "logs.h5").exit_code == 0
    page = read_page()
    assert HOSTILE in page.text and "49" not in re.sub(r"\w{64}", "", page.text).split()
    assert {"Outcomes", "Lengths", "Concession curves"} <= page.plots.keys()

    named = replace(buffer, provenance=replace(buffer.provenance, dataset=HOSTILE))
    for value in (show.dialogue(buffer), named):
        cell = Page(html := value._repr_html_())
        assert HOSTILE in cell.text and cell.tags <= PAGE_TAGS - {"img"} and "mathjax_ignore" in html


def test_one_dialogue_without_a_deal_or_an_offer_draws(nego):
    no_deal = dict.fromkeys(("got_food", "got_water", "got_firewood"), "")
    camping_buffer(lambda rows: [row | no_deal | {"text": "hello"} for row in rows[:2]])
    assert nego("report", "logs.h5", "--out", "deep/one.html").exit_code == 0
    assert "Dialogue 0: no agreement" in read_page("deep/one.html").text


@pytest.mark.parametrize("name", GAMES)
def test_a_buffer_of_any_game_shows_its_own_figures(name):
    buffer = nego_offline.collect(game=name, rounds=4, games=30)
    dialogues, transitions = buffer.split("train").dialogues, buffer.transitions()

    assert sum(bar.get_width() for bar in show.outcomes(buffer).axes[0].patches) == 30
    assert sum(bar.get_height() for bar in show.lengths(buffer).axes[0].patches) == 30
    assert show.concessions(buffer).axes[0].lines and show.payoffs(buffer).get_suptitle().startswith("[simul")
    by_kind = show.moves(buffer)[0].frame()
    assert by_kind["seen"].astype(int).sum() == transitions["action"].nunique()
    rewards = [float(row[-1]) for row in show.dialogue(buffer, 0)[-1].rows if row[-1]]
    assert rewards == pytest.approx(list(transitions[transitions["episode"] == 0]["reward"]), abs=0.01)
    for scenario, payoffs in zip(
        *(dialogues[c][dialogues["agreed"]] for c in ("scenario", "payoffs")), strict=True
    ):
        assert (buffer.game.frontier(scenario) >= payoffs - 1e-5).all(axis=1).any()


def test_a_concession_curve_follows_the_script_that_made_it():
    buffer = nego_offline.collect(rounds=5, behaviour="linear", opponents="hardliner", games=20)
    curves = [line.get_ydata() for line in show.concessions(buffer).axes[0].lines]
    assert curves and all(curve[0] > 9 and (np.diff(curve) < 0).all() for curve in curves)


def test_a_run_that_was_cut_short_and_moved_gets_a_report_of_what_it_has(nego, tiny):
    buffer = nego_offline.build_buffer("run/buffer.h5", logs=CAMPING)
    assert "cut short before it saved a model" in nego("report", "run").output
    assert "Outcomes" in read_page().plots

    offline = nego_offline.offline_train(buffer, "run/offline", style="Aggressive", seed=7, **tiny)
    finetuned = nego_offline.finetune(offline, "run/finetuned", **tiny)
    replace(finetuned, card=replace(finetuned.card, finished=False)).save()
    shutil.move("run", "moved")
    for cut in (Path("moved/finetuned", name) for name in ("metrics.jsonl", "checkpoint.safetensors")):
        cut.write_bytes(cut.read_bytes()[:-20])
    result = nego("report", "moved", "--turn", 2)
    assert "line 2" in result.stderr and "no snapshots" in result.stderr
    page = read_page()
    for words in ("cut short", "fine-tuned aggressive", "tit-for-tat", "seed=7", offline.card.buffer_sha256):
        assert words in page.text
    assert "not against people" in page.text and "generated ones" not in page.text
    titles = "Cloning|Offline|Fine-tuning|Pareto|Agreement|from its move 2|league end|Calibration".split("|")
    assert all(any(title in alt for alt in page.plots) for title in titles)
    grown = nego_offline.load_buffer("moved/finetuned/buffer.h5")
    assert show.moves(grown)[0].rows == show.moves(buffer)[0].rows  # self-play is no log
    plots = show.outcomes, show.payoffs, show.lengths, show.concessions, show.coverage
    titles = [*(plot(grown).get_suptitle() for plot in plots), *(table.title for table in show.moves(grown))]
    played = len(grown.episodes()) - len(buffer.episodes())
    assert played and all(title.endswith(f", without {played} self-play episodes") for title in titles)
    for whole in (buffer, grown.filter("source == 'self-play'")):
        assert show.moves(whole)[0].title == "Moves by kind"
    assert "from 1 to" in nego("report", "moved", "--turn", 99).stderr


def test_a_model_without_logs_or_a_critic_gets_a_report(monkeypatch):
    monkeypatch.setattr(TradeGame, "spec", replace(TradeGame.spec, test_size=10))
    assert nego_offline.report("trade-250k", "report.html")["simulated"]
    page = read_page()
    assert "no quantile critic" in page.text and "generated ones" in page.text and "greedy" in page.text
    assert all(title.startswith("[simulated]") for title in page.plots)
    assert re.search(
        r'The agent "trade-250k"\s+Verdict: against programs, it .* the best script, trader', page.text
    )


@pytest.fixture(scope="module")
def shop_report(sales_model, tmp_path_factory):
    return Path(nego_offline.report(sales_model, tmp_path_factory.mktemp("report") / "report.html")["path"])


def test_a_report_on_a_shops_logs_begins_with_the_profit_verdict(shop_report, sales_model):
    text, logs = read_page(shop_report).text, nego_offline.assess(sales_model).buffer
    estimates = show.estimate({"from_logs": estimate_from_logs(sales_model, logs)})
    for estimate in estimates:
        assert "Would the agent have done better" in estimate.title
        assert all(line in text[: text.index("The game.")] for line in estimate.title.splitlines())
    assert len(estimates) == 2 and "score" not in text.split() and "Verdict: against programs" in text


def test_a_report_passes_axe_and_scrolls_by_keyboard(shop_report, browser):
    for width, scheme in ((1280, "light"), (320, "dark")):
        page = browser.new_page(viewport={"width": width, "height": 700}, color_scheme=scheme)
        page.goto(shop_report.as_uri())
        assert [found["id"] for found in Axe().run(page).response["violations"]] == []
        assert page.evaluate("document.documentElement.scrollWidth") == width
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    page.wait_for_function("() => document.activeElement.scrollLeft > 0")


def test_results_are_ranked_by_points_and_each_name_and_marker_is_explained(model):
    assessment = nego_offline.assess(model)
    table = show.results(assessment)
    points = [float(row[1].split()[0]) for row in table.rows]
    assert table.header[1] == "points a game" and points == sorted(points, reverse=True)
    assert set(table.key) == {*table.header[1:], *(row[0] for row in table.rows)}

    plot = show.deals(assessment)
    drawn = [size for axes in plot.axes for discs in axes.collections[:2] for size in discs.get_sizes()]
    assert max(drawn) == plot.legends[0].legend_handles[-1].get_sizes()[0]

    games, bars = assessment.league_games[0], show.league(assessment).axes[0]
    counts = [int(label.get_text().split()[-2].replace(",", "")) for label in bars.get_yticklabels()]
    ended = {each.get_label(): round(np.dot(each.datavalues, counts)) for each in bars.containers}
    agreed, payoffs = games.by_episode("agreed"), games.by_episode("payoffs")
    assert ended["no deal"] == (~agreed).sum() > 0
    assert ended["deal, both earn the same"] == (agreed & np.isclose(*payoffs.T)).sum()


def test_models_that_share_a_folder_are_all_assessed(model):
    soft, firm = model.with_mandate(0.2), model.with_mandate(0.9)
    named = nego_offline.assess(soft, firm, model.with_mandate(style="aggressive"), model, model).models
    variants = [f"{model.name}, neutral, firmness {firmness}" for firmness in (0.2, 0.9)]
    assert list(named) == [*variants, "offline aggressive", f"{model.name} (4)", f"{model.name} (5)"]
    assert [named[name].card.firmness for name in variants] == [0.2, 0.9]


def test_names_that_look_like_markup_are_drawn_as_they_are(sales_model):
    assessment = replace(nego_offline.assess(sales_model), models={"_$\\frac{$ 名": sales_model})
    plot = show.learning_curve(assessment)
    assert "_$\\frac{$" in plot.axes[0].get_legend().texts[0].get_text()
    assert plot._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(NegoError, match="no stage 'finetune'"):
        show.learning_curve(assessment, "finetune")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("nothing", "no buffer, model or run"),
        ("b.h5 --out b.h5", "End it in .html"),
        ("b.h5 trade-2m", "of one buffer, or of models"),
        ("trade-2m multi-issue", "another game"),
    ],
)
def test_a_bad_request_is_named_and_writes_nothing(nego, buffer, words, cause):
    shutil.copy(buffer.path, "b.h5")
    result = nego("report", *words.split())
    assert result.exit_code == 1 and cause in result.stderr
    assert not Path("report.html").exists() and Path("b.h5").read_bytes() == buffer.path.read_bytes()
