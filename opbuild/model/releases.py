"""What differs between CANN releases. No other module compares a release's number.

Each row restates only what changed since the row before it. The facts are from the files of
8.1.RC1, and from the branches 8.5.0, 9.0.0 and 9.1.0 of the vendor's open repositories.
"""

from typing import NamedTuple

Number = tuple[int, int]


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
    # What ge::DataType and ge::Format do not have yet.
    missing_dtypes: frozenset[str]
    missing_formats: frozenset[str]
    # The value of a kernel's DTYPE_ macro. For a dtype that is not here, it is `unknown`.
    kernel_types: dict[str, str]

    cxx_standard: str
    # Whether the headers have REGISTER_OP_AICORE_CONFIG.
    has_overlay_macro: bool
    # What op_build accepts for a value-dependent input. All its columns must be in one group.
    value_depend_dtypes: tuple[frozenset[str], ...]

    # Paths below the toolkit.
    op_build: str
    aicpu: AicpuBuild

    # The program that compiles a kernel to a device binary.
    kernel_compiler: str
    # The package that the wrapper imports, and its module that has compile_op.
    wrapper_package: str
    wrapper_compiler: str
    # Whether compile_op is told of value-dependent inputs, in a seventh argument.
    passes_value_depend: bool

    @property
    def name(self) -> str:
        return release_name(self.number)


_INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
_OLD_AICPU = "opp/built-in/op_impl/aicpu/aicpu_kernel"
_AICPU_CONTEXT = "pkg_inc/aicpu_common/context"

_8_1 = Release(
    number=(8, 1),
    compiler_version="7.7.0.1.238",
    missing_dtypes=frozenset({"hifloat4"}),
    missing_formats=frozenset(f"FRACTAL_NZ_C0_{c0}" for c0 in (2, 4, 8, 16, 32)),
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
    cxx_standard="c++11",
    has_overlay_macro=False,
    value_depend_dtypes=(frozenset({"float32"}), frozenset({"bool"}), frozenset({"int64"})),
    op_build="toolkit/tools/opbuild/op_build",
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
    wrapper_package="tbe",
    wrapper_compiler="tikcpp",
    passes_value_depend=False,
)
_8_5 = _8_1._replace(
    number=(8, 5),
    compiler_version="8.5.0",
    missing_formats=frozenset(),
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
    # The standard of the vendor's operator repositories, which begin with this release.
    cxx_standard="c++17",
    has_overlay_macro=True,
    op_build="tools/opbuild/op_build",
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
    wrapper_package="asc_op_compile_base",
    wrapper_compiler="asc_op_compiler",
    passes_value_depend=True,
)
_9_0 = _8_5._replace(
    number=(9, 0),
    compiler_version="9.0.0",
    missing_dtypes=frozenset(),
    kernel_types={
        **_8_5.kernel_types,
        "float8_e5m2": "fp8_e5m2_t",
        "float8_e4m3fn": "fp8_e4m3fn_t",
        "float8_e8m0": "fp8_e8m0_t",
    },
    value_depend_dtypes=(frozenset({"float32"}), frozenset({"bool"}), frozenset(_INTEGERS)),
)
_9_1 = _9_0._replace(number=(9, 1), compiler_version="9.1.0")

RELEASES = (_8_1, _8_5, _9_0, _9_1)
# For a project that names none.
DEFAULT_RELEASE = _8_1
NEWEST_RELEASE = RELEASES[-1]


def release_of(number: Number) -> Release:
    """The row for a `cann:` setting. A release between two rows is taken as the earlier one."""
    return next((row for row in reversed(RELEASES) if row.number <= number), RELEASES[0])


def release_name(number: Number) -> str:
    return f"{number[0]}.{number[1]}"
