"""One operator of a loaded library: makes calls, and turns their failures into HostErrors."""

from collections.abc import Collection
from typing import Any, NoReturn

from opbuild.model.diagnostic import Finding
from opbuild.model.soc import Chip
from opbuild.native.host.callers import Caller, as_called_by
from opbuild.native.host.platform import platform_of
from opbuild.native.host.records import HostError, Inferred, Node
from opbuild.native.host.registered import HostOperator
from opbuild.native.host.requests import NodeError, completed, node_request
from opbuild.native.host.stand_in import Loaded, Reply, refusal, text

_FUNCTION_NAMES = {
    "verify": "the verifier",
    "infer_graph": "the infer function",
    "infer_format": "InferFormat",
    "infer_shape": "InferShape",
    "infer_range": "InferShapeRange",
    "infer_dtype": "InferDataType",
    "tiling": "tiling",
    "tiling_parse": "TilingParse",
    "simplified_key": "GenSimplifiedKey",
    "execute": "OpExecuteFunc",
}


class Calls:
    """The calls that answer one question. It gathers what they log and print."""

    def __init__(
        self, loaded: Loaded, op: HostOperator, cpu_seconds: float, chip: Chip | None = None
    ) -> None:
        self._chip = chip
        self.op = op
        self.warnings: tuple[Finding, ...] = ()
        self.printed = ""
        self._loaded = loaded
        self._cpu_seconds = cpu_seconds

    def completed(self, node: Node) -> Node:
        try:
            return completed(self.op, node)
        except NodeError as error:
            self.fail("refused", str(error))

    def call(
        self, step: str, node: Node, values: Collection[int] | None, **extra: Any
    ) -> dict[str, Any]:
        return self.checked(step, self.ask(step, node, values, **extra))

    def ask(
        self,
        step: str,
        node: Node,
        values: Collection[int] | None,
        caller: Caller = "graph",
        **extra: Any,
    ) -> Reply:
        """Like `call`, but leaves the function's own status to the caller."""
        if step not in self.op.parts:
            self.fail("not-registered", f"{_FUNCTION_NAMES.get(step, step)} is not registered")
        try:
            request = as_called_by(caller, self.op, node_request(self.op, node, values))
        except NodeError as error:
            self.fail("refused", str(error))
        if self._chip is not None:
            request["platform"] = platform_of(self._chip)
        reply = self._loaded.ask(request | extra | {"step": step}, self._cpu_seconds)
        self.printed += reply.printed
        # These come first, as they may be the cause of a crash or refusal.
        if errors := tuple(entry for entry in reply.log if entry.severity == "error"):
            raise HostError(errors, self.printed)
        if reply.fault:
            raise HostError((reply.fault.finding(self.op.parts[step].file),), self.printed)
        return reply

    def checked(self, step: str, reply: Reply) -> dict[str, Any]:
        if reply.data["status"] != 0:
            step = text(reply.data.get("failed_step", b"")) or step
            place = self.op.parts[step]
            summary = f"{_FUNCTION_NAMES.get(step, step)} of {self.op.type} failed"
            raise HostError((refusal(reply, summary, place.file, place.line),), self.printed)
        self.warnings += reply.log
        return reply.data

    def fail(self, code: str, message: str, part: str = "") -> NoReturn:
        place = self.op.parts.get(part) or next(iter(self.op.parts.values()))
        finding = Finding(code, "error", place.file, place.line, f"{self.op.type}: {message}")
        raise HostError((finding,), self.printed)

    def inferred(self, node: Node) -> Inferred:
        return Inferred(node, tuple(dict.fromkeys(self.warnings)), self.printed)
