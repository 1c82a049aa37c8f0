"""`tbe.common.context`: what a kernel knows about its build, and what it tells the host."""

from dataclasses import dataclass, field
from types import TracebackType
from typing import Any

from opbuild.sim.tbe.build_context import OpMode, current_build


@dataclass
class OpInfo:
    op_name: str
    op_type: str
    pattern: str | None = None
    inputs: list[Any] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)
    attrs: list[Any] = field(default_factory=list)
    private_attrs: dict[str, Any] = field(default_factory=dict)
    kernel_name: str | None = None
    extra_params: dict[str, Any] = field(default_factory=dict)
    precision_mode: str = ""


class OpContext:
    """Entering one switches the mode of the build. Compile info always goes to the build."""

    def __init__(self, op_mode: OpMode | None = None) -> None:
        self._op_mode: OpMode = op_mode or "pre-static"
        self._op_infos: list[OpInfo] = []
        self._graph_op_info: OpInfo | None = None
        self._additions: dict[str, Any] = {}
        self._results: dict[str, Any] = {}
        self._json_results: dict[str, Any] = {}
        self._workspaces: list[tuple[str, int, int]] = []
        self._build_type: str | None = None

    def __enter__(self) -> "OpContext":
        self._outer = get_context()
        self._activate()
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._outer._activate()

    def _activate(self) -> None:
        build = current_build.get()
        build.state["op_context"] = self
        build.op_mode = self._op_mode

    def get_op_mode(self) -> OpMode:
        return self._op_mode

    def set_op_mode(self, op_mode: OpMode) -> None:
        self._op_mode = op_mode
        if get_context() is self:
            self._activate()

    def add_compile_info(self, k: str, v: Any) -> None:
        current_build.get().compile_info[k] = v

    def get_compile_info(self, k: str | None = None) -> Any:
        return _one_or_all(current_build.get().compile_info, k)

    def set_compile_info(self, compile_info: dict[str, Any]) -> None:
        current_build.get().compile_info = compile_info

    def add_op_info(self, op_info: OpInfo) -> None:
        self._op_infos.append(op_info)

    def get_op_info(self, name: str | None = None) -> Any:
        if name is None:
            return self._op_infos
        return next((info for info in self._op_infos if info.op_name == name), None)

    def set_graph_op_info(self, graph_op_info: OpInfo) -> None:
        self._graph_op_info = graph_op_info

    def get_graph_op_info(self) -> OpInfo | None:
        return self._graph_op_info

    def add_addition(self, key: str, value: Any) -> None:
        self._additions[key] = value

    def get_addition(self, key: str) -> Any:
        return self._additions.get(key)

    def add_build_res(self, k: str, v: Any) -> None:
        self._results[k] = v

    def get_build_res(self, k: str | None = None) -> Any:
        return _one_or_all(self._results, k)

    def add_build_json_result(self, k: str, v: Any) -> None:
        self._json_results[k] = v

    def get_build_json_result(self, k: str | None = None) -> Any:
        return _one_or_all(self._json_results, k)

    def add_workspace(self, name: str, size: int = -1, addr_type: int = 0) -> None:
        self._workspaces.append((name, size, addr_type))

    def get_workspaces(self) -> list[tuple[str, int, int]]:
        return self._workspaces

    def set_build_type(self, build_type: str) -> None:
        self._build_type = build_type

    def get_build_type(self) -> str | None:
        return self._build_type


def _one_or_all(values: dict[str, Any], key: str | None) -> Any:
    return values if key is None else values.get(key)


def get_context() -> OpContext:
    build = current_build.get()
    if "op_context" not in build.state:
        build.state["op_context"] = OpContext(build.op_mode)
    context: OpContext = build.state["op_context"]
    if build.entry and not context.get_op_info():
        context.add_op_info(OpInfo(build.entry, build.entry.title().replace("_", "")))
    return context
