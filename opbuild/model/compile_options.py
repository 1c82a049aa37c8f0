"""What `compile:` says: include folders, macros and flags, and which compiler gets which."""

import re
from collections.abc import Mapping
from typing import Self

from msgspec.structs import replace

from opbuild.model.diagnostic import UserError
from opbuild.model.record import Record

# The vendor's kernel compiler and its scripts have these, and g++ has not.
_DEVICE_FLAG = re.compile(r"--(?!param|sysroot|coverage)|-(?:mllvm|Xclang|Xaicore|cce-|sanitizer)")
# These change what code means. The others choose a processor, warnings or optimisation, which
# the simulator does for itself. Its headers need C++17.
_LANGUAGE_FLAG = re.compile(
    r"-U\w+|-std=(?:c|gnu)\+\+2\w|-ffp-contract=\w+"
    r"|-f(?:no-)?(?:permissive|(?:un)?signed-char|wrapv|fast-math|operator-names|ms-extensions)"
)
_TAKES_A_WORD = ("-mllvm", "-Xclang")


class CompileOptions(Record, frozen=True, omit_defaults=True):
    """For one side: the kernel, or the author's host code."""

    # Relative to the project, in the order of the search. They may lie outside it.
    include: tuple[str, ...] = ()
    defines: tuple[tuple[str, str], ...] = ()
    flags: tuple[str, ...] = ()
    # For a source that is read in place: the file that each name leads to, after `include`.
    headers: tuple[tuple[str, str], ...] = ()

    def then(self, narrower: Self) -> Self:
        """The narrower folders are searched first, and its macros and flags have the last word."""
        return type(self)(
            tuple(dict.fromkeys((*narrower.include, *self.include))),
            tuple(dict((*self.defines, *narrower.defines)).items()),
            (*self.flags, *narrower.flags),
            (*self.headers, *narrower.headers),
        )

    @property
    def gcc_flags(self) -> tuple[str, ...]:
        """The macros and flags, for a g++ that builds what ships."""
        flags = (
            flag
            for before, flag in zip(("", *self.flags), self.flags, strict=False)
            if before not in _TAKES_A_WORD and not _DEVICE_FLAG.match(flag)
        )
        return (*(f"-D{name}={value}" for name, value in self.defines), *flags)

    @property
    def simulator_flags(self) -> tuple[str, ...]:
        return tuple(filter(_LANGUAGE_FLAG.fullmatch, self.flags))

    @property
    def macro_lines(self) -> str:
        """The macros as C++."""
        return "".join(f"#undef {name}\n#define {name} {value}\n" for name, value in self.defines)


class CompileSides(Record, frozen=True):
    kernel: CompileOptions = CompileOptions()
    host: CompileOptions = CompileOptions()

    def then(self, narrower: Self) -> Self:
        return type(self)(self.kernel.then(narrower.kernel), self.host.then(narrower.host))


def shared_options(file: str, users: Mapping[str, CompileOptions]) -> CompileOptions:
    """For a file that is compiled once, however many operator types list it."""
    if len({options.gcc_flags for options in users.values()}) > 1:
        raise UserError(
            f"{file} is compiled once for {', '.join(users)}, which have different defines or "
            "flags; give them the same, such as under `compile` in opbuild.yaml"
        )
    include = dict.fromkeys(folder for options in users.values() for folder in options.include)
    return replace(next(iter(users.values())), include=tuple(include))


def levels_outside(path: str) -> int:
    """How many `..` a path from the project begins with."""
    return path.split("/").count("..")


def packaged_path(path: str) -> str:
    """Where a package keeps a path from the project. `../inc/a.h` becomes `_up1/inc/a.h`."""
    levels = levels_outside(path)
    return "/".join([f"_up{levels}", *path.split("/")[levels:]]) if levels else path


def original_path(packaged: str) -> str:
    return re.sub(r"^_up(\d+)/", lambda folder: "../" * int(folder[1]), packaged)
