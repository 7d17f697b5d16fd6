"""The command's output. Results go to stdout; progress and notes go to stderr."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click
import lazy_loader

from nego_offline.display import labelled, printable

# They import NumPy, which --help does without.
text = lazy_loader.load("nego_offline.reports.tables", suppress_warning=True)
evidence = lazy_loader.load("nego_offline.reports.evidence", suppress_warning=True)
sweeps = lazy_loader.load("nego_offline.reports.sweeps", suppress_warning=True)


class Output:
    def __init__(self) -> None:
        self.as_json = False
        self.simulated = False  # once set, every line says so
        self._silent = "TORCHELASTIC_RUN_ID" in os.environ and os.environ["RANK"] != "0"  # but for errors
        self._show_status: Callable[[str], None] = lambda text: None

    def label(self, simulated: bool) -> None:
        self.simulated |= simulated

    def note(self, text: str) -> None:
        click.echo(self._labelled(text), err=True)

    def say(self, text: str) -> None:
        if not self._silent:
            click.echo(self._labelled(text), err=self.as_json)

    def ask(self, prompt: str) -> str:
        """A line from the user. A terminal has shown it already; from a pipe, it is shown here."""
        if isinstance(sys.stdin, io.TextIOWrapper) and sys.stdin.errors != "replace":
            sys.stdin.reconfigure(errors="replace")
        if sys.stdin.isatty():
            return input(self._labelled(prompt))
        if not (line := sys.stdin.readline()):
            raise EOFError
        self.say(prompt + line.rstrip("\r\n"))
        return line

    def result(self, text: str, data: Mapping[str, Any]) -> None:
        self.label(data.get("simulated", False))
        shown = json.dumps({**data, "simulated": self.simulated}) if self.as_json else self._labelled(text)
        if not self._silent:
            click.echo(shown)

    def track(self, steps: range, description: str) -> Iterable[int]:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

        label = TextColumn(self._labelled(f"{description:<18}"), markup=False)
        status = TextColumn("{task.description}", markup=False)
        columns = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), status
        with Progress(*columns, console=Console(stderr=True, quiet=self._silent)) as bar:
            task = bar.add_task("")
            self._show_status = lambda text: bar.update(task, description=text)
            yield from bar.track(steps, task_id=task)

    def status(self, text: str) -> None:
        """Show the text beside the latest progress bar, in place of the text before."""
        self._show_status(text)

    def _labelled(self, text: str) -> str:
        return "\n".join(labelled(line, self.simulated) for line in printable(text).split("\n"))


pass_output = click.make_pass_decorator(Output, ensure=True)
