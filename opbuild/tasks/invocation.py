"""What the doit command line asks for."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from doit.exceptions import InvalidCommand

from opbuild.parallel import core_count

DEFAULT_TIMEOUT_SECONDS = 60

# doit's commands, other than `run`, and whether each changes anything.
_COMMANDS = {
    **dict.fromkeys(("list", "help", "tabcompletion", "dumpdb"), False),
    **dict.fromkeys(("clean", "forget", "ignore", "info", "reset-dep", "strace"), True),
}
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class Options(NamedTuple):
    """The doit variables. The first three are filters, each a comma-separated list."""

    soc: tuple[str, ...] = ()
    case: tuple[str, ...] = ()
    variant: tuple[str, ...] = ()
    seed: int = 0
    jobs: int = core_count()
    strict: bool = False
    timeout: int = DEFAULT_TIMEOUT_SECONDS
    # Which of how many, from 1.
    shard: tuple[int, int] = (1, 1)
    cache: str = os.environ.get("OPBUILD_CACHE", "")
    cache_mb: int = 512
    scheduler: str = ""
    debug: str = ""
    dump: str = ""

    @property
    def looks_inside(self) -> bool:
        return bool(self.debug or self.dump)

    @property
    def is_filtered(self) -> bool:
        return bool(self.soc or self.case or self.variant)


class Invocation(NamedTuple):
    command: str
    # The targets, together with the values of any flags.
    words: tuple[str, ...]
    options: Options
    # The variables as they were written.
    settings: dict[str, str]

    def spelt(self, names: Iterable[str]) -> list[str]:
        """The arguments that repeat these variables."""
        return [f"{name}={self.settings[name]}" for name in names if name in self.settings]

    @property
    def writes(self) -> bool:
        return _COMMANDS.get(self.command, True)


def parse_invocation(arguments: Sequence[str]) -> Invocation:
    """doit can give a variable's value, but not the variables that were set."""
    flags = [argument for argument in arguments if argument.startswith("-")]
    rest = [argument for argument in arguments if not argument.startswith("-")]
    words = [argument for argument in rest if "=" not in argument]
    settings = dict(argument.split("=", 1) for argument in rest if "=" in argument)
    command = next((word for word in words if word in _COMMANDS or word == "run"), "run")
    if command in words:
        words.remove(command)
    if command == "run":
        _refuse_unsafe_flags(flags, words)
    options = Options(**{name: _parse(name, text) for name, text in settings.items()})  # type: ignore[arg-type]
    _check_debugging(options)
    return Invocation(command, tuple(words), options, settings)


def _refuse_unsafe_flags(flags: list[str], words: list[str]) -> None:
    chooses_runner = "-P" in flags or "--parallel-type" in flags
    if (chooses_runner and "process" in words) or any(flag.endswith("process") for flag in flags):
        raise InvalidCommand("-P process is not supported; tests run in parallel already (jobs=N)")
    if "-s" in flags or "--single" in flags:
        raise InvalidCommand("--single is not supported; tasks that are up to date cost nothing")


def _check_debugging(options: Options) -> None:
    if options.debug not in ("", "pdb", "gdb"):
        raise InvalidCommand(f"debug={options.debug}: write debug=pdb or debug=gdb")
    if options.debug and not options.case:
        raise InvalidCommand(f"debug={options.debug} needs case=NAME")
    if options.looks_inside and options.scheduler:
        raise InvalidCommand("debug= and dump= run cases on this machine; leave out scheduler=")


def _parse(name: str, text: str) -> object:
    if name not in Options._fields:
        from opbuild.model.diagnostic import suggest

        raise InvalidCommand(f"unknown variable '{name}'; {suggest(name, Options._fields)}")
    default = Options._field_defaults[name]
    if name == "shard":
        match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
        if match is None or not 1 <= int(match[1]) <= int(match[2]):
            raise InvalidCommand(f"shard={text}: write which of how many, from 1/4 to 4/4, say")
        return int(match[1]), int(match[2])
    if isinstance(default, bool):
        if text.lower() not in _FLAGS:
            raise InvalidCommand(f"{name}={text}: write {name}=1 or {name}=0")
        return _FLAGS[text.lower()]
    if isinstance(default, int):
        least = 0 if name == "seed" else 1
        if not (text.isascii() and text.isdigit() and len(text) < 19 and int(text) >= least):
            raise InvalidCommand(f"{name}={text}: write a whole number from {least} up")
        return int(text)
    if not text:
        raise InvalidCommand(f"{name}= needs a value")
    return tuple(text.split(",")) if isinstance(default, tuple) else text
