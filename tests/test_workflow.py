"""Each command's Python function, and buffers as DataFrames."""

import inspect
from pathlib import Path

import pytest
from conftest import SALES

import nego_offline as nego
from nego_cli.main import main

# What is particular to a terminal, and the places where a command gathers two parameters into one.
NOT_PASSED = {"config", "json", "help", "more_opponents"}
RESPELLED = {"tournament": {"player": "players", "domain": "domains", "baselines": "with_baselines"}}


@pytest.mark.parametrize("name", main.commands)
def test_a_command_has_a_typed_function_with_its_options(name):
    signature = inspect.signature(getattr(nego, name.replace("-", "_")))
    options = {RESPELLED.get(name, {}).get(param.name, param.name) for param in main.commands[name].params}
    assert options - NOT_PASSED <= signature.parameters.keys()
    annotations = [signature.return_annotation, *(each.annotation for each in signature.parameters.values())]
    assert signature.empty not in annotations


def test_functions_take_paths_and_print_nothing(tiny, capsys):
    nego.build_buffer("b.h5", logs=str(SALES))
    nego.offline_train("b.h5", "offline", **tiny)
    assert (
        nego.finetune("offline", "tuned", buffer="b.h5", opponent=["linear"], **tiny).card.stage == "finetune"
    )
    result = nego.evaluate(Path("tuned"), opponent="linear,random", buffer="b.h5")
    agent, linear = (
        result["by_opponent"]["random"][name]["points_per_game"]["mean"] for name in ("agent", "linear")
    )
    assert result["lead"]["random"]["linear"]["mean"] == pytest.approx(agent - linear)
    assert nego.inspect("b.h5")["splits"]["train"]["episodes"] == len(nego.load_buffer("b.h5").episodes())
    assert (
        len(nego.tournament(["tuned", Path("offline")], buffer="b.h5", with_baselines=False)["ranking"]) == 2
    )
    typed, said = iter(["no deal"]), []
    assert nego.chat("tuned", first="you", ask=lambda prompt: next(typed), say=said.append).done and said
    assert capsys.readouterr() == ("", "")


def test_a_buffers_frames_hold_the_briefs_and_readable_offers(buffer):
    sales = nego.build_buffer("b.h5", logs=SALES)
    episodes, messages = sales.episodes(), sales.messages()
    assert set(episodes.groupby("dialogue").role.agg(frozenset)) == {frozenset(["buyer", "seller"])}
    sold = episodes.query("agreed and role == 'buyer'")
    assert sold.payoff.tolist() == pytest.approx(
        ((sold.listing_price - sold.price) / (sold.listing_price - sold.target)).clip(0, 1).tolist()
    )
    assert messages.dropna(subset="price").eval("terms.astype('float') == price").all()

    offers = buffer.transitions().query("offer != ''").merge(buffer.episodes(), on="episode")
    kept = offers.offer.str.extract(r"keep book=(\d) hat=(\d) ball=(\d)").astype(int).to_numpy()
    points = (kept * offers[["value_book", "value_hat", "value_ball"]]).sum(axis=1)
    assert len(offers) > 100 and points.tolist() == pytest.approx(
        (10 * offers.offer_payoff).tolist(), abs=1e-4
    )


def test_a_filtered_buffer_is_trained_on_and_stays_with_its_model(buffer, tiny):
    least, episodes = 0.8, buffer.episodes()
    good = buffer.filter("payoff >= @least")
    assert good.episodes().payoff.tolist() == episodes.payoff[episodes.payoff >= least].tolist()
    assert good.episodes().equals(buffer.filter(lambda frame: frame.payoff >= least).episodes())
    assert good.episodes("validation").equals(buffer.episodes("validation"))
    assert good.transitions().groupby("episode").reward.sum().tolist() == pytest.approx(
        good.episodes().payoff.tolist()
    )
    model = nego.offline_train(good, "good", **tiny)
    assert nego.load_buffer(model.card.buffer).episodes().equals(good.episodes())
    assert nego.finetune("good", **tiny).card.finished


@pytest.mark.parametrize(
    ("keep", "cause"), [("payoff > 2", "keeps no"), ("luck > 0", "columns are"), ([True], "for each")]
)
def test_a_bad_filter_is_named(buffer, keep, cause):
    with pytest.raises(nego.NegoError, match=cause):
        buffer.filter(keep)
