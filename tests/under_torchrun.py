"""What each rank does for test_ranks.py. It leaves what it saw in rank-N.json."""

import json
import os
import sys
from pathlib import Path

import torch
from toy_training import gamble_chance, logs_of_gamblers, trained_clone, trained_neutral

from nego_cli.main import main
from nego_offline.learning import ranks
from nego_offline.learning.checkpoints import Checkpointer

written, weights, finish = [], [], Checkpointer.finish


def note_writes(event, details):
    writes = event in ("os.mkdir", "os.rename", "os.remove") or (
        event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    )
    if writes and Path.cwd() in Path(str(details[0])).resolve().parents:
        written.append(str(details[0]))


def note_weights(checkpointer, model):
    weights.append(model.weights_sha256)
    return finish(checkpointer, model)


sys.addaudithook(note_writes)
Checkpointer.finish = note_weights
with ranks.joined(torch.device("cpu")):
    codes = [main(words, standalone_mode=False) for words in json.loads(sys.argv[1])]
    logs = logs_of_gamblers()
    gambles = gamble_chance(trained_neutral(logs, trained_clone(logs)).actor)
seen = json.dumps({"codes": codes, "written": written, "weights": weights, "gambles": gambles})
Path(f"rank-{os.environ['RANK']}.json").write_text(seen)
