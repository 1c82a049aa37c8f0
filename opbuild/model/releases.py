"""What differs between CANN releases. No other module names a release.

Each row restates only what changed since the row before it. The facts are from the files of
8.1.RC1, and from the branches 8.5.0, 9.0.0 and 9.1.0 of the vendor's open repositories.
data/<release>/ lists the chips and the built-in operators that a release added.
"""

import re
from functools import cache
from typing import Literal, NamedTuple

Number = tuple[int, int]

# The folders that may hold a toolkit's version.info. The loader reads only the first two.
VERSION_FOLDERS = ("compiler", "runtime", "share/info/runtime")

_NUMBER = re.compile(r"([0-9]{1,3})\.([0-9]{1,3})(\..*)?")


class AicpuBuild(NamedTuple):
    """What an AI CPU kernel is compiled with. Paths are below the toolkit."""

    standard: str
    includes: tuple[str, ...]
    # For each archive to link, its places in the order of the search. $soc is AICPU_SOC_VERSION.
    protobuf: tuple[str, ...]
    context: tuple[str, ...]
    defines: tuple[str, ...] = ()


class Release(NamedTuple):
    number: Number
    # The Version of its compiler, which the loader compares with a package's version.info.
    compiler_version: str
    # SoCs and chips that another release names differently: that name, and this release's.
    soc_names: dict[str, str]
    # Chips of an earlier row that are gone.
    retired_chips: frozenset[str]
    # The members of platform_ascendc::SocVersion that follow ASCEND310B.
    later_soc_versions: tuple[str, ...]
    # Whether PlatformAscendC has GetCurNpuArch.
    has_npu_arch: bool
    # The dtypes and formats that came later.
    missing_names: frozenset[str]
    # The value of a kernel's DTYPE_ macro. For a dtype that is not here, it is `unknown`.
    kernel_types: dict[str, str]
    # Whether ClampMax and ClampMin compare and select. Later they are Mins and Maxs.
    clamps_by_comparing: bool
    # The elementwise calls that work in a float source if isReuseSource allows it.
    reusing_calls: tuple[str, ...]

    cxx_standard: str
    # Whether the headers have REGISTER_OP_AICORE_CONFIG.
    has_overlay_macro: bool
    # What op_build accepts for a value-dependent input. All its columns must be in one group,
    # and a column with a narrower integer needs a twin with int64.
    value_depend_dtypes: tuple[frozenset[str], ...]

    # Paths below the toolkit.
    op_build: str
    kernel_scripts: str
    aicpu: AicpuBuild

    # The program that compiles a kernel to a device binary.
    kernel_compiler: str
    # How ascendc_compile_kernel.py is told the operator's type.
    op_type_option: str
    # Whether op_build is told the SoCs, and that script the CMake target.
    names_targets: bool
    compiles_without_inputs: bool
    # The package that the wrapper imports, and its module that has compile_op.
    wrapper_package: str
    wrapper_compiler: str
    # Whether compile_op is told of value-dependent inputs, in a seventh argument.
    passes_value_depend: bool
    # The folder of Ascend C's headers, and what the wrapper passes with -I, counted from it.
    kernel_headers: Literal["tikcpp", "asc"]
    kernel_includes: tuple[str, ...]
    # Below that folder: the header whose ASCENDC_API_VERSION the wrapper passes on.
    api_version_header: str | None

    @property
    def name(self) -> str:
        return release_name(self.number)

    @property
    def history(self) -> tuple["Release", ...]:
        """This row and those before it, the oldest first."""
        return tuple(row for row in RELEASES if row.number <= self.number)


_INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
_OLD_AICPU = "opp/built-in/op_impl/aicpu/aicpu_kernel"
_AICPU_CONTEXT = "pkg_inc/aicpu_common/context"

_950_PR = "950z 9579 957b 957c 957d 9589 958b 9599"
_950_DT = (
    "9571 9572 9573 9574 9575 9576 9577 9578 9581 9582 9583 9584 9585 9586 9587 9588 "
    "9591 9592 9595 9596 95A1 95A2"
)
_RENAMED_IN_9_0 = {
    "Ascend910_95": "Ascend950",
    **{f"Ascend910_{model}": f"Ascend950PR_{model}" for model in _950_PR.split()},
    **{f"Ascend910_{model}": f"Ascend950DT_{model}" for model in _950_DT.split()},
}

