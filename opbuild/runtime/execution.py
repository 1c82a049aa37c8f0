"""Runs one operator on arrays, as CANN would: select, build, tile, convert and launch."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as replace_fields

from opbuild import sim
from opbuild.model.formats import LayoutError, UnknownLayout
from opbuild.model.prototype import Output, Tensor
from opbuild.registry import Instance, Launch, OperatorError, TensorDesc
from opbuild.runtime.errors import not_modelled
from opbuild.runtime.front_ends import build_and_tile
from opbuild.runtime.launching import WrittenTensor, launch_kernel
from opbuild.runtime.layouts import (
    from_storage,
    is_modelled,
    is_stored_as_is,
    packed_int4,
    padding_mask,
    to_storage,
    unpacked_int4,
)
from opbuild.runtime.placement import cast, place
from opbuild.runtime.ports import Arrays, descs_of
from opbuild.runtime.reported_shapes import shape_buffer, shape_in
from opbuild.runtime.source_tree import SourceTree
from opbuild.runtime.writers import Writers
from opbuild.sim.aicpu import AicpuResult
from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import numpy_dtype


@dataclass(frozen=True)
class Execution:
    # The outputs, then the inputs that the kernel changes in place, in their origin layout.
    outputs: Arrays
    launch: Launch
    result: sim.Result
    # Whether outputs whose shape the kernel decides have that shape, and not their largest.
    knows_shapes: bool
    # Each Cast and TransData that the chosen column needed.
    inserted: tuple[str, ...]
    # The float type whose tolerance applies, if a Cast lost precision.
    narrowed_to: str | None
    # For each array of `outputs`.
    writers: Mapping[str, list[Writers]]


class PreparedRun:
    """An operator whose kernel is chosen, built and tiled. It runs any number of times."""

    def __init__(self, op: Instance, soc: str, files: SourceTree, *, may_cast: bool = True) -> None:
        """`op` has its outputs inferred. Raises any of `EARLY_ENDS`."""
        self._prototype = op.declaration.prototype
        self._inputs, self._outputs = self._prototype.inputs, self._prototype.outputs
        for tensor in (*self._inputs, *self._outputs):
            _check_layouts(tensor, descs_of(op, tensor))
        self.placement = place(op, soc, files, may_cast=may_cast)
        placed = self.placement.op
        self._kernel, self.launch = build_and_tile(placed, soc, files)
        self._stored_inputs = {t.name: _stored_tensors(op, placed, t) for t in self._inputs}
        self._stored_outputs = {t.name: _stored_tensors(op, placed, t) for t in self._outputs}
        is_ascendc = self.launch.kernel.mode == "ascendc"
        self._reporting = [each for each in self._outputs if each.max_shape and is_ascendc]
        for output in self._reporting:
            if output.kind == "dynamic" or len(self._stored_outputs[output.name]) != 1:
                message = "a list or an absent output whose shape the kernel decides"
                raise not_modelled(output.location, f"{message} is not modelled")

    def run(
        self,
        inputs: Arrays,
        valid_sizes: Mapping[str, Sequence[int]] | None = None,
        memory: Arrays | None = None,
    ) -> Execution:
        """`inputs` may hold the content of an output, which makes it a prefilled one.

        One that is declared as prefilled is else zeros.

        `valid_sizes` says how many leading elements count in outputs whose shape the kernel
        decides. Without `memory`, `inputs` stays as it is. With it, the kernel may work in the
        caller's arrays: it changes those of `inputs` that it updates, and writes other outputs to
        those of `memory`. That holds where no conversion is needed, so use the returned arrays.
        """
        if not self._reporting:
            return self._launch(inputs, valid_sizes, memory)
        # Only the kernel knows which elements it must write, so a first launch asks it.
        buffer = shape_buffer(len(self._reporting))
        execution = self._launch(inputs, None, None, [buffer])
        if execution.result.errors:
            return execution
        shapes = {
            output.name: shape_in(words, output, self._stored_outputs[output.name][0].shape)
            for output, words in zip(self._reporting, buffer.storage, strict=True)
        }
        sizes = {name: [math.prod(shape)] for name, shape in shapes.items()}
        execution = self._launch(inputs, sizes, memory, [shape_buffer(len(shapes))])
        cut = {
            name: [execution.outputs[name][0].reshape(-1)[: math.prod(shape)].reshape(shape)]
            for name, shape in shapes.items()
        }
        return replace(execution, outputs=execution.outputs | cut, knows_shapes=True)

    def _launch(
        self,
        inputs: Arrays,
        valid_sizes: Mapping[str, Sequence[int]] | None,
        memory: Arrays | None,
        last_outputs: Sequence[WrittenTensor] = (),
    ) -> Execution:
        keeps_inputs = memory is None
        aliased = {output.alias for output in self._outputs}
        stored: Arrays = {}
        for tensor in self._inputs:
            copy = keeps_inputs and (tensor.in_place or tensor.name in aliased)
            pairs = zip(self._stored_inputs[tensor.name], inputs.get(tensor.name, []), strict=True)
            stored[tensor.name] = [each.store(array, copy=copy) for each, array in pairs]

        outputs = []
        for output in self._outputs:
            sizes = (valid_sizes or {}).get(output.name, ())
            for index, each in enumerate(self._stored_outputs[output.name]):
                storage = _storage_of(output, index, each, stored, inputs, memory)
                padding = self._padding(output, each, sizes[index:])
                is_prefilled = output.prefilled or _is_given(output, stored, inputs)
                outputs.append((each, WrittenTensor(storage, padding, is_prefilled)))
        in_place = [
            (each, WrittenTensor(storage, padding_mask(each.desc)))
            for tensor in self._inputs
            if tensor.in_place
            for each, storage in zip(
                self._stored_inputs[tensor.name], stored[tensor.name], strict=True
            )
        ]
        result = launch_kernel(
            self.placement.op.operator,
            self._kernel,
            self.launch,
            [array for arrays in stored.values() for array in arrays],
            [*(slot for _, slot in outputs), *last_outputs],
            [slot for _, slot in in_place],
        )
        written = [*enumerate(outputs), *enumerate(in_place, len(outputs) + len(last_outputs))]
        return self._execution(result, dict(written))

    def _padding(
        self, output: Output, tensor: "_StoredTensor", valid_sizes: Sequence[int]
    ) -> Array | None:
        if output.max_shape is None:
            return padding_mask(tensor.desc)
        # An AI CPU kernel says itself how much of the output counts.
        if not valid_sizes and self.launch.kernel.mode == "aicpu":
            return None
        padding = np.ones(tensor.shape, bool)
        padding.reshape(-1)[: next(iter(valid_sizes), 0)] = False
        return padding

    def _execution(
        self, result: sim.Result, written: dict[int, tuple["_StoredTensor", WrittenTensor]]
    ) -> Execution:
        outputs: Arrays = {tensor.name: [] for tensor in self._prototype.results}
        writers: dict[str, list[Writers]] = {name: [] for name in outputs}
        is_aicpu = isinstance(result, AicpuResult)
        storages = [slot.storage for _, slot in written.values()]
        shaped = result.shaped(storages) if isinstance(result, AicpuResult) else storages
        for number, (tensor, slot) in written.items():
            unpack = tensor.unpack
            array = shaped[number] if is_aicpu and tensor.desc.ranges else unpack(slot.storage)
            outputs[tensor.name].append(tensor.for_caller(array))
            writers[tensor.name].append(Writers(result.work, number, slot.storage.shape, (unpack,)))
        inserted, narrowed_to = self.placement.inserted, self.placement.narrowed_to
        return Execution(outputs, self.launch, result, is_aicpu, inserted, narrowed_to, writers)


class _StoredTensor:
    """One tensor as its kernel sees it."""

    def __init__(self, declared: Tensor, desc: TensorDesc, callers_dtype: str) -> None:
        if not is_modelled(desc.dtype):
            raise not_modelled(declared.location, f"tensors of {desc.dtype} are not modelled")
        self.name = declared.name
        self.desc = desc
        self.shape = desc.storage_shape or (1,)
        self.dtype = numpy_dtype(desc.dtype)
        self._callers_dtype = callers_dtype
        self.needs_conversion = callers_dtype != desc.dtype or not is_stored_as_is(desc)

    def store(self, array: Array, *, copy: bool) -> Array:
        """The array itself where the kernel can use that, unless `copy` asks for a new one."""
        if self.needs_conversion:
            return np.atleast_1d(to_storage(cast(array, self.desc.dtype), self.desc))
        return np.array(array, copy=copy or not array.flags.aligned or None, order="C", ndmin=1)

    def unpack(self, storage: Array) -> Array:
        return from_storage(storage, self.desc)

    def for_caller(self, array: Array) -> Array:
        return cast(array, self._callers_dtype) if self.needs_conversion else array


class _StoredInt4(_StoredTensor):
    """The caller has an int8 for each element, and the kernel a byte for two."""

    def __init__(self, declared: Tensor, desc: TensorDesc) -> None:
        if not is_stored_as_is(desc):
            raise not_modelled(declared.location, f"int4 in {desc.format} is not modelled")
        super().__init__(declared, replace_fields(desc, dtype="uint8"), "int8")
        self.shape = (-(-math.prod(desc.storage_shape) // 2),)

    def store(self, array: Array, *, copy: bool) -> Array:
        return packed_int4(array)

    def unpack(self, storage: Array) -> Array:
        return unpacked_int4(storage, self.desc.max_shape)

    def for_caller(self, array: Array) -> Array:
        return array


def _stored_tensors(op: Instance, placed: Instance, tensor: Tensor) -> list[_StoredTensor]:
    pairs = zip(descs_of(placed, tensor), descs_of(op, tensor), strict=True)
    return [
        _StoredInt4(tensor, desc)
        if desc.dtype == "int4"
        else _StoredTensor(tensor, desc, asked.dtype)
        for desc, asked in pairs
    ]


def _is_given(output: Output, stored: Arrays, given: Arrays) -> bool:
    """An output may have the name of an input."""
    return output.name in given and output.name not in stored


def _storage_of(
    output: Output,
    index: int,
    tensor: _StoredTensor,
    stored_inputs: Arrays,
    given: Arrays,
    memory: Arrays | None,
) -> Array:
    if aliased := stored_inputs.get(output.alias or "", [])[index:]:
        if aliased[0].size != math.prod(tensor.shape) or aliased[0].dtype != tensor.dtype:
            message = f"{output.name} cannot alias {output.alias}: their size or dtype differs"
            raise OperatorError("bad-shape", message, output.location)
        return aliased[0]
    if _is_given(output, stored_inputs, given):
        return tensor.store(given[output.name][index], copy=memory is None)
    if memory and output.name in memory and not tensor.needs_conversion:
        storage = memory[output.name][index].reshape(tensor.shape)
        if output.prefilled or output.max_shape:
            storage.fill(0)
        return storage
    return np.zeros(tensor.shape, tensor.dtype)


def _check_layouts(tensor: Tensor, descs: list[TensorDesc]) -> None:
    for desc in descs:
        try:
            _ = desc.storage_shape
        except UnknownLayout as error:
            raise not_modelled(tensor.location, str(error)) from error
        except LayoutError as error:
            raise OperatorError("bad-shape", f"{tensor.name}: {error}", tensor.location) from error
