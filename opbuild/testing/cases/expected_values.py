"""Holds the tensors that a kernel wrote against golden's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from opbuild.model.cases import Case
from opbuild.model.diagnostic import Finding
from opbuild.model.dtypes import DTYPES
from opbuild.model.prototype import Tensor
from opbuild.model.tolerance import ShareTolerance, Tolerance, is_inexact, tolerance_for
from opbuild.registry import Instance
from opbuild.registry.descriptions import admits
from opbuild.runtime.execution import Execution
from opbuild.runtime.failure import error_at
from opbuild.runtime.ports import Arrays, compared_tensors
from opbuild.sim.kernel import Array
from opbuild.testing import evidence
from opbuild.testing.comparison import compare
from opbuild.testing.comparison.acceptance import well_within_standard
from opbuild.testing.comparison.floats import TOLERANCES
from opbuild.testing.comparison.formulas import by_nearest_formula
from opbuild.testing.comparison.rounding import Rerun, Rounding, RoundingOf
from opbuild.testing.comparison.traced import Prepare
from opbuild.testing.comparison.values import as_floats, rounded
from opbuild.testing.mismatch import BY_STANDARD, ill_conditioned, mismatches

# Fewer expected values than this may all be small by chance.
_ENOUGH_VALUES = 8
_ENOUGH_DRAWN_VALUES = 64
_SHARE_OF_TIES = 1e-3


@dataclass(frozen=True)
class ExpectedValues:
    case: Case
    # The case's own, then the file's.
    tolerances: Sequence[Tolerance]
    inputs: Arrays
    golden: Arrays
    rerun: Rerun

    def check(self, op: Instance, execution: Execution) -> Iterator[Finding]:
        rounding = Rounding(self.rerun, self._unit(), self._inner_dtype(op))
        for output, descs in compared_tensors(op):
            golden = self.golden.get(output.name)
            if golden is None:
                continue
            if len(golden) != len(descs):
                counts = f"{len(descs)} tensors, but golden gives {len(golden)}"
                yield error_at("mismatch", output.location, f"{output.name} has {counts}")
                continue
            arrays = zip(descs, execution.outputs[output.name], golden, strict=True)
            for index, (desc, actual, expected) in enumerate(arrays):
                name = _name_of(output, index)
                evidence.note_tensor("golden", name, expected)
                but = f"but golden gives {list(expected.shape)}"
                if execution.knows_shapes and desc.ranges and actual.shape != expected.shape:
                    message = f"the kernel gives {name} the shape {list(actual.shape)}, {but}"
                    yield error_at("mismatch", self.case.location, message)
                elif not admits(desc, expected.shape):
                    message = f"{name} is inferred as {list(desc.shape)}, {but}"
                    yield error_at("mismatch", output.location, message)
                else:
                    reference = RoundingOf(rounding, output.name, index)
                    yield from self._compare(output, desc.dtype, execution, reference)

    def _compare(
        self, output: Tensor, dtype: str, execution: Execution, reference: RoundingOf
    ) -> Iterator[Finding]:
        at, index = self.case.location, reference.index
        name, expected = _name_of(output, index), self.golden[output.name][index]
        actual = execution.outputs[output.name][index]
        actual = actual.reshape(-1)[: expected.size].reshape(expected.shape)
        if np.iscomplexobj(expected) and DTYPES[dtype].kind != "complex":
            if _has_imaginary_part(expected):
                message = f"golden gives {name} an imaginary part, but {name} is {dtype}"
                yield error_at("golden", output.location, message)
                return
            expected = expected.real
        stated = tolerance_for(self.tolerances, output.name, dtype)
        if stated and self._accepts_anything(stated, expected, actual):
            message = (
                f"this tolerance would accept zeros for all of {name},"
                f" whose largest expected value is {np.abs(expected).max():g}"
            )
            yield error_at("bad-tolerance", stated.location, message)
            return

        shipped = self.case.share_tolerances.get(output.name)
        if shipped and _is_within(shipped, actual, expected):
            return
        if self.case.is_shipped and not stated and _is_accepted(actual, expected, dtype):
            return
        fair = self._fair_to_formula(actual, expected, reference)
        result = compare(actual, fair, dtype, stated, reference, execution.narrowed_to)
        writers, remark = execution.writers[output.name][index], BY_STANDARD * result.by_standard
        nearest = rounded(expected, dtype)
        yield from mismatches(name, actual, nearest, result.wrong, at, writers, remark)
        if result.cancelled:
            yield ill_conditioned(name, result.cancelled, actual.size, dtype, at)

    def _fair_to_formula(self, actual: Array, expected: Array, of: RoundingOf) -> Array:
        """Golden's formula is one of many. An author who writes NaN into a case means that one."""

        def recompute(prepare: Prepare) -> Array | None:
            arrays = self.rerun(prepare).get(of.name, [])
            return arrays[of.index].real if of.index < len(arrays) else None

        is_real = expected.dtype.kind == "f" and DTYPES[actual.dtype.name].kind == "float"
        if self.case.seed is None or not is_real or np.isfinite(expected).all():
            return expected
        if self._has_infinities_alone():
            expected = np.where(np.isnan(expected), as_floats(actual), expected)
        return by_nearest_formula(actual, expected, recompute)

    def _unit(self) -> float:
        """An author who tests tiny inputs asks for precision at that size."""
        if self.case.seed is not None:
            return 1
        sizes = [0.0]
        for name, sources in self.case.inputs.items():
            for data, array in zip(sources, self.inputs.get(name, []), strict=False):
                is_drawn = data.value is None and data.file is None
                values = np.array(data.range or [1]) if is_drawn else as_floats(array)
                sizes.append(np.nanmax(np.abs(values), initial=0))
        return min(1.0, float(max(sizes)))

    def _inner_dtype(self, op: Instance) -> str | None:
        """An operator that gets only integers has no reason to round them."""
        dtypes = {array.dtype.name for arrays in self.inputs.values() for array in arrays}
        if dtypes & {"float64", "complex128"}:
            return "float64"
        has_float_attr = any(isinstance(value, float) for value in op.attrs.values())
        return "float32" if has_float_attr or any(map(is_inexact, dtypes)) else None

    def _has_infinities_alone(self) -> bool:
        """Then any NaN of golden's comes from its own arithmetic."""
        mixed = self.case.mixed_in
        return bool(mixed & {"inf", "-inf"}) and "nan" not in mixed

    def _accepts_anything(self, stated: Tolerance, expected: Array, actual: Array) -> bool:
        sizes = np.abs(as_floats(expected))
        if not (stated.atol and sizes.any() and np.isfinite(sizes).all()):
            return False
        accepts_zeros = bool(sizes.max() * (1 - (stated.rtol or 0)) <= stated.atol)
        count = np.count_nonzero(sizes)
        if self.case.seed is None and count >= _ENOUGH_VALUES:
            return accepts_zeros
        # Nobody chose these values. So the tolerance is to blame only if it is far too large, or
        # if it lets through a result that is hardly better than zeros.
        if stated.atol > max(1, 10 * float(sizes.max())):
            return True
        if not (accepts_zeros and count >= _ENOUGH_DRAWN_VALUES and self._has_ordinary_values()):
            return False
        errors = np.abs(as_floats(actual) - as_floats(expected))
        return bool(errors.sum() >= sizes.sum() / 2)

    def _has_ordinary_values(self) -> bool:
        """Tiny or distant inputs can give results that a fair atol is meant to cover."""
        ranges = [data.range for items in self.case.inputs.values() for data in items if data.range]
        is_ordinary = all(low <= 1 and high >= -1 and high - low >= 0.5 for low, high in ranges)
        return is_ordinary and not self.case.mixed_in


