"""The command line. Each command is a module with `add_arguments` and `run`; its docstring is its help."""

import argparse
import gc
import sys
from contextlib import redirect_stderr
from importlib import import_module

from .. import resources
from ..engine.base import Message, Refusal
from ..engine.model import RoundedRows
from .streams import GuardedStream, guarded_output
from .terminal import say

COMMANDS = (
    "run",
    "fit",
    "select",
    "diagnose",
    "forecast",
    "sample",
    "compare",
    "convert",
    "export",
    "sheets",
    "mark",
)

REFUSED = 2
INTERRUPTED = 130
# A command makes many objects and few cycles, so collecting at Python's usual rate only costs time.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def run_command(words: list[str]) -> int:
    """Do what the words ask, and give the exit status."""
    if words == ["--record-page"]:  # The window and `show` start the program like this.
        from .record_page import serve

        serve()
        return 0
    with redirect_stderr(GuardedStream(sys.stderr)):  # There is nowhere to report a failure of this one.
        try:
            with guarded_output():
                if not words or words[0] not in COMMANDS:
                    return _open_window(words)
                _run(words[0], words[1:])
                return 0
        except Refusal as refusal:
            print("hmmlab:", say(refusal.message), file=sys.stderr)
            return REFUSED
        except KeyboardInterrupt:
            return INTERRUPTED


def _run(name: str, words: list[str]) -> None:
    command = import_module(f".{name}", __name__)
    parser = argparse.ArgumentParser(prog=f"hmmlab {name}", description=command.__doc__)
    command.add_arguments(parser)
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        command.run(parser.parse_args(words))
    except RoundedRows as question:
        template = "{question}. Add one of:{ways}"
        ways = "\n  --rows normalise\n  --rows as-typed"
        raise Refusal(Message(template, question=question.message, ways=ways)) from None
    finally:
        gc.set_threshold(*thresholds)


def _open_window(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="hmmlab",
        usage="hmmlab [FILE]\n       hmmlab COMMAND ...",
        description="A debugger for hidden Markov models. With no command, it opens the window.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="a model to open")
    parser.add_argument("-h", "--help", action="store_true", help="show this help")
    parser.add_argument("--version", action="store_true", help="show the version")
    options, extra = parser.parse_known_args(words)
    if options.help:
        summaries = (f"  {name:<9} {import_module(f'.{name}', __name__).__doc__}" for name in COMMANDS)
        print(parser.format_help(), "commands (each has its own --help):", *summaries, sep="\n")
        return 0
    if options.version:
        print("HMM Lab", resources.VERSION)
        return 0
    if extra:
        parser.error(f"{words[0]} is not a command or an option; the commands are {', '.join(COMMANDS)}")
    from ..gui.launch import open_window

    return open_window(options.file)
