"""One division model plays any items, and logs may have other items in each dialogue."""

import numpy as np
import pandas as pd
import pytest

import nego_offline
from nego_offline import DivisionBrief, Move, NegoError
from nego_offline.agents.conversation import converse
from nego_offline.core.view import View
from nego_offline.games.division.game import DivisionGame

NAMES = "lamp rug chair vase mirror clock desk plant stool shelf".split()


def brief(counts, shift=0):
    values = np.roll(range(1, len(counts) + 1), shift).tolist()
    return DivisionBrief(dict(zip(NAMES, counts, strict=False)), dict(zip(NAMES, values, strict=False)))


@pytest.mark.parametrize("counts", [(9, 12), (2, 0, 3, 1, 1, 2), (1, 2, 1, 2, 1, 1, 2, 1)])
def test_a_model_talks_about_items_that_it_never_saw(model, counts):
    first, second = (model.negotiate(brief(counts, n), n, deadline=6) for n in range(2))
    converse(first, second)
    said = [turn.offer for turn in first.turns if turn.speaker == 0 and turn.offer]
    heard = [turn.offer for turn in second.turns if turn.speaker == 1 and turn.offer]
    assert said and said[: len(heard)] == heard and first.done
    assert model.restore(first.save()).turns == first.turns


def test_more_splits_than_sixteen_bits_hold_are_played_and_too_many_are_refused(model):
    talk = model.negotiate(many := brief((3,) * 7 + (1,)), 0, firmness=0)
    talk.reply(Move("propose", dict(many.counts)))
    assert talk.decision.feature("partner_asks:lamp") == 1
    for counts in ((9,) * 8, (1,) * 9):
        with pytest.raises(NegoError, match="at most 8 kinds of item, and 100,000 splits"):
            model.negotiate(brief(counts))


def test_a_networks_inputs_do_not_depend_on_the_names_the_order_or_empty_slots(model):
    def seen(order):
        game = DivisionGame(items=tuple(NAMES[at] for at in order), max_counts=(3,) * len(order))
        scenario = np.array([[[1, 2, 3, 0], [4, 3, 0, 0], [1, 0, 3, 0]]], np.float32)[:, :, order]
        state = game.step(game.init(scenario), np.array([4 + game.offer_of(np.array([1, 1, 0, 0])[order])]))
        view = View.of_state(observer := model.observer(game), state)
        return view.observations[0, : observer.inputs]

    np.testing.assert_allclose(seen([2, 3, 0, 1]), seen([0, 1, 2]), atol=1e-5)


def test_a_chat_takes_other_items(nego, model):
    words = "--counts", "lamp=2,rug=5", "--seed", 0, "--first", "you"
    shown = nego("chat", "--model", model.path, *words, typed="I take the lamps and you get the rugs\n")
    assert "you keep 2 lamps" in shown.stdout


def test_logs_may_have_other_items_in_each_dialogue(model, tiny):
    rows = []
    for n in range(10):
        items = dict(zip(np.roll(NAMES, n)[: 2 + n % 3].tolist(), (1, 3, 2, 1), strict=False))
        wanted, *others = items
        for speaker, text, got in (
            ("a", f"I take the {wanted}, you get the rest", [wanted]),
            ("b", "deal", others),
        ):
            shares = {item: count * (item in got) for item, count in items.items()}
            cells = DivisionBrief(items, dict.fromkeys(items, 2)).cells(shares)
            rows.append({"dialogue": n, "speaker": speaker, "text": text, **cells})
    buffer = nego_offline.build_buffer("b.h5", logs=pd.DataFrame(rows))
    assert (
        buffer.game.max_counts == (3, 2, 1, 1) and buffer.provenance.report["train"]["kept_unrepaired"] == 9
    )
    assert set(buffer.episodes().query("seat == 0").payoff.rdiv(1).round()) == {4, 6, 7}

    trained = nego_offline.offline_train(buffer, "m", algo="bc", **tiny)
    assert trained.scenarios[0]["title"].split(", ")[0] in NAMES
    assert trained.negotiate(brief((1, 1, 5)), 0).reply("I want the rug").text
    assert nego_offline.evaluate(model, buffer=buffer, opponent="linear")["dataset"] == "dataframe"
