"""The translation unit of a kernel: our headers, the author's file, and a call of its entry."""

import dataclasses
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from opbuild.model.operator import LAST_BUFFERS
from opbuild.model.soc import Chip
from opbuild.native.bound_headers import folders_for
from opbuild.native.cache import IN_PROCESS_FLAGS, Built, CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.guard import DIVISION_FLAGS
from opbuild.native.host.stand_in import INCLUDE
from opbuild.native.llvm_ir import LISTING_FLAGS, UNOPTIMIZED_IR_FLAGS
from opbuild.native.syntax_tree import SYNTAX_TREE_FLAGS
from opbuild.sim.ascendc.compile import vendor
from opbuild.sim.ascendc.compile.aicore_rules import AICORE_MARK
from opbuild.sim.ascendc.compile.errors import ENTRY_FILE, is_in_call_of_entry
from opbuild.sim.ascendc.compile.header import c_type
from opbuild.sim.ascendc.compile.launches import launch_flags
from opbuild.sim.ascendc.compile.raw_accesses import RawLines, with_raw_accesses_seen
from opbuild.sim.ascendc.compile.source import KernelSource, Scalar, prelude

FOLDER = Path(__file__).resolve().parents[1]
# The host shares the library's tiling structs with the kernel.
INCLUDE_DIRS = (FOLDER / "include", INCLUDE / "common", INCLUDE / "cann" / "kernel_tiling")
_LAST_HEADERS = ("facts", "launch", "internals", "declared_only", "matmul")
_PREFIX_END = "".join(f"#include <opbuild/{name}.h>\n" for name in _LAST_HEADERS)
_FLAGS = (
    *("-std=gnu++17", *IN_PROCESS_FLAGS, *DIVISION_FLAGS, "-fno-builtin", "-fno-math-errno"),
    *("-fwrapv", "-ffp-contract=off", "-Xclang", "-ffloat16-excess-precision=none"),
    # The vendor's compiler is clang 15, for which these are no errors.
    *("-Wno-missing-template-arg-list-after-template-kw", "-Wno-c++11-narrowing-const-reference"),
    "-Wno-invalid-specialization",
)
_CLASH = re.compile(r"(?:redefinition of|reference to) '(\w+)'")
_ADDRESS_SPACE_FLAGS = ("-DOPBUILD_HAS_ADDRESS_SPACES",)
_MARK_AICORE = f"#undef __aicore__\n#define __aicore__ {AICORE_MARK}\n"
_AS_FOR_DEVICE = "#undef ASCENDC_CPU_DEBUG\n#undef __CCE_KT_TEST__\n#define __CCE__ 1\n"
# raw_accesses.cpp is compiled without the table of calls.
_FOR_RAW_ACCESSES = "#include <opbuild/raw_accesses.h>\n"
# Destructors name these routines, which only a throw calls, and a throw needs the C++ library.
_NO_UNWINDING = 'asm(".weak __gxx_personality_v0, __cxa_begin_catch, _ZSt9terminatev");'
# The first overload exists only if the entry takes this call.
_CALL_IF_POSSIBLE = """template <typename... OpbuildPointers>
auto OpbuildCall(int, OpbuildPointers... opbuild_pointers)
    -> decltype({entry}(opbuild_pointers...)) {{ return {entry}(opbuild_pointers...); }}
template <typename... OpbuildPointers>
void OpbuildCall(long, OpbuildPointers...) {{
  static_assert(opbuild::kStatedFor<opbuild::kEntryIsNotCalled, OpbuildPointers...>);
}}
"""


class Form(NamedTuple):
    """How the entry is called, on which kind of core, and what the simulator sees of it."""

    template_arguments: tuple[str, ...]
    # If the entry does not take a tentative call, the library says so, and it is no error.
    is_tentative: bool = False
    is_cube: bool = False
    raw_lines: RawLines = RawLines()
    # More instances of a templated entry, for a library that is never run.
    other_template_arguments: tuple[tuple[str, ...], ...] = ()


