"""The command group, and how errors reach the user."""

import io
import os
import re
import signal
import sys
import threading
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from nego_offline.errors import NegoError
from nego_offline.progress import Listener, listening

from . import buffers, evaluation, playing, remaking, serving, training
from .output import Output

_TORCH_LACKS_MEMORY = re.compile("can't allocate memory|not enough memory|out of memory")


class Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return super().get_command(ctx, cmd_name.replace("_", "-"))  # DOREA's users type offline_train

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, list(map(_with_home, rest))

    def invoke(self, ctx: click.Context) -> Any:
        output = ctx.ensure_object(Output)
        if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack the letters of a user's names
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            heard = listening(**{name: getattr(output, name) for name in Listener._fields})
            with warnings.catch_warnings(), heard, _interruptible():
                warnings.showwarning = lambda message, *_: output.note(f"Warning: {message}")
                return super().invoke(ctx)
        except NegoError as error:
            output.note(f"Error: {error}")
        except KeyboardInterrupt:
            output.note(f"Interrupted.{self._what_is_saved(ctx)}")
            ctx.exit(130)
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and not _TORCH_LACKS_MEMORY.search(str(error)):
                raise
            output.note(f"Error: There is not enough memory for this.{self._what_is_saved(ctx)}")
        except OSError as error:
            output.note(f"Error: {error.strerror}: {error.filename}" if error.filename else f"Error: {error}")
        ctx.exit(1)

    def _what_is_saved(self, ctx: click.Context) -> str:
        command = self.get_command(ctx, ctx.invoked_subcommand or "")
        resumes = command and any(param.name == "resume" for param in command.params)
        return " Finished epochs of training are saved: add --resume to go on from them." if resumes else ""


def _with_home(arg: str) -> str:
    """Expand a ~ that no shell has, as in --out=~/talks.h5. It would make a folder of that name."""
    return re.sub(r"^((?:[\w-]+=){0,2})(~/.*)", lambda path: path[1] + os.path.expanduser(path[2]), arg)


def _refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Refuse a flag that takes one value and is given twice, since click would keep only the last."""
    _, _, given = ctx.command.make_parser(ctx).parse_args(list(args))
    for flag, count in Counter(given).items():
        is_switch = isinstance(flag, click.Option) and flag.is_flag and not flag.secondary_opts
        if count > 1 and not (flag.multiple or is_switch):
            names = " or ".join([*flag.opts, *flag.secondary_opts])
            raise click.UsageError(f"{names} is given {count} times, and takes one value. Give it once.", ctx)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Keep Ctrl-C an interruption. A library that it meets while loading may raise another error for it."""
    pressed = []

    def interrupt(*_: object) -> None:
        pressed.append(True)
        raise KeyboardInterrupt

    ours = threading.current_thread() is threading.main_thread()
    if ours := ours and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception as error:
        if pressed:
            raise KeyboardInterrupt from error
        raise
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nego-offline")
@click.option("--plugin", multiple=True, help="A module to import first, which registers your own parts.")
@click.pass_context
def main(ctx: click.Context, plugin: tuple[str, ...]) -> None:
    """Turn negotiation logs into a negotiating agent."""
    shared = str(ctx.invoked_subcommand).replace("_", "-") in ("offline-train", "finetune")
    if "TORCHELASTIC_RUN_ID" in os.environ and os.environ["WORLD_SIZE"] != "1" and not shared:
        raise NegoError("Only offline-train and finetune share their work under torchrun.")
    # The networks gain little from threads, and with one a seed's result ignores the core count.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

    for module in plugin:
        from nego_offline.core.registry import import_object  # --help does without NumPy

        import_object(module)


for group in (buffers, training, remaking, evaluation, playing, serving):
    for command in vars(group).values():
        if type(command) is click.Command:  # isinstance would load the lazy modules
            main.add_command(command)
