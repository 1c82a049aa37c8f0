"""Parses the command line and words failures by whose fault they are."""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
import traceback
from collections.abc import Sequence

from opbuild.cli import commands
from opbuild.model.diagnostic import UserError
from opbuild.reports.ci_log import guard_output

EXIT_USER_ERROR = 1
EXIT_INTERNAL_ERROR = 3


def main(argv: Sequence[str] | None = None) -> int:
    guard_output()
    try:
        arguments = _parsed(sys.argv[1:] if argv is None else argv)
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        _flush_or_drop_output()
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (UserError, OSError) as error:
        _flush_or_drop_output()
        print(f"error: {error}", file=sys.stderr)
        return EXIT_USER_ERROR
    except Exception:
        traceback.print_exc()
        print("This is a bug in opbuild; please report it.", file=sys.stderr)
        return EXIT_INTERNAL_ERROR
    return status


def _flush_or_drop_output() -> None:
    """Python would try to flush again at exit, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _parsed(words: Sequence[str]) -> argparse.Namespace:
    """argparse would take the words for a program as more of its files."""
    if list(words[:1]) != ["run"] or "--" not in words:
        return _parser().parse_args(words)
    end = words.index("--")
    arguments = _parser().parse_args(words[:end])
    arguments.passed_on = list(words[end + 1 :])
    return arguments


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="opbuild", description="Tools around an opbuild project. Run `doit` to build one."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        description = module.__doc__ or ""
        subparser = subparsers.add_parser(
            found.name.replace("_", "-"),
            help=description.partition("\n")[0],
            description=description,
        )
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    return parser
