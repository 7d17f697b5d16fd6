"""The `nego` command: reads flags, calls the library, prints. Heavy imports wait until a command runs."""

import sys
from types import TracebackType

_show_traceback = sys.excepthook


def _quiet_on_interrupt(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    if issubclass(kind, KeyboardInterrupt):
        print("Interrupted.", file=sys.stderr)
    else:
        _show_traceback(kind, error, trace)


sys.excepthook = _quiet_on_interrupt  # here, so that it holds while the commands are being imported