class Unit:
    def __init__(self, cache: CompileCache, source: KernelSource, chip: Chip) -> None:
        self._cache = cache
        self._source = source
        self._chip = chip
        self._stand_ins = vendor.supplied_headers(cache, source.cann)
        self._header = vendor.header_of(source.cann, _PREFIX_END) + source.prefix
        self.fixes_key = False
        self._bound_folders = folders_for(cache, source.file, source.headers)
        self._launch_flags = launch_flags(cache, (source.file, *source.helpers))
        self._prefixes: dict[tuple[str, ...], Built] = {}

    def compiled(self, form: Form) -> Built:
        """The cache remembers a compile that fails, so each attempt is made once for an edit."""
        if form.raw_lines:
            return self._with_raw_accesses_seen(form)
        while True:
            try:
                return self._translated(form, ())
            except CompileError as error:
                if self._gives_way_to_own_structs(error):
                    continue
                if self.fixes_key or is_in_call_of_entry(error, self._cache.places):
                    again = partial(self._translated, form, (), ())
                    raise vendor.with_unmodelled_forms(error, self._source.cann, again) from None
                # The compiler has too many ways to say that the tiling key is no constant.
                self.fixes_key = True

    def _gives_way_to_own_structs(self, error: CompileError) -> bool:
        """The host library also has the structs of other operators, and of other builds."""
        tiling = self._source.tiling
        clashes = (_CLASH.match(each.message) for each in error.findings)
        names = {clash[1] for clash in clashes if clash and tiling.declares(clash[1])}
        self._source = dataclasses.replace(self._source, tiling=tiling.renaming(names))
        return bool(names)

    def _with_raw_accesses_seen(self, form: Form) -> Built:
        """For a form that has been compiled without them."""
        listing = self._translated(form, (), UNOPTIMIZED_IR_FLAGS)
        rewritten = with_raw_accesses_seen(_text(listing), form.raw_lines)
        return self._cache.compile_ir(rewritten, IN_PROCESS_FLAGS, listing)

    def listing(self, form: Form, *, has_address_spaces: bool) -> str:
        """The LLVM IR of a form that has been compiled, with each __aicore__ function marked."""
        language = _ADDRESS_SPACE_FLAGS * has_address_spaces
        return _text(self._translated(form, language, LISTING_FLAGS, _MARK_AICORE))

    def syntax_tree(self, form: Form) -> str:
        return _text(self._translated(form, (), SYNTAX_TREE_FLAGS))

    def preprocessed(self, form: Form, *, is_for_device: bool, macros: str = "") -> str:
        macros += _MARK_AICORE + _AS_FOR_DEVICE * is_for_device
        return _text(self._translated(form, (), ("-E",), macros))

    def _translated(
        self, form: Form, language: tuple[str, ...], output: tuple[str, ...] = (), macros: str = ""
    ) -> Built:
        """clang takes a precompiled header only if it was made with the same `language` flags."""
        cache, source, file = self._cache, self._source, self._source.file
        flags = (*_FLAGS, *source.flags, *language)
        if flags not in self._prefixes:
            api = cache.generated("ascendc_api.h", self._header)
            self._prefixes[flags] = cache.precompile(api, flags, include_dirs=INCLUDE_DIRS)
        text = prelude(source, self._chip, fixes_key=self.fixes_key, is_cube=form.is_cube)
        before = cache.generated("prelude.h", text + macros)
        forced = ("-include", str(before), "-include", cache.places.spelled(file))
        entry = cache.generated(ENTRY_FILE, self._entry(form))
        folders = (*INCLUDE_DIRS, *source.include_dirs, *self._bound_folders, file.parent)
        return self._stand_ins.compiled(
            lambda supplied: cache.compile(
                entry,
                (*flags, *self._launch_flags, *forced, *output),
                include_dirs=(*folders, *supplied),
                prefix=self._prefixes[flags],
            )
        )

    def _entry(self, form: Form) -> str:
        entry, *others = (
            f"::{self._source.entry}" + (f"<{', '.join(each)}>" if each else "")
            for each in (form.template_arguments, *form.other_template_arguments)
        )
        arguments = ", ".join(_arguments(self._source))
        if not arguments:
            calls, helper = "", ""
        elif form.is_tentative:
            calls, helper = f"OpbuildCall(0, {arguments});", _CALL_IF_POSSIBLE.format(entry=entry)
        else:
            calls, helper = " ".join(f"{each}({arguments});" for each in (entry, *others)), ""
        return (
            f"{_NO_UNWINDING}\n"
            "[[gnu::weak]] const opbuild::Fact *opbuild_facts;\n"
            f"{helper}{_FOR_RAW_ACCESSES if form.raw_lines else ''}"
            f"[[gnu::weak]] void opbuild::Enter(uint8_t **opbuild_arguments) {{ {calls} }}\n"
        )


def _arguments(source: KernelSource) -> Iterator[str]:
    count = len(source.inputs) + len(source.outputs) + len(LAST_BUFFERS)
    if source.arguments is None:
        yield from (f"(__gm__ uint8_t *)opbuild_arguments[{i}]" for i in range(count))
    for each in source.arguments or ():
        if isinstance(each, Scalar):
            place = f"opbuild_arguments[{count - 1}] + {each.offset_bytes}"
            yield f"::opbuild::ScalarAt<{c_type(each.dtype)}>({place})"
        else:
            yield f"::opbuild::GlobalPointer{{opbuild_arguments[{each}]}}"


def _text(built: Built) -> str:
    return built.path.read_text("utf-8", errors="surrogateescape")
