"""What needs a whole corpus's buffer. It is all in one file, so that one worker builds each, once."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_price_language import check_wording
from test_price_language import situations as sales
from test_speaker import check_round_trip, situations, templates_of

from nego_offline.logs.build import write_buffer
from nego_offline.logs.parsing import states_deal


@pytest.fixture(scope="module")
def real_buffer(real_corpus, tmp_path_factory):
    return write_buffer(real_corpus, tmp_path_factory.mktemp("real") / "dealornodeal.h5")


@pytest.fixture(scope="module")
def real_sales_buffer(real_sales, tmp_path_factory):
    return write_buffer(real_sales, tmp_path_factory.mktemp("real") / "craigslistbargain.h5")


def test_the_real_buffer_has_the_published_figures(real_buffer):
    episodes = real_buffer.episodes()
    deals = episodes[episodes.agreed]
    assert episodes.agreed.mean() == pytest.approx(0.755, abs=0.01)
    assert deals.payoff.mean() == pytest.approx(0.747, abs=0.005)
    assert deals.pareto_optimal.mean() == pytest.approx(0.77, abs=0.01)
    assert not episodes[~episodes.agreed].payoff.any()


def test_the_last_offer_is_the_recorded_deal_in_most_real_dialogues(real_corpus, real_buffer):
    agreed = [dialogue for dialogue in real_corpus.splits["validation"] if dialogue.deal]
    assert (
        sum(states_deal(real_corpus.game, each, real_buffer.reader) for each in agreed) / len(agreed) >= 0.92
    )


@pytest.fixture(scope="module")
def real_templates(real_buffer):
    return templates_of(real_buffer)


@settings(max_examples=100)
@given(situation=situations(), seed=st.integers(0, 99))
def test_wordings_mined_from_divisions_read_back(real_templates, situation, seed):
    check_round_trip(situation, real_templates, seed)


def test_the_real_sales_buffer_has_the_published_figures(real_sales_buffer):
    episodes = real_sales_buffer.episodes("validation")
    assert episodes.agreed.mean() == pytest.approx(0.76, abs=0.015)
    assert set(real_sales_buffer.transitions().move.str.split().str[0]) == {
        "accept",
        "reject",
        "talk",
        "quit",
        "propose",
        "final",
    }


def test_the_last_price_is_the_formal_offer_in_most_real_deals(real_sales, real_sales_buffer):
    deals = [dialogue for dialogue in real_sales.splits["validation"] if dialogue.deal]
    # A guard against getting worse.
    assert (
        sum(states_deal(real_sales.game, each, real_sales_buffer.reader) for each in deals) / len(deals)
        >= 0.88
    )


@pytest.fixture(scope="module")
def sales_templates(real_sales_buffer):
    return templates_of(real_sales_buffer)


@settings(max_examples=100)
@given(situation=sales(), seed=st.integers(0, 99))
def test_wordings_mined_from_sales_read_back(sales_templates, situation, seed):
    check_wording(situation, sales_templates, seed)
