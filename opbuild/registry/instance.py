"""One operator in a graph: ge::Operator."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from opbuild.model.diagnostic import suggest
from opbuild.model.operator import Kernel
from opbuild.model.prototype import Attr, Input, Output
from opbuild.model.soc import ChipTable
from opbuild.model.tiling import DEFAULT_MAX_TILING_BYTES
from opbuild.registry import inference, tiling, verification
from opbuild.registry.attributes import stored_value
from opbuild.registry.declaration import Declaration
from opbuild.registry.descriptions import (
    Launch,
    Port,
    StatedOutput,
    TensorDesc,
    dtype_name,
    format_name,
    tensors_of,
)
from opbuild.registry.errors import OperatorError
from opbuild.registry.state import InstanceState

_Declared = TypeVar("_Declared", Input, Output, Attr)


Step = Callable[["Instance"], object]
TilingFunction = Callable[["Instance", str, tiling.CompileInfo], Launch]


@dataclass
class Functions:
    # Adjusts each new instance.
    create: Step | None = None
    # Runs after the declared checks. It refuses by raising `OperatorError` or returning False.
    verify: Step | None = None
    # Fills `op.outputs`.
    infer_shape: Step = inference.infer
    # Runs after `infer_shape`, to change the outputs' formats.
    infer_format: Step | None = None
    tile: TilingFunction = tiling.tile


class Instance(InstanceState):
    """Setters return the instance, so that they can be chained. Failures are `OperatorError`."""

    def __init__(
        self, name: str, declaration: Declaration, functions: Functions, chips: ChipTable
    ) -> None:
        super().__init__(name, declaration, chips)
        self._functions = functions

    def __repr__(self) -> str:
        return f"<{self.type} {self.name!r}>"

    def set_input(self, name: str, desc: TensorDesc | Sequence[TensorDesc] | None) -> Self:
        """A dynamic input takes a list. None makes an input absent."""
        declared = self._find("input", name, self.declaration.prototype.inputs)
        if declared.kind == "dynamic":
            wanted = "a list of tensors, each a TensorDesc(shape, dtype)"
            fits = isinstance(desc, Sequence) and all(isinstance(d, TensorDesc) for d in desc)
        else:
            wanted, fits = "one tensor, a TensorDesc(shape, dtype)", isinstance(desc, TensorDesc)
        if desc is not None and not fits:
            raise OperatorError("bad-input", f"input {name} takes {wanted}", declared.location)
        self.inputs[name] = desc if desc is None or isinstance(desc, TensorDesc) else list(desc)
        self.outputs = {}
        return self

    def set_attr(self, name: str, value: Any) -> Self:
        attr = self._find("attribute", name, self.declaration.prototype.attrs)
        try:
            self.attrs[name] = stored_value(attr.type, value)
        except (TypeError, ValueError, OverflowError):
            message = f"attribute {name} must be {attr.type}, but is {value!r}"
            raise OperatorError("bad-attr", message, attr.location) from None
        self.outputs = {}
        return self

    def set_output(
        self,
        name: str,
        *,
        format: str | None = None,
        dtype: str | None = None,
        shape: Sequence[int] | None = None,
        count: int | None = None,
    ) -> Self:
        """States an output's storage format, and whatever else the rules leave open."""
        self._find("output", name, self.declaration.prototype.outputs)
        earlier = self.stated_outputs.get(name, StatedOutput())
        self.stated_outputs[name] = StatedOutput(
            earlier.shape if shape is None else tuple(shape),
            earlier.dtype if dtype is None else dtype_name(dtype),
            earlier.format if format is None else format_name(format),
            earlier.count if count is None else count,
        )
        self.outputs = {}
        return self

    def connect(self, name: str, producer: "Instance", output: str, index: int = 0) -> Self:
        """Feeds an input from a producer's output, with its handles and its first mark.

        On a dynamic input, each call adds a tensor. `index` picks one of a dynamic output.
        """
        declared = self._find("input", name, self.declaration.prototype.inputs)
        source = producer._find("output", output, producer.declaration.prototype.outputs)
        produced = tensors_of((producer.outputs or producer.infer()).get(output))
        if not 0 <= index < len(produced):
            message = f"output {output} of {producer.name} has no tensor {index}"
            raise OperatorError("bad-input", message, source.location)
        earlier = tensors_of(self.inputs.get(name)) if declared.kind == "dynamic" else []
        desc = produced[index]
        self.set_input(name, [*earlier, desc] if declared.kind == "dynamic" else desc)
        handles = producer.context.output_handles.get(verification.port_name(source, index), [])
        self.context.input_handles[verification.port_name(declared, len(earlier))] = list(handles)
        self.context.marks = self.context.marks or producer.context.marks[:1]
        return self

    def verify(self) -> None:
        """Checks inputs, attributes, dtypes, shape patterns and conditions."""
        verification.verify(self)
        if self._functions.verify and self._functions.verify(self) is False:
            message = f"the verify function of {self.type} refuses these inputs"
            raise OperatorError("check-failed", message, self.operator.location)

    def infer(self) -> dict[str, Port]:
        """Verifies, then infers each output's shape, range, dtype and format."""
        self.outputs = {}
        try:
            self._run_inference()
        except OperatorError:
            self.outputs = {}
            raise
        return self.outputs

    def _run_inference(self) -> None:
        # The declared inference verifies as it gathers its facts.
        if self._functions.verify or self._functions.infer_shape is not inference.infer:
            self.verify()
        self._functions.infer_shape(self)
        for output in self.declaration.prototype.outputs:
            if output.kind != "optional" and self.outputs.get(output.name) is None:
                message = f"the registered inference did not set output {output.name}"
                raise OperatorError("no-rule", message, output.location)
        if self._functions.infer_format:
            self._functions.infer_format(self)

    def select_kernel(self, soc: str, compile_info: tiling.CompileInfo | None = None) -> Kernel:
        """The first kernel whose `when` holds. `soc` is a short or full chip name, or `aicpu`."""
        return tiling.select(self, soc, compile_info or {})[0].kernel

    def tile(self, soc: str, compile_info: tiling.CompileInfo | None = None) -> Launch:
        """Verifies, selects the kernel and computes its tiling."""
        if self._functions.verify or self._functions.tile is not tiling.tile:
            self.verify()
        launch = self._functions.tile(self, soc, compile_info or {})
        if "tiling" in self.operator.host.provides:
            # The author's C++ sizes its own buffer.
            return launch
        declared = launch.kernel.tiling
        max_bytes = declared.max_bytes if declared else DEFAULT_MAX_TILING_BYTES
        if (size := len(launch.data.data)) > max_bytes:
            message = f"the tiling data takes {size} bytes, but max_bytes is {max_bytes}"
            raise OperatorError("tiling-too-large", message, (declared or launch.kernel).location)
        return launch

    def simplified_key(self, soc: str) -> str | None:
        """GenSimplifiedKey; None if the operator declares none."""
        return tiling.simplified_key(self, soc)

    def _find(self, what: str, name: str, declared: Iterable[_Declared]) -> _Declared:
        by_name = {each.name: each for each in declared}
        if name not in by_name:
            message = f"{self.type} has no {what} '{name}'; {suggest(name, by_name)}"
            raise OperatorError("unknown-name", message, self.operator.location)
        return by_name[name]
