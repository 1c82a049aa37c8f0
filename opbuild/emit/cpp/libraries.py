"""Which libraries the host sources make. Both ways of building them follow this description."""

import posixpath
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from opbuild.emit.cpp.author_files import tree_path
from opbuild.emit.cpp.operators import operator_folder
from opbuild.emit.cpp.plugins import plugin_file
from opbuild.model.compile_options import CompileOptions, shared_options
from opbuild.model.operator import HostCode, Operator
from opbuild.model.plugins import Framework
from opbuild.model.record import Record
from opbuild.model.releases import release_of

# Stands in a package path for the machine's name, as `uname -m` prints it.
ARCH = "@ARCH@"
OPERATORS_PER_UNIT = 32

# It is precompiled, and opens every unit that takes it.
PREFIX_HEADER = "runtime/prefix.h"

# Those of the vendor's project templates, but for their -O2, which takes half as long again to
# compile. Without contraction, floats round as Python's do.
_COMPILE_FLAGS = (
    *("-O1", "-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden"),
    *("-fstack-protector-strong", "-D_GLIBCXX_USE_CXX11_ABI=0", "-ffp-contract=off"),
)
_FULL_OPTIMISATION = "-O2"
# Many compilers drop a library of which no symbol is used. But CANN looks up libregister's
# functions through each liboptiling.so, and librt2_registry.a needs what libregister loads.
LINK_FLAGS = ("-s", "-Wl,-z,relro", "-Wl,-z,now", "-Wl,-z,noexecstack", "-Wl,--no-as-needed")
# Below the toolkit. CANN 8.1 keeps platform_infos_def.h under `experiment`.
TOOLKIT_INCLUDES = ("include", "include/experiment/platform")
TOOLKIT_LIBRARIES = "lib64"

_RUNTIME_INCLUDE = '\n#include "runtime/'
_SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")
# The archive gives a library its own registry, and the exports that the loader asks for.
_IMPL_OP_LINK = (
    *("-lexe_graph", "-lregister"),
    *("-Wl,--whole-archive", "-lrt2_registry", "-Wl,--no-whole-archive"),
)
_PROTO_FOLDER = f"op_proto/lib/linux/{ARCH}"
_TILING_FOLDER = "op_impl/ai_core/tbe/op_tiling"
_TILING_LIBRARY = f"lib/linux/{ARCH}/libcust_opmaster_rt2.0.so"
TILING_LIBRARY = f"{_TILING_FOLDER}/{_TILING_LIBRARY}"
_OP_DEF_LIBRARY = "op_def/libascend_all_ops.so"
_PLUGIN_LIBRARIES: dict[Framework, str] = {
    "onnx": "framework/onnx/libcust_onnx_parsers.so",
    "tensorflow": "framework/tensorflow/libcust_tf_parsers.so",
    "caffe": "framework/caffe/libcust_caffe_parsers.so",
}
_CORE = ("value", "control", "arithmetic", "sequences", "tensors", "declaration", "inference")


class Unit(Record, frozen=True):
    """A translation unit. Libraries that list the same one share its object file."""

    source: str
    flags: tuple[str, ...] = ()
    # Folders of the tree, besides its root.
    include_dirs: tuple[str, ...] = ()
    # For a unit that is generated: the files that it includes.
    members: tuple[str, ...] = ()

    @property
    def takes_prefix(self) -> bool:
        """g++ 12 can crash on a header that was precompiled at another level of optimisation."""
        return not any(flag.startswith("-O") for flag in self.flags)


class Library(Record, frozen=True):
    # Below the vendor folder.
    path: str
    units: tuple[Unit, ...]
    link_flags: tuple[str, ...]
    # Symbolic links to make in the vendor folder, each with its relative target.
    links: tuple[tuple[str, str], ...] = ()
    # Headers for applications: each one's path in the vendor folder, and in the tree.
    headers: tuple[tuple[str, str], ...] = ()
    # False for a library that CANN never loads. An installer does not build it.
    packaged: bool = True


def compile_flags(cann: tuple[int, int]) -> tuple[str, ...]:
    return (f"-std={release_of(cann).cxx_standard}", *_COMPILE_FLAGS)


