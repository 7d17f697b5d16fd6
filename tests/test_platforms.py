"""Interruptions, and what can be tried here of other systems' ways."""

import io
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch

import nego_offline
from nego_offline.agents.tensors import load_tensors, save_tensors
from nego_offline.learning import ranks


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, check=False)


@pytest.mark.parametrize(
    ("command", "function", "resumes"),
    [("build-buffer", "build_buffer", False), ("collect", "collect", False), ("finetune", "finetune", True)],
)
def test_ctrl_c_advises_resume_only_where_there_is_one(nego, monkeypatch, command, function, resumes):
    def loading_library(*_, **__):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ImportError("initialization failed") from None

    monkeypatch.setattr(nego_offline, function, loading_library)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background has none
    result = nego(command)
    signal.signal(signal.SIGINT, usual)
    assert result.exit_code == 130 and "Interrupted" in result.stderr
    assert ("--resume" in result.stderr) == resumes


def test_ctrl_c_while_the_command_starts_shows_no_traceback():
    Path("click.py").write_text("raise KeyboardInterrupt")
    ended = python("from nego_cli.main import main")
    assert ended.returncode and ended.stderr.strip() == b"Interrupted."


def test_a_name_outside_the_terminals_encoding_is_spelled_out(buffer):
    ended = python(
        "import nego_cli.__main__", "inspect", shutil.copy(buffer.path, "Łódź.h5"), PYTHONIOENCODING="cp1252"
    )
    assert ended.returncode == 0 and "\\u0141ód\\u017a.h5" in ended.stdout.decode("cp1252")


def test_a_csv_file_has_one_carriage_return_a_line_on_windows_too(monkeypatch):
    def windows_open(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, usual=io.open):
        return usual(
            file, mode, buffering, encoding, errors, "\r\n" if mode == "w" and newline is None else newline
        )

    monkeypatch.setattr(io, "open", windows_open)
    nego_offline.tournament("linear,random", game="price", scenarios=10, csv="pairs.csv")
    written = Path("pairs.csv").read_bytes()
    assert written.count(b"\r") == written.count(b"\r\n") == 5


@pytest.mark.skipif(not hasattr(psutil.Process, "memory_maps"), reason="this system lists no mapped files")
def test_loaded_tensors_leave_their_file_free_to_be_replaced():
    save_tensors(Path("t.safetensors"), {"ones": np.ones(10_000)})
    tensors, _ = load_tensors(Path("t.safetensors"))
    assert str(Path("t.safetensors").resolve()) not in [each.path for each in psutil.Process().memory_maps()]
    assert tensors["ones"].sum() == 10_000


def test_a_worker_ends_with_its_parent_without_asking_who_that_is():
    watched, held = (context := multiprocessing.get_context("spawn")).Pipe(duplex=False)
    code = "import time; from nego_offline.workers import _end_with; _end_with(pipe); time.sleep(60)"
    (worker := context.Process(target=exec, args=(code, {"pipe": watched}))).start()
    held.close()  # this process lives on, as a parent's id does on Windows
    worker.join(50)
    assert worker.exitcode == 1


def test_a_torch_without_distributed_trains_alone(monkeypatch):
    monkeypatch.setattr(ranks, "distributed", SimpleNamespace(is_available=lambda: False))
    with ranks.joined(torch.device("cpu")):
        assert (ranks.count(), ranks.on_chief(ranks.rank)) == (1, 0)


def test_d3rlpy_does_not_log_into_a_programs_output(buffer, capfd):
    assert buffer.to_d3rlpy().size() == len(buffer.episodes()) and capfd.readouterr().out == ""
