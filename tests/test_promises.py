"""What every later version must keep: stored files, public names and flags."""

import inspect
import json
import pkgutil
import shutil
from pathlib import Path

import numpy as np
import pytest

import nego_offline
from nego_cli.main import main
from nego_offline.games.view import View

FIXTURES = Path(__file__).with_name("fixtures")
VERSION_1 = (
    FIXTURES / "version-1"
)  # made from simulated data. Never remake it: add a folder for a new version
EXPECTED = json.loads((VERSION_1 / "expected.json").read_text())
PINNED = json.loads((FIXTURES / "public.json").read_text())  # add to it, and take nothing away


def test_a_buffer_of_version_1_opens_whole_and_still_fits_the_game():
    buffer = nego_offline.load_buffer(VERSION_1 / "buffer.h5")
    transitions, train, game = buffer.transitions(), buffer.split("train"), buffer.game
    assert len(transitions) == EXPECTED["transitions"]
    assert transitions["reward"].sum() == pytest.approx(EXPECTED["rewards"])
    assert buffer.messages()["text"][0] == EXPECTED["first_message"]
    openings = train.transitions["observations"][train.bounds[:-1][train.episodes["seat"] == 0]]
    assert game.observe(game.init(train.dialogues["scenario"])) == pytest.approx(openings, abs=1e-5)


def test_a_model_of_version_1_plays_as_it_did_and_resumes(nego):
    model, buffer = nego_offline.load_agent(VERSION_1), nego_offline.load_buffer(VERSION_1 / "buffer.h5")
    table = buffer.split("train").transitions
    view = View.of(buffer.game, table["observations"], table["action_masks"])
    assert model.act(view, np.random.default_rng(0)).tolist() == EXPECTED["moves"]

    folder, settings = shutil.copytree(VERSION_1 / "offline", "copy"), model.card.settings
    resumed = nego_offline.train(buffer, folder, resume=True, **settings | {"offline_epochs": 11})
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
