"""Builds host C++ into a library, and calls the functions that it registers."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from opbuild.model.diagnostic import Finding, suggest
from opbuild.model.releases import NEWEST_RELEASE, Number, release_of
from opbuild.model.soc import Chip
from opbuild.model.tiling import TilingData
from opbuild.native.cache import Built, CompileCache
from opbuild.native.guard import LoadError
from opbuild.native.host import inference
from opbuild.native.host.callers import Caller
from opbuild.native.host.calls import Calls
from opbuild.native.host.live_words import has_live_words
from opbuild.native.host.platform import platform_of
from opbuild.native.host.records import HostError, Inferred, Launch, Node, all_tensors
from opbuild.native.host.registered import HostOperator, read_operator
from opbuild.native.host.requests import refilled
from opbuild.native.host.spare_sources import NO_SPARES, Spares
from opbuild.native.host.stand_in import HOST_RUNTIME, INCLUDE, Loaded, StandIn, text
from opbuild.native.host.tiling_structs import read_struct

DEFAULT_CPU_SECONDS = 20.0
_STANDARD = "gnu++17"

# What GET_TPL_TILING_KEY gives for arguments that it refuses. No kernel has this key.
_INVALID_KEY = 2**64 - 1

# CANN compiles a source once with each of these macros, and here one library serves for all.
_ALL_ROLES = ("OP_PROTO_LIB", "OP_TILING_LIB")

_RUNTIME_PARTS = (
    *("graph_types", "graph_operator", "contexts", "attr_reads", "op_impl", "op_def"),
    *("tiling_def", "templated_keys", "platform", "entry"),
    *("library_tiling", "matrix_tiling", "scratch_sizes"),
)
_OPS = INCLUDE / "ops"
HOST = StandIn(
    include_dirs=(INCLUDE / "cann",),
    sources=tuple(HOST_RUNTIME / f"{part}.cpp" for part in _RUNTIME_PARTS),
    fallback_dirs=(
        *(_OPS, _OPS / "op_common", _OPS / "op_common" / "op_host"),
        INCLUDE / "cann" / "exe_graph",
    ),
)

CompileInfo = Mapping[str, Any] | None


def build_host(
    cache: CompileCache,
    sources: Sequence[Path | str],
    *,
    include_dirs: Sequence[Path | str] = (),
    flags: Sequence[str] = (),
    standard: str = _STANDARD,
    cann: Number = NEWEST_RELEASE.number,
    roles: Sequence[str] = _ALL_ROLES,
    headers: Sequence[tuple[str, str]] = (),
    spares: Spares = NO_SPARES,
) -> Built:
    """Compiles host sources without running any of them. Raises CompileError."""
    host = dataclasses.replace(HOST, flags=_release_flags(cann))
    flags = [*(f"-D{role}" for role in roles), *flags]
    return host.build(cache, sources, include_dirs, flags, standard, cann, headers, spares)


def sources_using(
    words: Sequence[str],
    cache: CompileCache,
    sources: Sequence[str],
    *,
    include_dirs: Sequence[Path | str],
    flags: Sequence[str],
    cann: Number,
) -> list[str]:
    """Those in which `build_host` would meet these words, one after the other."""
    roles = (f"-D{role}" for role in _ALL_ROLES)
    flags = (f"-std={_STANDARD}", *_release_flags(cann), *roles, *flags)
    folders = HOST.search_path(include_dirs)
    return [each for each in sources if has_live_words(cache, each, words, flags, folders)]


def _release_flags(cann: Number) -> tuple[str, ...]:
    """The macros by which platform_ascendc.h hides what the release does not have."""
    release = release_of(cann)
    members = "".join(f"{name}," for name in release.later_soc_versions)
    hidden = () if release.has_npu_arch else ("-DOPBUILD_NO_NPU_ARCH",)
    return (f"-DOPBUILD_LATER_SOC_VERSIONS={members}", *hidden)


class HostLibrary:
    """The result of `build_host`, loaded into this process. Every method may raise HostError."""

    def __init__(
        self, cache: CompileCache, built: Built, cpu_seconds: float = DEFAULT_CPU_SECONDS
    ) -> None:
        self.built = built
        self._cpu_seconds = cpu_seconds
        try:
            self._loaded = Loaded(cache, built)
        except LoadError as error:
            raise HostError((error.finding,)) from None
        main_file = self._loaded.main_file
        reply = self._loaded.ask({"step": "describe"}, cpu_seconds)
        if reply.fault:
            raise HostError((reply.fault.finding(main_file),), reply.printed)
        # By the first argument of REGISTER_TILING_DATA_CLASS.
        self.tiling_classes = {
            key: read_struct(raw) for key, raw in reply.data["tiling_classes"].items()
        }
        self.operators: dict[str, HostOperator] = {
            op_type: read_operator(op_type, raw, self.tiling_classes, main_file)
            for op_type, raw in reply.data["operators"].items()
            if raw["parts"]
        }

    def verify(self, node: Node) -> Inferred:
        """Runs the VERIFY_FUNC_REG function, if there is one."""
        calls, node = self._begin(node)
        if "verify" in calls.op.parts:
            calls.call("verify", inference.in_origin_layout(node), None)
        return calls.inferred(node)

    def infer(self, node: Node, chip: Chip | None = None) -> Inferred:
        """InferShapeAndType: the INFER_FUNC_REG function, or else dtype, shape and range."""
        calls, node = self._begin(node, chip)
        return calls.inferred(inference.infer_all(calls, node))

    def infer_dtype(self, node: Node) -> Inferred:
        calls, node = self._begin(node)
        return calls.inferred(inference.infer_dtype(calls, node))

    def infer_shape(self, node: Node) -> Inferred:
        calls, node = self._begin(node)
        return calls.inferred(inference.infer_shape(calls, node))

    def infer_range(self, node: Node) -> Inferred:
        """An unknown dim that has no range counts as (0, -1)."""
        calls, node = self._begin(node)
        return calls.inferred(inference.infer_range(calls, node))

    def infer_format(self, node: Node) -> Inferred:
        calls, node = self._begin(node)
        return calls.inferred(inference.infer_format(calls, node))

    def parse_compile_info(
        self, node: Node, chip: Chip, compile_info: CompileInfo = None
    ) -> Inferred:
        """Runs TilingParse alone. `tile` runs it too."""
        calls, node = self._begin(node)
        calls.call("tiling_parse", node, (), **_tiling_request(chip, compile_info, 0))
        return calls.inferred(node)

    def tile(
        self,
        node: Node,
        chip: Chip,
        compile_info: CompileInfo = None,
        *,
        capacity_bytes: int | None = None,
        caller: Caller = "graph",
    ) -> Launch:
        """The node needs its outputs. The capacity defaults to `max_tiling_bytes`."""
        calls, node = self._begin(node)
        op = calls.op
        capacity = op.max_tiling_bytes if capacity_bytes is None else capacity_bytes
        request = _tiling_request(chip, compile_info, capacity)
        reply = calls.ask("tiling", node, _tiling_values(op), caller, **request)
        if (wanted := reply.data.get("wanted_bytes", 0)) > capacity:
            message = f"the tiling data needs {wanted} bytes, but its buffer holds {capacity}"
            calls.fail("tiling-overflow", message, "tiling")
        if reply.data.get("key") == _INVALID_KEY:
            reply.data["status"] = 1
        raw = calls.checked("tiling", reply)

        key, data = raw["key"], raw["data"]
        struct = read_struct(raw["saved_class"]) if raw["saved_class"] else op.tiling_struct(key)
        if caller == "static" and op.tiling_struct(key) is None:
            # The compiler goes on with what it had before tiling.
            return Launch(TilingData(data), key, 0, ())
        is_whole = struct is not None and struct.size_bytes <= len(data)
        arguments = dict(raw["templated_keys"]).get(key, {})
        return Launch(
            data=TilingData(data, struct.layout() if struct and is_whole else ()),
            key=key,
            block_dim=raw["block_dim"],
            workspace_bytes=tuple(raw["workspace_bytes"]),
            template_arguments=tuple(arguments.items()),
            needs_atomic=raw["needs_atomic"],
            schedule_mode=raw["schedule_mode"],
            warnings=calls.warnings,
            printed=calls.printed,
        )

    def simplified_key(
        self, node: Node, chip: Chip, compile_info: CompileInfo = None, *, prefix: str = ""
    ) -> str:
        """What GenSimplifiedKey leaves in a buffer that held `prefix`."""
        calls, node = self._begin(node)
        request = _tiling_request(chip, compile_info, 0)
        reply = calls.call(
            "simplified_key", node, _tiling_values(calls.op), prefix=prefix, **request
        )
        return text(reply["answer"])

    def check(self, part: str, node: Node) -> str:
        """The answer of an OpDef's check_supported, op_select_format or another such function."""
        calls, node = self._begin(node)
        return text(calls.call(part, node, None)["answer"])

    def execute(self, node: Node) -> Inferred:
        """Runs OpExecuteFunc. Every tensor needs a `value`; the outputs come back with new ones."""
        calls, node = self._begin(node)
        outputs = all_tensors(node.outputs)
        if any(tensor.value is None for tensor in outputs):
            calls.fail("refused", "an output has no value to write to", "execute")
        results = calls.call("execute", node, range(len(node.inputs)))["outputs"]
        written = (
            replace(tensor, value=raw["value"])
            for tensor, raw in zip(outputs, results, strict=True)
        )
        return calls.inferred(replace(node, outputs=refilled(node.outputs, written)))

    def _begin(self, node: Node, chip: Chip | None = None) -> tuple[Calls, Node]:
        op = self.operators.get(node.op_type)
        if op is None:
            message = f"{node.op_type} is not registered: {suggest(node.op_type, self.operators)}"
            raise HostError(
                (Finding("not-registered", "error", self._loaded.main_file, 1, message),)
            )
        calls = Calls(self._loaded, op, self._cpu_seconds, chip)
        return calls, calls.completed(node)


def _tiling_values(op: HostOperator) -> set[int]:
    return {*op.infer_values, *op.tiling_values}


def _tiling_request(chip: Chip, compile_info: CompileInfo, capacity_bytes: int) -> dict[str, Any]:
    return {
        "platform": platform_of(chip),
        "compile_info": msgspec.json.encode(dict(compile_info or {})),
        "capacity_bytes": capacity_bytes,
    }
