"""The classes of `op_test_frame`. They only record cases; opbuild runs each one later."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal

from opbuild.sim.source import SourceLine, caller

SUCCESS = "success"
FAILED = "failed"

Names = str | Sequence[str] | None
Kind = Literal["compile", "precision", "custom"]

# Every OpUT made while a test file loads.
made_suites: ContextVar[list["OpUT"]] = ContextVar("made_suites")
# A file that loads again for one test function records only the cases of this name.
wanted_name: ContextVar[str | None] = ContextVar("wanted_name", default=None)

_CORES = ("AiCore", "VectorCore")


class PrecisionStandard:
    """Despite the names, `rtol` is the share that may miss, and the other two are relative."""

    def __init__(
        self,
        rtol: float,
        atol: float,
        max_atol: float | None = None,
        precision_type: str = "percent",
    ) -> None:
        self.rtol = float(rtol)
        self.atol = float(atol)
        self.max_atol = None if max_atol is None else float(max_atol)
        self.precision_type = precision_type


def get_default_standard(dtype: Any) -> PrecisionStandard:
    if dtype in ("int8", "uint8"):
        return PrecisionStandard(0.001, 1, 1, "absolute")
    if dtype == "float32":
        return PrecisionStandard(0.0001, 0.0001, 0.01)
    return PrecisionStandard(0.001, 0.001, 0.1)


@dataclass(frozen=True)
class RecordedCase:
    suite: "OpUT"
    kind: Kind
    name: str
    socs: tuple[str, ...]
    cores: tuple[str, ...]
    source: SourceLine
    # The case's dict; for a custom one, its function under `test_func`.
    fields: Mapping[str, Any]


class OpUT:
    def __init__(
        self, op_type: str, op_module_name: str | None = None, op_func_name: str | None = None
    ) -> None:
        default_name = re.sub("(?<!^)(?=[A-Z])", "_", str(op_type)).lower()
        self.op_type = op_type
        self.op_module_name = op_module_name or f"impl.{default_name}"
        self.op_func_name = op_func_name or default_name
        self.case_file = caller().file
        self.cases: list[RecordedCase] = []
        self._unnamed = 0
        made_suites.get([]).append(self)

    def add_case(
        self, support_soc: Names = None, case: Any = None, support_core: Names = None
    ) -> None:
        self._add("compile", support_soc, case, support_core)

    def add_precision_case(
        self, support_soc: Names = None, case: Any = None, support_core: Names = None
    ) -> None:
        self._add("precision", support_soc, case, support_core)

    def add_cust_test_func(
        self,
        support_soc: Names = None,
        test_func: Callable[[str], Any] | None = None,
        support_core: Names = None,
    ) -> None:
        if not callable(test_func):
            raise RuntimeError(f"test_func must be a function, not {test_func!r}")
        self._add("custom", support_soc, test_func, support_core)

    def run(self, *arguments: Any, **options: Any) -> None:
        """The project says on which chips the cases run, and the command line says which."""

    run_case = run

    def set_op_info_cfg(self, op_info_cfg: Any) -> None:
        """The information library comes from the project."""

    def _add(self, kind: Kind, socs: Names, case: Any, cores: Names) -> None:
        if callable(case):
            kind, name = "custom", getattr(case, "__name__", None)
            fields = {"test_func": case}
        elif not case:
            return
        else:
            name, fields = case.get("case_name"), dict(case)
            _check_fields(fields)
        if not name:
            self._unnamed += 1
            name = f"test_{self.op_type}_auto_case_name_{self._unnamed}"
        if wanted_name.get() not in (None, str(name)):
            return
        named_cores = _CORES if cores == "all" else _split(cores)
        if not set(named_cores) <= set(_CORES):
            raise RuntimeError(f"support_core takes all, AiCore and VectorCore, not {cores!r}")
        named_socs = _split(socs) or ("all",)
        self.cases.append(
            RecordedCase(self, kind, str(name), named_socs, named_cores, caller(), fields)
        )

    def _add_built(self, soc: Names, params: list[Any], expect: Any, name: str | None) -> None:
        self.add_case(soc, {"params": params, "expect": expect, "case_name": name})


class ElementwiseOpUT(OpUT):
    def add_elewise_case(
        self,
        soc: Names,
        param_info: Sequence[Any],
        expect: Any = SUCCESS,
        case_name: str | None = None,
    ) -> None:
        tensor = build_op_param(param_info)
        self._add_built(soc, [tensor, dict(tensor)], expect, case_name)

    def add_elewise_case_simple(
        self,
        soc: Names,
        dtypes: Names,
        shape: Sequence[int],
        expect: Any = SUCCESS,
        case_name: str | None = None,
    ) -> None:
        for dtype in _listed(dtypes):
            self.add_elewise_case(soc, (dtype, shape, "ND"), expect, case_name)


class BroadcastOpUT(OpUT):
    def add_broadcast_case(
        self,
        soc: Names,
        input_1_info: Sequence[Any],
        input_2_info: Sequence[Any],
        output_info: Sequence[Any] | None = None,
        expect: Any = SUCCESS,
        case_name: str | None = None,
    ) -> None:
        first, second = build_op_param(input_1_info), build_op_param(input_2_info)
        shapes = {key: broadcast_shape(first[key], second[key]) for key in ("shape", "ori_shape")}
        output = first | shapes if output_info is None else build_op_param(output_info)
        self._add_built(soc, [first, second, output], expect, case_name)

    def add_broadcast_case_simple(
        self,
        soc: Names,
        dtypes: Names,
        shape1: Sequence[int],
        shape2: Sequence[int],
        expect: Any = SUCCESS,
        case_name: str | None = None,
    ) -> None:
        for dtype in _listed(dtypes):
            first, second = (dtype, shape1, "ND"), (dtype, shape2, "ND")
            self.add_broadcast_case(soc, first, second, None, expect, case_name)


class ReduceOpUT(OpUT):
    def add_reduce_case(
        self,
        soc: Names,
        input_info: Sequence[Any],
        axes: int | Sequence[int],
        keep_dim: bool = False,
        expect: Any = SUCCESS,
        case_name: str | None = None,
    ) -> None:
        dtype, shape, layout = input_info[:3]
        axes, rank = _listed(axes), len(shape)
        if not all(-rank <= axis < rank for axis in axes):
            raise RuntimeError(f"{list(axes)} are not axes of the shape {list(shape)}")
        reduced = {axis % rank for axis in axes}
        dims = (None if axis in reduced else dim for axis, dim in enumerate(shape))
        kept = [1 if dim is None else dim for dim in dims if keep_dim or dim is not None]
        tensors = [build_op_param(input_info), build_op_param((dtype, kept, layout))]
        self._add_built(soc, [*tensors, axes, keep_dim], expect, case_name)

    def add_reduce_case_simple(
        self,
        soc: Names,
        dtypes: Names,
        shape: Sequence[int],
        axes: int | Sequence[int],
        keep_dim: bool = False,
        expect: Any = SUCCESS,
        case_name: str | None = None,
    ) -> None:
        for dtype in _listed(dtypes):
            self.add_reduce_case(soc, (dtype, shape, "ND"), axes, keep_dim, expect, case_name)


def build_op_param(params_info: Sequence[Any]) -> dict[str, Any]:
    """From dtype, shape and format, which the origin's shape and format may follow."""
    dtype, shape, layout, *origin = params_info
    origin_shape, origin_layout = origin or (shape, layout)
    described = {"dtype": dtype, "shape": shape, "format": layout}
    return described | {"ori_shape": origin_shape, "ori_format": origin_layout}


def broadcast_shape(shape1: Sequence[int], shape2: Sequence[int]) -> list[int]:
    """It refuses nothing, since tests give the kernel shapes that do not broadcast."""
    pairs = zip_longest(reversed(shape1), reversed(shape2))
    return [max(dim for dim in pair if dim is not None) for pair in pairs][::-1]


def _check_fields(fields: Mapping[str, Any]) -> None:
    if not isinstance(fields.get("params"), list | tuple):
        raise RuntimeError("a case needs `params`, the list of the kernel's arguments")
    if not isinstance(fields.get("addition_params") or {}, Mapping):
        raise RuntimeError("addition_params must be a dict of the kernel's keyword arguments")
    standard = fields.get("precision_standard")
    if standard and not isinstance(standard, PrecisionStandard):
        raise RuntimeError(f"precision_standard must be a PrecisionStandard, not {standard!r}")


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def _split(names: Names) -> tuple[str, ...]:
    words = (word.strip() for name in _listed(names or ()) for word in str(name).split(","))
    return tuple(dict.fromkeys(words))
