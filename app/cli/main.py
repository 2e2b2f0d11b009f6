"""The ``pursuitlab`` command. Each command's code is imported only when it is called."""

import glob
import importlib
import io
import signal
import sys
from collections.abc import Sequence

from pursuitlab.app.cli.parser import parse

_INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Piped on Windows, they know few characters.
            stream.reconfigure(errors="backslashreplace")
    arguments = parse(_own_words() if words is None else words)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        module, function = arguments.action.split(":")
        command = getattr(importlib.import_module(f"pursuitlab.app.cli.{module}"), function)
        return int(command(arguments))
    except KeyboardInterrupt:
        print("pursuitlab: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # As after `| head`: the reader has what it wanted.
        sys.stdout = io.StringIO()
        return 0
    except Exception as error:
        from pursuitlab.app.failures import explain

        print(f"pursuitlab: {explain(error)}", file=sys.stderr)
        return 1


def _own_words() -> list[str]:
    """Return the command line. The shells of Windows leave ``*.csv`` for the program to expand."""
    if sys.platform != "win32":
        return sys.argv[1:]
    return [path for word in sys.argv[1:] for path in _matches(word) or [word]]


def _matches(word: str) -> list[str]:
    # Only a star, which no file's name holds there. Brackets in a folder's name stay as they are.
    pattern = "*".join(map(glob.escape, word.split("*")))
    return sorted(glob.glob(pattern)) if "*" in word else []  # noqa: PTH207
