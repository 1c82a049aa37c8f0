"""The whole of build/host/: each operator's files, the runtime, the units and build.sh."""

import shlex
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Self

from opbuild.emit.cpp import libraries as plan
from opbuild.emit.cpp.author_files import author_sources
from opbuild.emit.cpp.libraries import Library, distinct_units, plan_libraries
from opbuild.emit.cpp.operators import operator_sources
from opbuild.emit.cpp.rendering import render
from opbuild.expr.tensors import READABLE_FLOATS, READABLE_INTS
from opbuild.expr.values import MAX_RANK, MAX_STEPS
from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import FORMATS
from opbuild.model.operator import HostCode, Operator
from opbuild.model.plugins import ONNX_DTYPES
from opbuild.model.project import Project, Settings
from opbuild.model.record import Record
from opbuild.model.tiling import MAX_BLOCK_DIM


class HostParts(Record, frozen=True):
    """What operators bring to the tree. Each one's part depends on nothing but itself."""

    generated: dict[str, str]
    authors: dict[str, HostCode]

    @classmethod
    def of(cls, operators: Iterable[Operator], cann: tuple[int, int]) -> Self:
        parts = (
            cls(operator_sources(op, cann), {op.type: op.host} if op.host.files else {})
            for op in operators
        )
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        whole = cls({}, {})
        for part in parts:
            whole.generated.update(part.generated)
            whole.authors.update(part.authors)
        return whole

    def libraries(self) -> list[Library]:
        return plan_libraries(self.generated, self.authors)

    def sources(self, settings: Settings) -> dict[str, str]:
        """Every generated file by its path below build/host/; none if nothing is compiled."""
        return self.generated | _shared_sources(settings, self.libraries())

    def tree(self, settings: Settings, root: Path) -> dict[str, bytes]:
        """All of build/host/: what is generated, and copies of the authors' files."""
        generated = {path: text.encode() for path, text in self.sources(settings).items()}
        return generated | author_sources(root, self.authors.values())


def host_sources(project: Project) -> dict[str, str]:
    return _parts(project).sources(project.settings)


def host_libraries(project: Project) -> list[Library]:
    return _parts(project).libraries()


def host_tree(project: Project, root: Path) -> dict[str, bytes]:
    return _parts(project).tree(project.settings, root)


def _parts(project: Project) -> HostParts:
    return HostParts.of(project.operators, project.settings.cann)


def _shared_sources(settings: Settings, libraries: Sequence[Library]) -> dict[str, str]:
    """The files that belong to no one operator."""
    if not libraries:
        return {}
    units = {
        unit.source: render("unit.cpp", members=unit.members)
        for unit in distinct_units(libraries)
        if unit.members
    }
    table = settings.chip_table()
    chips = dict.fromkeys(filter(None, map(table.find, table.names())))
    chips_header = {"runtime/chips.h": render("chips.h", chips=list(chips))}
    packaged = [library for library in libraries if library.packaged]
    script = {"build.sh": _build_script(packaged, settings.cann)} if packaged else {}
    return runtime_sources() | chips_header | units | script


@cache
def runtime_sources() -> dict[str, str]:
    folder = files("opbuild.emit.cpp") / "runtime"
    sources = {f"runtime/{file.name}": file.read_text("utf-8") for file in folder.iterdir()}
    sources["runtime/constants.h"] = render(
        "constants.h",
        limits={"MaxSteps": MAX_STEPS, "MaxRank": MAX_RANK, "MaxBlockDim": MAX_BLOCK_DIM},
        dtypes=DTYPES.values(),
        floats=READABLE_FLOATS,
        ints=READABLE_INTS,
        formats=FORMATS,
        onnx_dtypes=ONNX_DTYPES,
    )
    return dict(sorted(sources.items()))


def _build_script(packaged: Sequence[Library], cann: tuple[int, int]) -> str:
    numbers = {unit: number for number, unit in enumerate(distinct_units(packaged))}
    return render(
        "build.sh", libraries=packaged, numbers=numbers, plan=plan, cann=cann, quote=_shell_words
    )


def _shell_words(*words: str) -> str:
    return " ".join('"$arch"'.join(map(shlex.quote, word.split(plan.ARCH))) for word in words)