def _is_within(tolerance: ShareTolerance, actual: Array, expected: Array) -> bool:
    nearest = as_floats(rounded(expected, actual.dtype.name))
    close = np.isclose(as_floats(actual), nearest, tolerance.rtol, tolerance.atol, equal_nan=True)
    small = np.isclose(0, nearest, tolerance.rtol, tolerance.atol)
    accepts_zeros = np.count_nonzero(~small) <= tolerance.share * close.size
    return not accepts_zeros and bool(np.count_nonzero(~close) <= tolerance.share * close.size)


def _is_accepted(actual: Array, expected: Array, dtype: str) -> bool:
    """A shipped case is written for the vendor's standard, and for a golden that rounds too."""
    if dtype not in ("int8", "float16", "bfloat16", "float32"):
        return False
    nearest = as_floats(rounded(expected, dtype))
    with np.errstate(invalid="ignore"):
        errors = np.abs(as_floats(actual) - nearest)
    if dtype == "int8":
        # A quantisation rounds a few values either way.
        return bool(errors.max(initial=0) <= 1 and errors.sum() <= _SHARE_OF_TIES * errors.size)
    sizes = np.abs(nearest)
    accepts_zeros = well_within_standard(sizes, sizes, dtype).all()
    return not accepts_zeros and bool(well_within_standard(errors, sizes, dtype).all())


def _has_imaginary_part(values: Array) -> bool:
    """More of one than golden's own rounding leaves, as after an inverse FFT."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    return bool((np.abs(values.imag) > TOLERANCES["complex64"] * largest).any())


def _name_of(tensor: Tensor, index: int) -> str:
    return f"{tensor.name}{index}" if tensor.kind == "dynamic" else tensor.name