_8_1 = Release(
    number=(8, 1),
    compiler_version="7.7.0.1.238",
    soc_names={},
    retired_chips=frozenset(),
    later_soc_versions=(),
    has_npu_arch=False,
    missing_names=frozenset({"hifloat4", *(f"FRACTAL_NZ_C0_{c0}" for c0 in (2, 4, 8, 16, 32))}),
    kernel_types={
        **{name: f"{name}_t" for name in _INTEGERS},
        "bool": "bool",
        "uint1": "uint8_t",
        "int4": "int4b_t",
        "float16": "half",
        "bfloat16": "bfloat16_t",
        "float32": "float",
        "float64": "double",
    },
    clamps_by_comparing=True,
    reusing_calls=("Cos", "Exp", "Lgamma"),
    cxx_standard="c++11",
    has_overlay_macro=False,
    value_depend_dtypes=(frozenset({"float32"}), frozenset({"bool"}), frozenset({"int64"})),
    op_build="toolkit/tools/opbuild/op_build",
    kernel_scripts="tools/op_project_templates/ascendc/customize/cmake/util",
    aicpu=AicpuBuild(
        standard="c++11",
        includes=(f"{_OLD_AICPU}/inc",),
        protobuf=(
            f"{_OLD_AICPU}/lib/$soc/libascend_protobuf.a",
            f"{_OLD_AICPU}/lib/Ascend/libascend_protobuf.a",
        ),
        context=(
            f"{_OLD_AICPU}/lib/$soc/libcpu_kernels_context.a",
            f"{_OLD_AICPU}/lib/Ascend/libcpu_kernels_context.a",
            f"{_OLD_AICPU}/lib/libcpu_kernels_context.a",
            f"{_OLD_AICPU}/lib/device/libcpu_kernels_context.so",
        ),
    ),
    kernel_compiler="opc",
    op_type_option="--op-name",
    names_targets=False,
    compiles_without_inputs=False,
    wrapper_package="tbe",
    wrapper_compiler="tikcpp",
    passes_value_depend=False,
    kernel_headers="tikcpp",
    kernel_includes=("", "../../include", "tikcfw", "tikcfw/impl", "tikcfw/interface"),
    api_version_header=None,
)
_8_5 = _8_1._replace(
    number=(8, 5),
    compiler_version="8.5.0",
    soc_names={new: old for old, new in _RENAMED_IN_9_0.items()},
    # 8.1 has one chip of this name in place of the family's real ones.
    retired_chips=frozenset({"Ascend910_95"}),
    later_soc_versions=(
        *("ASCEND910_95", "ASCEND910_55", "AS31XM1", "ASCEND031", "ASCEND035", "ASCEND310"),
        *("ASCEND610", "ASCEND610Lite", "ASCEND910_93", "BS9SX1A", "BS9SX2A", "HI3796CV300CS"),
        *("HI3796CV300ES", "MC61AM21A", "MC62CM12A", "SD3403", "KIRINX90", "KIRIN9030"),
    ),
    has_npu_arch=True,
    missing_names=frozenset({"hifloat4"}),
    kernel_types={
        **_8_1.kernel_types,
        "uint1": "uint1b_t",
        "int2": "int2b_t",
        "complex32": "complex32",
        "complex64": "complex64",
        "hifloat8": "hifloat8_t",
        "float8_e5m2": "float8_e5m2_t",
        "float8_e4m3fn": "float8_e4m3_t",
        "float8_e8m0": "float8_e8m0_t",
        "float4_e2m1": "fp4x2_e2m1_t",
        "float4_e1m2": "fp4x2_e1m2_t",
    },
    clamps_by_comparing=False,
    reusing_calls=(*_8_1.reusing_calls, "Sin"),
    # The standard of the vendor's operator repositories, which begin with this release.
    cxx_standard="c++17",
    has_overlay_macro=True,
    op_build="tools/opbuild/op_build",
    kernel_scripts="compiler/tikcpp/ascendc_kernel_cmake/fwk_modules/util",
    aicpu=AicpuBuild(
        standard="c++17",
        includes=(
            "include",
            "include/aicpu",
            _AICPU_CONTEXT,
            *(f"{_AICPU_CONTEXT}/{folder}" for folder in ("common", "cpu_proto", "utils")),
        ),
        protobuf=("lib64/libbase_ascend_protobuf.a",),
        context=("lib64/libaicpu_context.a",),
        defines=("google=ascend_private",),
    ),
    kernel_compiler="asc_opc",
    op_type_option="--op-type",
    names_targets=True,
    compiles_without_inputs=True,
    wrapper_package="asc_op_compile_base",
    wrapper_compiler="asc_op_compiler",
    passes_value_depend=True,
    kernel_headers="asc",
    kernel_includes=("../ascendc/act",),
    api_version_header="include/adv_api/ascendc_api_version.h",
)
_9_0 = _8_5._replace(
    number=(9, 0),
    compiler_version="9.0.0",
    soc_names=_RENAMED_IN_9_0,
    later_soc_versions=(*_8_5.later_soc_versions, "ASCEND950"),
    missing_names=frozenset(),
    kernel_types={
        **_8_5.kernel_types,
        "float8_e5m2": "fp8_e5m2_t",
        "float8_e4m3fn": "fp8_e4m3fn_t",
        "float8_e8m0": "fp8_e8m0_t",
    },
    value_depend_dtypes=(frozenset({"float32"}), frozenset({"bool"}), frozenset(_INTEGERS)),
    api_version_header=None,
)
_9_1 = _9_0._replace(
    number=(9, 1),
    compiler_version="9.1.0",
    later_soc_versions=(
        *(name for name in _9_0.later_soc_versions if name != "MC62CM12A"),
        *("MC62", "MC32DM11A", "ASCEND350"),
    ),
)

RELEASES = (_8_1, _8_5, _9_0, _9_1)
# For a project that names none.
DEFAULT_RELEASE = _8_1
NEWEST_RELEASE = RELEASES[-1]


def release_of(number: Number) -> Release:
    """The row for a `cann:` setting. A release between two rows is taken as the earlier one."""
    return next((row for row in reversed(RELEASES) if row.number <= number), RELEASES[0])


def parse_release(text: str) -> Number | None:
    """From a text such as 8.1, 8.1.RC1 or 9.0.0."""
    match = _NUMBER.fullmatch(text)
    return (int(match[1]), int(match[2])) if match else None


def release_name(number: Number) -> str:
    return f"{number[0]}.{number[1]}"


def choose_release_hint(first: Release) -> str:
    """For a name that the project's release lacks, and that `first` added."""
    return f"it came with CANN {first.name}; write `cann: {first.name}` or later in opbuild.yaml"


@cache
def other_family_names(family: str) -> frozenset[str]:
    """What other releases call a family of chips. Both names are in lower case."""
    pairs = (pair for row in RELEASES for pair in row.soc_names.items())
    return frozenset(other.lower() for other, name in pairs if name.lower() == family)
