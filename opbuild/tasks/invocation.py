"""What the doit command line asks for."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from doit.cmd_base import DodoTaskLoader, DoitCmdBase
from doit.cmdparse import CmdOption, CmdParse, CmdParseError
from doit.doit_cmd import DoitMain
from doit.exceptions import InvalidCommand

from opbuild.parallel import core_count
from opbuild.reports.results import SMALL_CASE_ELEMENTS

DEFAULT_TIMEOUT_SECONDS = 60

_COMMANDS = {command.get_name(): command for command in DoitMain.DOIT_CMDS}
_READ_ONLY_COMMANDS = ("list", "help", "tabcompletion", "dumpdb")
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class Options(NamedTuple):
    """The doit variables. The first three are filters, each a comma-separated list."""

    soc: tuple[str, ...] = ()
    case: tuple[str, ...] = ()
    variant: tuple[str, ...] = ()
    seed: int = 0
    elements: int = SMALL_CASE_ELEMENTS
    jobs: int = core_count()
    strict: bool = False
    binaries: bool = True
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

    @property
    def leaves_cases_out(self) -> bool:
        return self.is_filtered or self.shard[1] > 1


class Invocation(NamedTuple):
    command: str
    # The targets, together with any flags of a project's own tasks.
    words: tuple[str, ...]
    options: Options
    # The variables as they were written.
    settings: dict[str, str]

    def spelt(self, names: Iterable[str]) -> list[str]:
        """The arguments that repeat these variables."""
        return [f"{name}={self.settings[name]}" for name in names if name in self.settings]

    @property
    def writes(self) -> bool:
        return self.command not in _READ_ONLY_COMMANDS


def parse_invocation(arguments: Sequence[str]) -> Invocation:
    """doit can give a variable's value, but not the variables that were set."""
    # The steps are those of `DoitMain.run`, in which the loader's flags may precede the command.
    _, rest = _split_flags(DodoTaskLoader.cmd_options, list(arguments))
    variables = [word for word in rest if "=" in word and not word.startswith("-")]
    rest = [word for word in rest if word not in variables]
    command = rest.pop(0) if rest and rest[0] in _COMMANDS else "run"
    shared_flags = (*DoitCmdBase.base_options, *DodoTaskLoader.cmd_options)
    flags, words = _split_flags((*shared_flags, *_COMMANDS[command].cmd_options), rest)
    _refuse_unsafe_flags(flags)

    settings = dict(variable.split("=", 1) for variable in variables)
    options = Options(**{name: _parse(name, text) for name, text in settings.items()})  # type: ignore[arg-type]
    _check_debugging(options)
    return Invocation(command, tuple(words), options, settings)


def _split_flags(
    known: Iterable[dict[str, Any]], arguments: list[str]
) -> tuple[dict[str, Any], list[str]]:
    """The leading flags by name, and the other arguments. doit itself reports an unknown flag."""
    try:
        flags, rest = CmdParse(map(CmdOption, known)).parse_only(arguments)
    except CmdParseError:
        return {}, arguments
    return flags, rest


def _refuse_unsafe_flags(flags: dict[str, Any]) -> None:
    if flags.get("par_type") == "process":
        raise InvalidCommand("-P process is not supported; tests run in parallel already (jobs=N)")
    if flags.get("single"):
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
