"""Gives each command damaged copies of its input, under caps on memory and time. Linux only.

python tests/fuzzing.py ROUNDS [CASE ...]    # prints, as JSON, how often each case ended in which way
"""

import gc
import json
import os
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

import h5py
import psutil
from click.testing import CliRunner
from conftest import CAMPING, HOLIDAY, SALES
from test_corpora import DEAL, LOST, SAME_DEAL
from test_craigslist import sale
from test_promises import VERSION_1

from nego_cli.main import main
from nego_offline import load_agent
from nego_offline.buffer.file import load_buffer, save_buffer

SECONDS, MORE_MEMORY = 30, 2**30
ODD = [
    *b'NaN -1 0 0.5 1e999 1e30 99999999 100000000000000000000 null true [] {} "" "x" \xff \x00 \n ,'.split(
        b" "
    ),
    b"9" * 5000,
    b"[" * 5000,
]
BUILD = "build-buffer --out out.h5"
RESUME = "offline-train --buffer buffer.h5 --out offline --resume --config resume.toml"
CHAT = "chat --model offline --seed 0"
CASES = {  # the file to damage, and a command that reads it
    "csv": ("logs.csv", f"{BUILD} --logs logs.csv"),
    "jsonl": ("logs.jsonl", f"{BUILD} --logs logs.jsonl"),
    "dealornodeal": ("train.txt", f"{BUILD} --dataset dealornodeal --data-dir ."),
    "craigslist": ("train.json", f"{BUILD} --dataset craigslistbargain --data-dir ."),
    "domain": ("holiday/domain.xml", "collect --domain holiday --opponents linear --games 2 --out out.h5"),
    "profile": ("holiday/hiker.xml", "collect --domain holiday --opponents linear --games 2 --out out.h5"),
    "buffer": ("buffer.h5", "inspect buffer.h5"),
    "checksummed": ("checksummed.h5", "inspect checksummed.h5"),
    "d3rlpy": ("d3rlpy.h5", "inspect d3rlpy.h5"),
    "settings": ("resume.toml", RESUME),
    "checkpoint": ("offline/checkpoint.safetensors", RESUME),
    "config": ("offline/config.json", CHAT),
    "weights": ("offline/weights.safetensors", CHAT),
    "templates": ("offline/templates.json", CHAT),
    "scenarios": ("offline/scenarios.json", CHAT),
}


def lay_out(folder):
    shutil.copytree(VERSION_1, folder)
    save_buffer(load_buffer(folder / "buffer.h5"), folder / "checksummed.h5")
    shutil.copytree(HOLIDAY, folder / "holiday")
    shutil.copy(CAMPING, folder / "logs.csv")
    shutil.copy(SALES, folder / "logs.jsonl")
    (folder / "train.txt").write_text("\n".join([DEAL, SAME_DEAL, LOST]))
    talk = (0, "160?"), (1, "deal"), (0, 160), (1, "[accept]")
    (folder / "train.json").write_text(json.dumps([sale(*talk, price=160, reward=1)]))
    settings = load_agent(folder / "offline").card.settings
    settings["offline_epochs"] += 1
    (folder / "resume.toml").write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()))
    with h5py.File(folder / "d3rlpy.h5", "w") as file:
        file.update(observations=[[0.0]] * 3, actions=[0, 1, 2], rewards=[0, 0, 1.0], terminals=[0, 0, 1])


def damaged(whole, rng):
    place = rng.randrange(len(whole))
    if b"\0" in whole:  # a binary file, whose structure is in its first bytes, or scattered
        place = rng.choice([place, rng.randrange(min(len(whole), 8000))])
        patch = rng.choice([rng.randbytes(1), rng.randbytes(1), b"\xff" * 4, bytes(512)])
        return (whole[:place] + patch + whole[place + len(patch) :])[
            : len(whole) if rng.random() < 0.9 else place
        ]
    value = rng.choice(list(re.finditer(rb'"[^"]*"|\[[^][]*\]|[\w.]+', whole)))
    number = rng.choice(list(re.finditer(rb"[\d.]+", whole)) or [value])
    start, end = rng.choice(
        [value.span(), number.span(), (place, place + rng.choice([0, 1, 20, len(whole)]))]
    )
    return whole[:start] + rng.choice([*ODD, b"", whole[start:end] * 2]) + whole[end:]


def run(command):
    return CliRunner().invoke(
        main, command.split(), "hi\ni want the hats\nno\ndeal\n", catch_exceptions=False
    )


def ending(command):
    """Runs it in a process of its own, so that a crash or a hang is an ending like any other."""
    if not (child := os.fork()):
        most = psutil.Process().memory_info().vms + MORE_MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
        signal.alarm(SECONDS)
        try:
            result = run(command)
            said = "read" if not result.exit_code else "refused" if "Error: " in result.stderr else "silent"
            Path("ending").write_text("out of memory" if "not enough memory" in result.stderr else said)
        except Exception:
            Path("ending").write_text(traceback.format_exc(limit=-2)[-600:])
        finally:
            os._exit(0)
    status = os.waitpid(child, 0)[1]
    return signal.strsignal(os.WTERMSIG(status)) if os.WIFSIGNALED(status) else Path("ending").read_text()


def fuzz(case, rounds, scratch):
    (name, command), endings = CASES[case], Counter()
    for seed in range(-1, rounds):
        os.chdir(shutil.copytree(scratch / "whole", scratch / "work"))
        if seed < 0:  # whole, and in this process: it shows that the case is sound, and does the slow imports
            assert not (result := run(command)).exit_code, result.stderr
            gc.freeze()  # or a child's collection would copy the libraries' pages
        else:
            Path(name).write_bytes(damaged(Path(name).read_bytes(), random.Random(seed)))
            end = ending(command)
            endings[end if end in ("read", "refused") else f"seed {seed}: {end}"] += 1
        os.chdir(scratch)
        shutil.rmtree("work")
    return endings


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(Path(scratch, "whole"))
        print(
            json.dumps({case: fuzz(case, int(sys.argv[1]), Path(scratch)) for case in sys.argv[2:] or CASES})
        )
