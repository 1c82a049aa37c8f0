"""Runs the kernel of a precision case on its data, and compares the outputs."""

import inspect
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import partial
from typing import Any, NamedTuple

from opbuild.model.diagnostic import Finding
from opbuild.registry import Launch
from opbuild.reports.results import CaseResult
from opbuild.runtime.launching import WrittenTensor, launch_kernel
from opbuild.runtime.writers import Writers
from opbuild.sim import Kernel, Result
from opbuild.sim.kernel import Array
from opbuild.testing import evidence
from opbuild.testing.cases.data import random_source
from opbuild.testing.comparison.traced import Prepare
from opbuild.testing.comparison.values import widened
from opbuild.testing.estimates import compared_with_causes
from opbuild.testing.failure import CaseFailure, unsupported_at
from opbuild.testing.launches import report_launch
from opbuild.testing.oput.declared import declared_aliases, declared_launch, declared_writes
from opbuild.testing.oput.frame import RecordedCase
from opbuild.testing.oput.planned import OputCase
from opbuild.testing.oput.tensors import OputTensor, tensors_in
from opbuild.testing.vendor.precision import RelativeStandard, check_output
from opbuild.testing.vendor.scripts import blaming_script, expected_arrays, seed_generators

# The place of each output that is updated in place, with that of its input.
Aliases = dict[int, int]

_OUTPUT_MARK = re.compile(r"^(out|output|input)_|_(out|output|input|in)$")