def plan_libraries(generated: Mapping[str, str], authors: Mapping[str, HostCode]) -> list[Library]:
    """`generated` has every file from `operator_sources`, and `authors` each type's `host:`."""
    by_kind: dict[str, list[str]] = defaultdict(list)
    for path in sorted(generated):
        name = posixpath.basename(path)
        by_kind["op_def.cpp" if name.startswith("op_def") else name].append(path)

    def uses_runtime(*kinds: str) -> bool:
        paths = (path for kind in kinds for path in by_kind[kind])
        return any(_RUNTIME_INCLUDE in generated[path] for path in paths)

    # The ONNX parser's attributes come as JSON, as a kernel's compile info does.
    reads_json = uses_runtime("tiling.cpp", "selector.cpp", *map(plugin_file, _PLUGIN_LIBRARIES))
    core = _runtime_unit("core", *_CORE, *(("tiling", "compile_info") if reads_json else ()))
    rules = (core, *_bundles("rules", by_kind["rules.cpp"]))

    def units(kind: str, adapter: str) -> tuple[Unit, ...]:
        own = _bundles(kind, by_kind[f"{kind}.cpp"])
        runtime = (_runtime_unit(adapter, adapter), *rules)
        return own + runtime if uses_runtime(f"{kind}.cpp") else own

    def headers(name: str, folder: str) -> tuple[tuple[str, str], ...]:
        return tuple((f"{folder}/{path.split('/')[1]}_{name}", path) for path in by_kind[name])

    # As in the vendor's projects, an author's file is compiled once for each role of OP_ADD.
    graph_authors = {op: host for op, host in authors.items() if _serves_graph(host)}
    tiling_authors = {op: host for op, host in authors.items() if _may_serve_tiling(host)}
    for_graph = _author_units(graph_authors, ("-DOP_PROTO_LIB",))
    for_inference = _author_units(authors, ("-DOP_PROTO_LIB",))
    for_tiling = _author_units(tiling_authors, ("-DOP_TILING_LIB", _FULL_OPTIMISATION))
    impl_link = (*_IMPL_OP_LINK, *(["-ltiling_api"] if for_inference else []))
    executes = any(host.execute for host in authors.values())
    libraries = [
        Library(
            f"{_PROTO_FOLDER}/libcust_op_proto.so",
            (*units("proto", "graph_operator"), *for_graph),
            ("-lgraph", *(impl_link if for_graph else ())),
            headers=headers("proto.h", "op_proto/inc"),
        ),
        Library(
            f"{_PROTO_FOLDER}/libcust_opsproto_rt2.0.so",
            (*units("infer", "infer_contexts"), *for_inference),
            impl_link,
        ),
        Library(
            TILING_LIBRARY,
            (*units("tiling", "tiling_context"), *for_tiling),
            (*impl_link, "-lplatform", *(["-lnnopbase"] if executes else [])),
            links=((f"{_TILING_FOLDER}/liboptiling.so", _TILING_LIBRARY),),
        ),
        Library(
            "op_api/lib/libcust_selectors.so",
            units("selector", "selector"),
            ("-lascendcl",),
            headers=headers("selector.h", "op_api/include"),
        ),
        Library(
            _OP_DEF_LIBRARY,
            _bundles("op_def", by_kind["op_def.cpp"]),
            ("-lexe_graph", "-lregister"),
            packaged=False,
        ),
    ]
    for framework, path in _PLUGIN_LIBRARIES.items():
        own = _bundles(f"{framework}_plugin", by_kind[plugin_file(framework)])
        adapter = _runtime_unit("plugin", "plugin", "plugin_attrs")
        runtime = (adapter, core) if uses_runtime(plugin_file(framework)) else ()
        # CANN's copy of protobuf lives in this namespace.
        written = _author_units(authors, ("-Dgoogle=ascend_private",), framework)
        libraries.append(Library(path, (*own, *runtime, *written), ("-lgraph", "-lregister")))
    return [library for library in libraries if library.units]


def op_def_library(operator: Operator, generated: Iterable[str]) -> Library:
    """For op_build: one operator's OpDef, which is the author's own if `host` provides it."""
    if "opdef" in operator.host.provides:
        units = _author_units({operator.type: operator.host}, ())
        link = (*_IMPL_OP_LINK, "-ltiling_api", "-lplatform", "-lgraph")
        return Library(_OP_DEF_LIBRARY, units, link, packaged=False)
    start = f"{operator_folder(operator.type)}/op_def"
    units = tuple(Unit(path) for path in generated if path.startswith(start))
    return Library(_OP_DEF_LIBRARY, units, ("-lexe_graph", "-lregister"), packaged=False)


def aclnn_library(path: str, sources: Iterable[str]) -> Library:
    """Of the sources that op_build wrote."""
    return Library(path, tuple(map(Unit, sources)), ("-lascendcl", "-lnnopbase"))


def distinct_units(libraries: Iterable[Library]) -> list[Unit]:
    return list(dict.fromkeys(unit for library in libraries for unit in library.units))


def _runtime_unit(name: str, *parts: str) -> Unit:
    return Unit(f"units/runtime_{name}.cpp", members=tuple(f"runtime/{part}.cpp" for part in parts))


def _bundles(kind: str, paths: Sequence[str]) -> tuple[Unit, ...]:
    """An operator's type picks its unit, so adding one leaves the other units as they are."""
    count = 1 << (max(len(paths) - 1, 0) // OPERATORS_PER_UNIT).bit_length()
    members = defaultdict(list)
    for path in paths:
        members[zlib.crc32(posixpath.dirname(path).encode()) % count].append(path)
    return tuple(
        Unit(f"units/{kind}_{number}.cpp", members=tuple(members[number]))
        for number in sorted(members)
    )


def _serves_graph(host: HostCode) -> bool:
    return "proto" in host.provides or "infer" in host.provides


def _may_serve_tiling(host: HostCode) -> bool:
    """Files that do not say what they are for may."""
    is_named = "opdef" in host.provides or "tiling" in host.provides or host.execute is not None
    return is_named or not _serves_graph(host)


def _author_units(
    authors: Mapping[str, HostCode], flags: tuple[str, ...], framework: Framework | None = None
) -> tuple[Unit, ...]:
    """A file that several operators list is compiled once, and sees the headers of each."""
    users: dict[str, dict[str, CompileOptions]] = defaultdict(dict)
    for op_type, host in sorted(authors.items()):
        for file in host.files:
            if file.endswith(_SOURCE_SUFFIXES) and dict(host.plugin_files).get(file) == framework:
                users[file][op_type] = host.compile
    units = []
    for file, by_type in users.items():
        options = shared_options(file, by_type)
        folders = (*map(tree_path, options.include), *map(operator_folder, by_type))
        units.append(Unit(tree_path(file), (*flags, *options.gcc_flags), folders))
    return tuple(units)
