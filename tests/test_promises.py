"""What every later version must keep: stored files, public names and flags."""

import inspect
import json
import pkgutil
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import CAMPING, SALES

import nego_offline
from nego_cli.main import main
from nego_offline.agents.model import SHIPPED
from nego_offline.core.player import observer_of
from nego_offline.core.view import View
from nego_offline.talk.state import FREE_ASIDES

FIXTURES = Path(__file__).with_name("fixtures")
# Made from made-up data by the release that wrote them. Never remake one: add a folder for a new version.
VERSION_1, VERSION_2 = FIXTURES / "version-1", FIXTURES / "version-2"
PLAYED = json.loads((VERSION_1 / "played.json").read_text())
EXPECTED = json.loads((VERSION_1 / "expected.json").read_text())
RELEASED = json.loads((FIXTURES / "release-talks" / "saved.json").read_text())
# In these the model went back on its price, which the rules of conduct do not let it.
GAMES = {command: moves for command, moves in PLAYED["games"].items() if "--model sale" not in command}
PINNED = json.loads((FIXTURES / "public.json").read_text())  # add to it, and take nothing away


def moves_in(talk, said, answers):
    """The agent's moves in a recorded transcript. Its wordings have changed since."""
    messages = [*talk.turns]
    for pair in zip(said, answers, strict=True):
        messages += [(speaker, text) for speaker, text in zip((1, 0), pair, strict=True) if text]
    turns = nego_offline.parse_dialogue(messages, talk.brief)[len(talk.turns) :]
    moves = [turn.move for turn in turns if turn.speaker == 0]
    end = next(at for at, move in enumerate(moves) if move.act in ("accept", "quit"))
    return moves[:end] + [moves[end]] * (len(moves) - end)


def test_a_buffer_of_version_1_opens_whole_and_its_moves_give_its_observations():
    buffer = nego_offline.load_buffer(VERSION_1 / "buffer.h5")
    transitions = buffer.transitions()
    assert len(transitions) == EXPECTED["transitions"]
    assert transitions["reward"].sum() == pytest.approx(EXPECTED["rewards"])
    assert buffer.messages()["text"][0] == EXPECTED["first_message"]
    assert buffer.observer.id() == "division-v1"
    for split in buffer.splits.values():
        stored, derived = (
            each.transitions["observations"] for each in (split, split.observed_by(buffer.observer))
        )
        np.testing.assert_allclose(derived, stored, atol=1e-5)


def test_a_buffer_of_version_2_opens_whole_and_its_moves_and_remarks_give_its_observations():
    buffer = nego_offline.load_buffer(FIXTURES / "buffer-2.h5")
    train = buffer.split("train")
    assert buffer.episodes().payoff.tolist() == pytest.approx([0.8, 0]) and buffer.game.has_slots
    assert train.dialogues["title"].tolist() == ["hat, book", "lamp, rug"]
    assert train.dialogues["inferred"].tolist() == [0, 0] and train.dialogues["remarks"][0, 0] == 2
    assert buffer.provenance.repaired_ids == {"rows out of order": ["b"]}
    derived = train.observed_by(buffer.observer).transitions["observations"]
    np.testing.assert_allclose(derived, train.transitions["observations"], atol=1e-5)


@pytest.mark.parametrize(("command", "moves"), GAMES.items(), ids=GAMES)
def test_a_model_of_version_1_plays_the_same_game_for_a_seed(nego, monkeypatch, command, moves):
    monkeypatch.chdir(shutil.copytree(VERSION_1, "copy"))
    nego_offline.load_agent("offline").with_mandate(0).save()  # as it was recorded
    played = json.loads(nego(*command.split(), "--json").stdout)["moves"]
    assert "|".join(move["move"] for move in played) == moves


@pytest.mark.parametrize("talk", PLAYED["talks"])
def test_a_model_of_version_1_makes_the_same_moves_in_a_talk_for_a_seed(talk):
    kind = nego_offline.DivisionBrief if "counts" in talk["brief"] else nego_offline.PriceBrief
    agent = nego_offline.load_agent(VERSION_1 / talk["model"]).with_mandate(0)  # as it was recorded
    conversation = agent.negotiate(kind(**talk["brief"]), talk["seed"])
    recorded = moves_in(conversation, talk["said"], talk["answers"])
    for text, move in zip(talk["said"], recorded, strict=True):
        turn = conversation.reply(text)
        if move.act == "accept":  # the words of some of these deals now get a handshake
            assert turn.intent == "agree"
            break
        if turn.act == "quit" and conversation.decision is None:  # a rule's answer to a newer reading
            break
        assert (conversation.reply("yes") if turn.intent == "confirm" else turn).move == move
        if len(conversation.turns) <= 2:  # when these were recorded, every message cost a turn
            assert {conversation.reply("zzz").act for _ in range(FREE_ASIDES)} == {"talk"}


def test_a_model_of_version_2_goes_on_with_a_conversation_of_version_1():
    model, stored = nego_offline.load_agent(VERSION_2), json.loads((VERSION_2 / "talk.json").read_text())
    talk = model.restore(stored["saved"])
    assert model.observer.id() == "price-v1"
    assert [turn.text for turn in talk.turns] == [turn["text"] for turn in stored["saved"]["turns"]]
    offer = talk.reply(stored["said"][0]).offer
    assert offer and talk.reply("deal").act == "accept" and talk.deal == offer


