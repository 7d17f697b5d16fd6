"""The learned reader: hard messages, its doubts, and what it learns from logs."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import CAMPING, DATA
from huggingface_hub import try_to_load_from_cache
from labelled import cases, judged

import nego_offline as nego
from nego_offline.core.corpus import Corpus, Dialogue
from nego_offline.files import sha256
from nego_offline.games.division.casino import GAME
from nego_offline.games.price.game import PriceGame
from nego_offline.language import analysis, encoder
from nego_offline.language.scorer import Candidates, WeightTable, as_arrays, salt
from nego_offline.logs import build, training
from nego_offline.logs.build import write_buffer
from nego_offline.logs.datasets import read_dataset
from nego_offline.logs.parsing import states_deal

MESSAGES = Path(__file__).with_name("fixtures") / "messages"  # made up, and model-labelled
BIKE = nego.PriceBrief("seller", 200, title="Road bike")
POOL = nego.DivisionBrief({"book": 3, "hat": 2, "ball": 1}, {"book": 0, "hat": 3, "ball": 4})
SETTINGS = {
    "price": (BIKE, "I can do $180.", 180),
    "division": (
        POOL,
        "I'd like the hats and the ball, you can have the books.",
        {"book": 3, "hat": 0, "ball": 0},
    ),
}


def lines(path):
    if not path.exists():
        pytest.skip(f"{path.name} is not in {DATA}; set NEGO_DATA_DIR to run this test")
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def answer(text, game="price", reader=None):
    brief, opening, _ = SETTINGS[game]
    return nego.parse_dialogue([(0, opening), (1, text)], brief, reader)[-1]


def bound_to(text, game="price", reader=None):
    """The deal that the writer would be held to, if any."""
    turn = answer(text, game, reader)
    return None if turn.in_doubt else SETTINGS[game][2] if turn.act == "accept" else turn.offer


@pytest.mark.parametrize(
    ("kind", "least_read", "most_misread"),
    [("contracts", 0.6, 0.08), ("sales", 0.9, 0.03), ("hard", 0.8, 0.03)],
)
def test_messages_of_writers_that_training_never_met(kind, least_read, most_misread):
    """The bounds are what keeps a talk usable: a question for few offers, and a wrong guess for far fewer."""
    shares = {
        name: np.mean(hits) for name, hits in judged(cases(MESSAGES / f"held-out-{kind}.jsonl")).items()
    }
    assert shares["plain offers and yeses read at once"] >= least_read
    assert shares["misread with confidence"] <= most_misread and shares["others taken for one"] <= 0.02
    if kind == "sales":
        assert (
            shares["questions given their one fact"] >= 0.7 and shares["unanswerable ones given none"] >= 0.75
        )
        assert shares["calls for a person seen"] >= 0.75


def test_nobody_is_bound_to_what_they_did_not_say_and_plain_words_need_no_question():
    found = lines(DATA / "messages" / "cases.jsonl")
    meant = [{"accept": SETTINGS[c["game"]][2], "offer": c["offer"]}.get(c["expect"]) for c in found]
    read = [bound_to(case["text"], case["game"]) for case in found]
    assert [c["text"] for c, m, r in zip(found, meant, read, strict=True) if r not in (None, m)] == []
    assert np.mean([m == r for m, r in zip(meant, read, strict=True) if m]) >= 0.95


@pytest.mark.parametrize(
    "path", [DATA / "messages" / "amounts.jsonl", MESSAGES / "amounts.jsonl"], ids=["shared", "own"]
)
def test_an_amount_is_read_rightly_or_binds_nobody(path):
    found = lines(path)
    read = [
        nego.parse_dialogue([(1, c["text"])], nego.PriceBrief("seller", c["listing_price"]))[0] for c in found
    ]
    wrong = [turn for case, turn in zip(found, read, strict=True) if turn.offer != case["offer"]]
    assert [turn.text for turn in wrong if turn.offer and not turn.in_doubt] == []
    assert len(wrong) <= len(found) // 10


@pytest.mark.parametrize(
    ("text", "offer", "condition"),
    [
        ("150 if you deliver", 150, "if you deliver"),
        ("180 as long as shipping is included", 180, "as long as shipping is included"),
        ("deal, 180 pesos", 180, "180 pesos"),
        ("Deal, provided the brakes are new.", None, "provided the brakes are new"),
        ("would you take \u20ac150?", 150, "would you take \u20ac150"),
        ("150 if that works for you", 150, None),
        ("150 if I pick it up today", 150, None),
        ("Let me know if you'd take 150", 150, None),
    ],
)
def test_a_condition_is_quoted_and_a_courtesy_is_none(text, offer, condition):
    turn = answer(text)
    assert turn.condition == condition and turn.in_doubt == bool(condition)
    assert turn.offer == offer or (offer in (180, None) and turn.maybe_yes)


@pytest.mark.parametrize(
    ("currency", "text"), [("\u20ac", "150 euros"), ("GBP", "150 pounds"), ("CHF", "CHF 150")]
)
def test_the_briefs_currency_is_the_plain_one(currency, text):
    brief = nego.PriceBrief("seller", 200, currency=currency)
    own, other = (nego.parse_dialogue([(1, f"I can do {each}")], brief)[0] for each in (text, "$150"))
    assert (own.offer, own.in_doubt) == (150, False) and other.condition


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("We'll take 2 books and the ball.", {"book": 2, "hat": 0, "ball": 1}),
        ("You take 1 book and 2 hats. You would get 3 out of 6 things.", {"book": 2, "hat": 0, "ball": 1}),
        ("Everything looks good.", {"book": 3, "hat": 0, "ball": 0}),
        ("I love hats, my kids do too.", None),
    ],
)
def test_whole_sentences_about_a_division(text, kept):
    assert bound_to(text, "division") == kept


def test_confidence_tells_a_firm_yes_from_a_weak_one():
    firm, weak = answer("It's a deal."), answer("haha ok")
    assert (firm.act, firm.intent) == ("accept", "agree") and firm.confidence > 0.9
    assert (weak.act, weak.intent, weak.maybe_yes) == (
        "talk",
        "unclear",
        True,
    ) and 0.2 < weak.confidence < 0.7


def test_language_models_haggling_is_read():
    def is_right(dialogue):
        said = [(int(turn["role"] == "buyer"), turn["text"]) for turn in dialogue["turns"]]
        read, standing = nego.parse_dialogue(said, nego.PriceBrief("seller", dialogue["listing_price"])), None
        for turn, label in zip(read, dialogue["turns"], strict=True):
            if (standing if turn.act == "accept" else turn.offer) != (standing := label["price"] or standing):
                return False
        return True

    assert (
        np.mean([is_right(each) for each in lines(DATA / "negotiation-arena" / "dialogues.jsonl")[1::2]])
        >= 0.95
    )


def jargon(count):
    """Sales in a jargon in which "wibble" leads up to the price, and what seems to be the offer is none."""
    rng, corpus = np.random.default_rng(0), Corpus("jargon", "logs", "made up", "MIT", PriceGame())
    corpus.splits["train"] = [
        Dialogue(
            str(n),
            np.array([200.0, 120, 1]),
            ((0, f"I can do {shop} for it. Wibble {price} frob"), (1, "deal")),
            float(price),
            "deal",
        )
        for n, (shop, price) in enumerate(rng.permutation(np.arange(110, 190))[:2] for _ in range(count))
    ]
    return corpus


def test_logs_teach_their_reader_with_no_labels_and_the_buffer_and_its_models_carry_it(tiny, tmp_path):
    buffer = write_buffer(jargon(60), tmp_path / "jargon.h5")
    model = nego.offline_train(buffer, tmp_path / "model", **tiny | {"algo": "bc"})
    said = [(1, "I can do 171 for it. Wibble 133 frob")]
    assert nego.parse_dialogue(said, BIKE)[0].offer == 171
    for reader in (buffer, tmp_path / "jargon.h5", model, str(tmp_path / "model")):
        assert nego.parse_dialogue(said, BIKE, reader=reader)[0].offer == 133
    talk = nego.load_agent(model.path).negotiate(BIKE, 0)
    talk.reply(said[0][1])
    assert talk.turns[0].offer == 133 and bound_to("I weigh 190, is that ok?", reader=model) is None
    with pytest.raises(nego.NegoError, match="of the game of a DivisionBrief"):
        nego.parse_dialogue(said, POOL, reader=model)

    weights = model.path / "reader.safetensors"
    weights.write_bytes(weights.read_bytes()[:-2] + b"\0\1")
    with pytest.raises(nego.NegoError, match="altered"):
        nego.load_agent(model.path)


def test_an_older_reader_is_trained_again_from_its_buffers_text_and_no_file_changes(tiny, tmp_path):
    path = write_buffer(jargon(60), tmp_path / "old.h5").path
    with h5py.File(path, "r+") as file:  # as a release left it: without a version, and for other features
        del file["reader/version"]
        file["reader/features"][:] += 1
        file.attrs["format_version"] = 2
        del file.attrs["checksum"]
    model = nego.offline_train(path, tmp_path / "model", **tiny | {"algo": "bc"})
    replace(model, reader_weights=nego.load_buffer(path).reader_weights).save()
    before = [sha256(each) for each in (path, model.path / "reader.safetensors")]
    said = [(1, "I can do 171 for it. Wibble 133 frob")]
    for reader in (model, nego.load_buffer(path), nego.load_agent(model.path)):
        assert nego.parse_dialogue(said, BIKE, reader)[0].offer == 133
    assert before == [sha256(each) for each in (path, model.path / "reader.safetensors")]
    path.unlink()
    with pytest.warns(UserWarning, match="The shipped one reads for it"):
        assert nego.parse_dialogue(said, BIKE, nego.load_agent(model.path))[0].offer == 171


@pytest.mark.parametrize("name", ["price", "division", "terms"])
def test_a_ready_model_stores_the_shipped_reader(name):
    model = nego.load_agent(name)
    np.testing.assert_equal(model.reader_weights, dict(model.game.spec.language.reader.weights))


def test_logs_of_contracts_teach_their_reader_too(tmp_path):
    brief = nego.TermsBrief(
        {"fee": {100: 9, 200: 0}, "term": {1: 0, 9: 5}}, {"fee": 1, "term": 1}, {"fee": "$"}
    )
    rows = [
        {
            "dialogue": n,
            "speaker": side,
            "text": text,
            "terms_brief": brief.as_json(),
            "final_fee": fee,
            "final_term": 4,
        }
        for n, (shown, fee) in enumerate(np.random.default_rng(0).permutation(100)[:160].reshape(-1, 2) + 100)
        for side, text in (
            ("a", "Fee: $200; term: 4."),
            ("b", f"We offer ${shown} says the sticker. Wibble {fee} frob"),
            ("a", "deal"),
        )
    ]
    pd.DataFrame(rows + [row | {"dialogue": row["dialogue"] + 99} for row in rows]).to_csv(
        tmp_path / "logs.csv", index=False
    )
    buffer = nego.build_buffer(tmp_path / "logs.h5", logs=tmp_path / "logs.csv")
    said = [(0, "Fee: $200; term: 4."), (1, "We offer $171 says the sticker. Wibble 133 frob")]
    assert [nego.parse_dialogue(said, brief, each)[1].offer["fee"] for each in (None, buffer)] == [171, 133]


def read_in_a_new_process(**settings):
    code = "import nego_offline as n; brief = n.PriceBrief('seller', 200)\n"
    code += "print(n.parse_dialogue([(1, 'I can do $150')], brief)[0].offer)"
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | settings, capture_output=True, text=True
    )


def test_without_the_encoder_the_built_in_scorer_reads_and_says_so(tmp_path):
    done = read_in_a_new_process(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path), NEGO_ENCODER="")
    assert done.stdout == "150.0\n" and done.stderr.count("read by the small built-in scorer") == 1


def test_the_encoder_can_be_taken_from_a_folder_and_a_wrong_one_is_refused(tmp_path, monkeypatch):
    usual = answer("It's a deal.").confidence
    if not isinstance(cached := try_to_load_from_cache(encoder.NAME, encoder.TOKENIZER), str):
        pytest.skip(f"{encoder.NAME} could not be fetched")
    monkeypatch.setenv("NEGO_ENCODER", str(Path(cached).parent))
    assert answer("It's a deal.").confidence == usual
    monkeypatch.setenv("NEGO_ENCODER", "none")
    assert answer("It's a deal.").confidence != usual
    monkeypatch.setenv("NEGO_ENCODER", str(tmp_path))
    with pytest.raises(nego.NegoError, match=r"There is no .*onnx"):
        answer("deal")
    (tmp_path / "onnx").mkdir()
    for name in (encoder.MODEL, encoder.TOKENIZER):
        (tmp_path / name).write_text("another model")
    with pytest.raises(nego.NegoError, match="is not the file"):
        answer("deal")


def test_a_reader_that_is_trained_on_several_cores_is_the_same(monkeypatch):
    monkeypatch.setattr(training, "_CHUNK", 16)
    alone = write_buffer(jargon(60), Path("alone.h5"))
    monkeypatch.setattr(build, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(analysis, "parse", None)  # only a worker can still analyse
    assert sha256(write_buffer(jargon(60), Path("shared.h5")).path) == sha256(alone.path)


@pytest.mark.parametrize("known", [[], [0, 1, 2, 8191, 8192, 2**32 - 1], range(5, 2**32, 2**20 - 1)])
def test_a_table_scores_parts_as_its_weights_add_up(known):
    weights, candidates = {feature: at % 7 - 2.5 for at, feature in enumerate(known)}, Candidates()
    parts = [[0], [2**32 - 1, 3, 2, 2], [*known, *(feature ^ 1 for feature in known), 8193]]
    for part in parts:
        candidates.part("label", (np.array(part, np.uint32) - np.uint32(salt("label"))).tobytes())
    scores = WeightTable(as_arrays(weights)).scores(*candidates.unpacked())
    assert scores.tolist() == [sum(weights.get(feature, 0) for feature in part) for part in parts]


def test_too_few_logs_use_the_shipped_reader_and_the_build_says_so(nego):
    assert "The shipped reader is used" in nego("build-buffer", "--logs", CAMPING).stdout


@pytest.fixture(scope="module")
def casino():
    if not (DATA / "casino").is_dir():
        pytest.skip(f"CaSiNo is not in {DATA}; set NEGO_DATA_DIR to run this test")
    return read_dataset("casino", DATA)


@pytest.fixture(scope="module")
def casino_buffer(casino, tmp_path_factory):
    return write_buffer(casino, tmp_path_factory.mktemp("casino") / "casino.h5")


def test_casinos_deals_are_recovered_and_its_own_reader_does_better(casino, casino_buffer):
    deals = [dialogue for dialogue in casino.splits["validation"] if dialogue.deal]
    shipped, trained = (
        np.mean([states_deal(GAME, d, r) for d in deals]) for r in (None, casino_buffer.reader)
    )
    assert 0.68 <= shipped < trained  # a guard against getting worse


def test_casino_pays_its_points_and_five_for_walking_away(casino, casino_buffer):
    records = json.loads((DATA / "casino" / "casino_train.json").read_text(encoding="utf-8"))
    scored = [
        sorted(side["outcomes"]["points_scored"] for side in r["participant_info"].values()) for r in records
    ]
    payoffs = nego.load_buffer(casino_buffer.path).split("train").dialogues["payoffs"]
    np.testing.assert_allclose(np.sort(payoffs * 36), scored, atol=1e-4)
    assert [5, 5] in scored


def test_what_people_say_of_their_priorities_shapes_a_buffers_belief(casino_buffer):
    split, observer = nego.load_buffer(casino_buffer.path).split("validation"), casino_buffer.observer
    columns = [observer.feature_names.index(f"partner_share:{item}") for item in GAME.items]
    scenarios, seats, _ = split.recorded_moves()
    favourite = scenarios[np.arange(len(seats)), 2 - seats].argmax(axis=1)

    def right(split):
        return np.mean(
            split.observed_by(observer).transitions["observations"][:, columns].argmax(axis=1) == favourite
        )

    deaf = type(split)(**vars(split.select(split.episodes["seat"] >= 0)))
    deaf.dialogues["remarks"] = 0 * deaf.dialogues["remarks"]
    assert right(split) > right(deaf) + 0.03
    np.testing.assert_allclose(
        split.observed_by(observer).transitions["observations"], split.transitions["observations"], atol=1e-5
    )


def test_an_agent_takes_no_less_than_walking_away_pays(casino_buffer, tiny, tmp_path):
    model = nego.offline_train(casino_buffer, tmp_path, **tiny | {"clone_epochs": 1, "offline_epochs": 1})
    brief = nego.DivisionBrief(dict.fromkeys(GAME.items, 3), {"food": 5, "water": 4, "firewood": 3})
    for seed in range(5):
        talk = model.negotiate(brief, seed, firmness=0, player="conceder")
        assert talk.reply(nego.Move("final", {"food": 3, "water": 2, "firewood": 3})).act == "quit"