class PrecisionRun:
    def __init__(
        self,
        job: OputCase,
        case: RecordedCase,
        entry: Callable[..., Any],
        kernel: Kernel,
        keywords: dict[str, Any],
    ) -> None:
        self._job = job
        self._context = job.source.context
        self._fields = case.fields
        self._kernel = kernel
        self._keywords = keywords
        self._origin = _origin_of(entry, case)
        self._at = job.case.location
        # Files use one dict for several tensors, and each needs data of its own.
        self._params = [_unshared(param) for param in case.fields["params"]]
        tensors = list(
            tensors_in(self._params, list(inspect.signature(entry).parameters), self._at)
        )
        self._inputs = [tensor for tensor in tensors if tensor.is_input]
        self._outputs = [tensor for tensor in tensors if not tensor.is_input]
        if not self._outputs:
            raise CaseFailure("bad-case", self._at, 'no param has "param_type": "output"')
        folders = [(self._context.root / job.source.file).parent, self._context.root]
        self._data = [
            tensor.contents(random_source(self._context.seed, job.name, str(index)), folders)
            for index, tensor in enumerate(self._inputs)
        ]
        self._padding = [tensor.padding() for tensor in self._outputs]
        self._in_place, self._prefilled = declared_writes(
            self._context, self._inputs, self._outputs
        )

    def verdict(self) -> CaseResult:
        soc, compile_info = self._job.source.soc, self._kernel.compile_info
        data = list(zip(self._inputs, self._data, strict=True))
        launch = declared_launch(
            self._context, soc, self._params, data, self._outputs, compile_info
        )
        for tensor, values in data:
            evidence.note_tensor("input", tensor.argument, values)
        aliases = declared_aliases(self._context, self._inputs, self._outputs)
        run = partial(self._launch, launch, aliases or {})
        result, outputs = launched = run()
        if aliases is None and any(f.code == "input-modified" for f in result.errors):
            run = partial(self._launch, launch, self._namesakes())
            result, outputs = launched = run()
        if launch is None and any(f.code == "tiling-layout" for f in result.errors):
            message = "the kernel takes tiling data, which only the tiling of an op.yaml can give"
            raise unsupported_at(self._at, message)

        report_launch(*self._origin, result)
        for tensor, values in zip(self._outputs, outputs, strict=True):
            evidence.note_tensor("output", tensor.argument, values)
        findings = list(result.findings)
        if result.halted:
            return self._job.verdict(findings, completed=False)
        function = self._fields.get("calc_expect_func")
        if function is None:
            self._refuse_misspelt_key()
            reason = "the case has no calc_expect_func"
            return self._job.verdict(findings, completed=True, unchecked=reason)
        try:
            findings += compared_with_causes(run, launched, partial(self._compare, function))
        except CaseFailure as failure:
            findings.append(failure.finding)
        for place in self._in_place:
            message = f"calc_expect_func gives no result for {self._inputs[place].argument}"
            findings.append(
                Finding("not-compared", "warning", self._at.file, self._at.line, message)
            )
        return self._job.verdict(findings, completed=True)

    def _refuse_misspelt_key(self) -> None:
        others = [str(key) for key in self._fields if key != "calc_expect_func"]
        if similar := get_close_matches("calc_expect_func", others, cutoff=0.8):
            message = f"'{similar[0]}' is not read, so nothing is compared; write calc_expect_func"
            raise CaseFailure("bad-case", self._at, message)

    def _launch(self, launch: Launch | None, aliases: Aliases) -> "_Launched":
        inputs = list(map(OputTensor.for_launch, self._inputs, self._data))
        outputs = [tensor.blank() for tensor in self._outputs]
        for output, source in aliases.items():
            if not _is_alike(outputs[output], inputs[source]):
                names = f"{self._outputs[output].argument} aliases {self._inputs[source].argument}"
                raise CaseFailure("bad-case", self._at, f"{names}, but their size or dtype differs")
            outputs[output] = inputs[source]
        slots = [
            WrittenTensor(array, padding, is_prefilled=place in self._prefilled)
            for place, (array, padding) in enumerate(zip(outputs, self._padding, strict=True))
        ]
        in_place = [WrittenTensor(inputs[place]) for place in self._in_place]
        result = launch_kernel(
            self._context.operator, self._kernel, launch, inputs, slots, in_place
        )
        return _Launched(result, outputs)

    def _namesakes(self) -> Aliases:
        """CANN gives an output the memory of the input that has its name.

        Python cannot have two arguments of one name, so kernels write `var` and `var_out`.
        """
        by_name = {_bare_name(tensor): index for index, tensor in enumerate(self._inputs)}
        aliases = {}
        for index, tensor in enumerate(self._outputs):
            source = by_name.get(_bare_name(tensor))
            if source is not None and _is_alike(tensor.blank(), self._data[source]):
                aliases[index] = source
        return aliases

    def _compare(self, function: Callable[..., Any], launched: "_Launched") -> Iterator[Finding]:
        result, outputs = launched
        stated = self._fields.get("precision_standard")
        standard = RelativeStandard(stated.rtol, stated.atol, stated.max_atol) if stated else None
        expected = self._expected(function)
        compared = zip(self._outputs, outputs, expected, self._padding, strict=True)
        for number, (tensor, actual, wanted, padding) in enumerate(compared):
            writers = Writers(result.work, number, actual.shape)
            name, dtype = tensor.argument, tensor.dtype
            recompute = partial(self._recomputed, function, number)
            yield from check_output(
                name, actual, wanted, dtype, standard, self._at, padding, writers, None, recompute
            )

    def _recomputed(self, function: Callable[..., Any], number: int, prepare: Prepare) -> Array:
        return self._expected(function, prepare)[number]

    def _expected(
        self, function: Callable[..., Any], prepare: Prepare | None = None
    ) -> list[Array]:
        """Each call starts alike, whatever the function does to its arguments."""
        for tensor, values in zip(self._inputs, self._data, strict=True):
            given = prepare(widened(values, tensor.dtype)) if prepare else values.copy()
            tensor.fields["value"] = given
        # Never the kernel's results, which would be compared with themselves.
        for tensor in self._outputs:
            tensor.fields["value"] = tensor.blank()
        seed_generators(self._context.seed, self._job.name)
        with blaming_script("golden", "calc_expect_func", self._at):
            returned = function(*map(_unshared, self._params), **self._keywords_for(function))
        return expected_arrays(returned, len(self._outputs), self._at)

    def _keywords_for(self, function: Callable[..., Any]) -> dict[str, Any]:
        """`addition_params`. The vendor's runner adds `kernel_name` to them, if there are any."""
        keywords = dict(self._fields.get("addition_params") or {})
        keywords.pop("kernel_name", None)
        if keywords and "kernel_name" in inspect.signature(function).parameters:
            return self._keywords
        return keywords


class _Launched(NamedTuple):
    result: Result
    outputs: list[Array]


def _origin_of(entry: Callable[..., Any], case: RecordedCase) -> tuple[str, str]:
    """The kernel's file and function."""
    code = getattr(inspect.unwrap(entry), "__code__", None)
    return code.co_filename if code else case.suite.op_module_name, case.suite.op_func_name


def _unshared(param: Any) -> Any:
    if isinstance(param, dict):
        return dict(param)
    return type(param)(map(_unshared, param)) if type(param) in (list, tuple) else param


def _is_alike(one: Array, other: Array) -> bool:
    return one.size == other.size and one.dtype == other.dtype


def _bare_name(tensor: OputTensor) -> str:
    return _OUTPUT_MARK.sub("", str(tensor.fields.get("name") or tensor.argument))