def test_a_model_of_version_3_has_the_partner_model_that_it_was_saved_with():
    model = nego_offline.load_agent(FIXTURES / "version-3")
    scenarios = model.game.draw_scenarios(2, np.random.default_rng(0))
    view = View.of_state(
        observer_of(model.partner, model.game), model.game.replay(scenarios, np.array([[29], [29]]))
    )
    expected = json.loads((FIXTURES / "version-3" / "chances.json").read_text())
    np.testing.assert_allclose(model.partner.probabilities(view), expected, atol=1e-4)


@pytest.mark.parametrize("name", RELEASED)
@pytest.mark.parametrize("retrained", [False, True])
def test_a_ready_models_conversation_of_version_1_opens_whole_and_goes_on(name, retrained):
    model, saved = nego_offline.load_agent(name), RELEASED[name]
    if retrained:
        model = replace(model, card=replace(model.card, temperature=0.01))
        assert model.fingerprint != saved["parts"]["model"]
    talk = model.restore(saved)
    assert [turn.text for turn in talk.turns] == [turn["text"] for turn in saved["turns"]]
    talk = nego_offline.load_agent(name).restore(json.loads(json.dumps(talk.save())))
    asked = [turn.offer for turn in talk.turns if turn.speaker == 0 and turn.offer][-1]
    assert talk.reply("yes" if name == "price" else "deal").act == "accept" and talk.deal == asked
    with pytest.raises(nego_offline.NegoError, match="another model"):
        nego_offline.load_agent(VERSION_2).restore(saved)


def test_a_copy_of_a_ready_model_goes_on_with_its_conversations(tmp_path):
    talk = nego_offline.load_agent("price").negotiate(nego_offline.PriceBrief("seller", 200))
    copy = nego_offline.load_agent(shutil.copytree(SHIPPED / "price", tmp_path / "shop"))
    assert copy.restore(talk.save()).reply("120?") == talk.reply("120?")


def test_a_model_of_version_1_plays_as_it_did_and_resumes(nego):
    model, buffer = nego_offline.load_agent(VERSION_1), nego_offline.load_buffer(VERSION_1 / "buffer.h5")
    table = buffer.split("train").transitions
    view = View.of(buffer.observer, table["observations"], table["action_masks"], filtered=True)
    assert model.with_mandate(0).act(view, np.random.default_rng(0)).tolist() == EXPECTED["moves"]

    folder, settings = shutil.copytree(VERSION_1 / "offline", "copy"), model.card.settings
    resumed = nego_offline.offline_train(buffer, folder, resume=True, **settings | {"offline_epochs": 11})
    assert len((resumed.path / "metrics.jsonl").read_text().splitlines()) == settings["clone_epochs"] + 11


@pytest.mark.parametrize(("command", "flags"), PINNED["commands"].items())
def test_a_command_keeps_its_flags(command, flags):
    params = main.commands[command].params
    assert set(flags.split()) <= {flag for param in params for flag in (*param.opts, *param.secondary_opts)}


@pytest.mark.parametrize(("name", "arguments"), PINNED["python"].items())
def test_a_public_name_keeps_its_arguments_in_order(name, arguments):
    pinned, parameters = arguments.split(), inspect.signature(pkgutil.resolve_name(name)).parameters
    in_order = [key for key, p in parameters.items() if key in pinned or p.kind != p.KEYWORD_ONLY]
    assert in_order[: len(pinned)] == pinned


def test_the_commands_keep_their_json_keys(nego, config, tmp_path, short_panel):
    (tmp_path / "ppo.toml").write_text("rollout_steps = 40\nwidth = 8")
    tiny = " ".join(map(str, config))
    commands = {
        "build-buffer": f"build-buffer --logs {SALES} --out b.h5",
        "collect": "collect --games 4 --rounds 2 --opponents linear --behaviour linear --out c.h5",
        "inspect": "inspect c.h5",
        "export": "export b.h5 --out x.h5",
        "offline-train": f"offline-train --buffer b.h5 --out m {tiny}",
        "finetune": f"finetune --model m --epochs 1 {tiny}",
        "ppo-train": "ppo-train --game price --rounds 2 --timesteps 1 --config ppo.toml",
        "evaluate": "evaluate --model m --floor 1 --opponent random",
        "evaluate-checks": "evaluate --model m --exploit --calibration --offline --epochs 1",
        "evaluate-domains": "evaluate --model multi-issue --buffer c.h5 --rounds 2 --opponent linear",
        "evaluate-trade": "evaluate --model trade-250k --rounds 1 --scenarios 2 --opponent greedy",
        "tournament": "tournament linear random --game price --scenarios 10",
        "report": "report c.h5",
        "demo": "demo",
        "run": f"run --logs {CAMPING} --epochs 1 {tiny}",
    }
    for name, command in commands.items():
        printed = json.loads(nego(*command.split(), "--json").stdout)
        inner = {
            f"{key}.{inner}" for key, value in printed.items() if isinstance(value, dict) for inner in value
        }
        assert set(PINNED["json"][name].split()) - {*printed, *inner} == set(), name
