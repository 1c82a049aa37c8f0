"""Checks a case, and multiplies out the choices that it lists."""

import math
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import product
from typing import Annotated, Any, Literal

from msgspec import Meta

from opbuild.model.diagnostic import suggest
from opbuild.model.dtypes import DTYPES, canonical_dtype
from opbuild.model.formats import FORMATS, canonical_format
from opbuild.testing.msopst.case_file import Value
from opbuild.testing.msopst.model import MsopstTensor, ScriptFunction, SubCase

MAX_SUB_CASES = 10_000
FUZZ = "fuzz"

_ABSENT = ("UNDEFINED", "RESERVED")
# The choices that multiply, slowest first. Item i of one tensor goes with item i of the others.
_FACTORS = ("format", "shape", "type", "data_distribute", "value_range")
_HOLDS_LISTS = ("shape", "ori_shape", "typical_shape", "value_range")
_TENSOR_KEYS = frozenset(
    {*_FACTORS, *_HOLDS_LISTS, "name", "ori_format", "shape_range", "value", "is_const"}
    | {"param_type", "param_name", "user_value", "usr_value", "range", "sub_format"}
)
_CASE_KEYS = frozenset(
    {"case_name", "op", "input_desc", "output_desc", "attr", "expect", "error_threshold"}
    | {"calc_expect_func_file", "fuzz_impl", "fuzz_case_num", "st_mode", "run_torch_api"}
    | {"gui_calc_expect_func_file", "user_fuzz_impl"}
)
_EXPECT_KEY = "calc_expect_func_file"
_Share = Annotated[float, Meta(ge=0, le=1)]
_Shape = tuple[Annotated[int, Meta(ge=-2)], ...]
_KnownShape = tuple[Annotated[int, Meta(ge=0)], ...]


def case_name(case: Value) -> str:
    name: str = case.get("case_name").typed(Annotated[str, Meta(min_length=1)], "a name")
    return name.replace("/", "_")


def expand(case: Value, fuzz_number: int | None = None) -> Iterator[SubCase]:
    """Raises CaseFailure. A filled-in fuzz case has a number, and one choice for everything."""
    inputs = [_Choices(item) for item in case.get("input_desc").items()]
    outputs = [_Choices(item, is_output=True) for item in case.get("output_desc").items()]
    if not outputs:
        raise case.get("output_desc").mistake("output_desc must list an output")
    counts = [_count(factor, inputs + outputs) for factor in _FACTORS]
    total = math.prod(counts)
    if total > (1 if fuzz_number else MAX_SUB_CASES):
        limit = "a fuzz case takes one choice" if fuzz_number else f"the limit is {MAX_SUB_CASES}"
        raise case.mistake(f"the case lists {total} combinations, but {limit}")

    prefix = f"{case_name(case)}_{'fuzz_' if fuzz_number else 'sub_' if total > 1 else ''}case"
    shared = _shared_fields(case, inputs + outputs)
    for number, picks in enumerate(product(*map(range, counts)), fuzz_number or 1):
        pick = dict(zip(_FACTORS, picks, strict=True))
        given, results = (tuple(each.tensor(pick) for each in side) for side in (inputs, outputs))
        label = f"{results[0].format}_{results[0].type}" if results[0] else "UNDEFINED"
        yield SubCase(f"{prefix}_{number:03d}_{label}", case.start, given, results, **shared)


def named_function(value: Value, default_name: str) -> ScriptFunction | None:
    """Reads `file.py:function`, where the file is relative to the case file."""
    text = "" if value.data is None else value.typed(str, "text such as file.py:function").strip()
    if not text:
        return None
    file, colon, name = text.rpartition(":")
    if not colon:
        file, name = text, ""
    if not file.strip().endswith(".py"):
        raise value.mistake(f"{value.key} must be file.py:function, not '{text}'")
    return ScriptFunction(value.beside(file.strip()), name.strip() or default_name, value.location)


def _refuse_misspelt_function_key(case: Value) -> None:
    unknown = [key for key, value in case.data.items() if value and key not in _CASE_KEYS]
    similar = get_close_matches(_EXPECT_KEY, unknown, cutoff=0.8)
    if similar and _EXPECT_KEY not in case.data:
        message = f"'{similar[0]}' is not read, so its function is not called; write {_EXPECT_KEY}"
        raise case.get(similar[0]).mistake(message)


def _shared_fields(case: Value, tensors: Sequence["_Choices"]) -> dict[str, Any]:
    threshold, expect = case.get("error_threshold"), case.get("expect")
    if expect.data is not None:
        expect.typed(Literal["success", "failed"], '"success" or "failed"')
    warnings = [*case.misspelt_keys(_CASE_KEYS)]
    warnings += [each for tensor in tensors for each in tensor.value.misspelt_keys(_TENSOR_KEYS)]
    op_type = case.get("op").typed(str, "the operator's type")
    _refuse_misspelt_function_key(case)
    return {
        "attrs": _attrs(case.get("attr")),
        "expect_function": named_function(case.get(_EXPECT_KEY), op_type),
        "error_threshold": threshold.typed(
            tuple[_Share, _Share] | None, "two numbers from 0 to 1, such as [0.01, 0.05]"
        ),
        "expects_failure": expect.data == "failed",
        "warnings": tuple(warnings),
    }


def _attrs(listed: Value) -> dict[str, Any]:
    """Their types are checked later, against the prototype."""
    attrs = {}
    for attr in [] if listed.data is None else listed.items():
        name = attr.get("name").typed(str, "a name")
        if name in attrs:
            raise attr.get("name").mistake(f"the attribute {name} is given twice")
        if attr.get("value").data is None:
            raise attr.mistake(f"the attribute {name} has no value")
        attrs[name] = attr.get("value").data
    return attrs


def _count(factor: str, tensors: Sequence["_Choices"]) -> int:
    """A single choice goes with each of another tensor's."""
    most = max(len(tensor.lists[factor]) for tensor in tensors)
    for tensor in tensors:
        if 1 < (count := len(tensor.lists[factor])) < most:
            message = f"{factor} has {count} choices here, but {most} in another tensor"
            raise tensor.value.get(factor).mistake(message)
    return max(most, 1)


class _Choices:
    """One item of input_desc or output_desc."""

    def __init__(self, value: Value, *, is_output: bool = False) -> None:
        self.value = value
        self._location = value.location
        self._stated = None if is_output else value.get("value").data
        self.lists = {key: self._listed(key) for key in {*_FACTORS, *_HOLDS_LISTS, "ori_format"}}
        if is_output or self._stated is not None:
            self.lists |= {"data_distribute": [], "value_range": []}
        for key, other in (("ori_format", "format"), ("ori_shape", "shape")):
            if len(self.lists[key]) not in (0, 1, len(self.lists[other])):
                raise value.get(key).mistake(f"{key} must have one choice for each {other}")
        if self._stated == FUZZ:
            raise value.get("value").mistake('"fuzz" needs fuzz_impl')

    def tensor(self, pick: dict[str, int]) -> MsopstTensor | None:
        spelt = self._at("type", pick["type"]).typed(str, "a dtype, or a list of them")
        layout = self._at("format", pick["format"])
        if spelt in _ABSENT or layout.data in _ABSENT:
            return None
        dtype = canonical_dtype(spelt)
        if dtype is None:
            message = f"'{spelt}' is not a dtype; {suggest(spelt, DTYPES)}"
            raise self._at("type", pick["type"]).mistake(message)
        distribution = self._at("data_distribute", pick["data_distribute"])
        value_range = self._at("value_range", pick["value_range"])
        origin = self._at("ori_shape", pick["shape"]).typed(_Shape | None, "a list of dims")
        return MsopstTensor(
            location=self._location,
            name=self.value.get("name").typed(str | None, "a name") or "",
            type=spelt,
            dtype=dtype,
            # MindSpore's cases have no format.
            format=_format(layout) or "ND",
            shape=self._shape(pick["shape"]),
            origin_format=_format(self._at("ori_format", pick["format"])),
            origin_shape=None if origin is None or min(origin, default=0) < 0 else origin,
            distribution=distribution.typed(str | None, "a name such as uniform") or "uniform",
            value_range=value_range.typed(tuple[float, float] | None, "[least, greatest]"),
            value=self._contents(),
            is_const=self.value.get("is_const").data in (True, "true"),
        )

    def _contents(self) -> Any:
        if isinstance(self._stated, str):
            return self.value.beside(self._stated) if self._stated else None
        return self._stated

    def _shape(self, index: int) -> tuple[int, ...]:
        wanted = "a list of dims, or a list of such lists"
        shape: tuple[int, ...] = self._at("shape", index).typed(_Shape, wanted)
        if min(shape, default=0) >= 0:
            return shape
        shapes = self.lists["shape"]
        if len(self.lists["typical_shape"]) < len(shapes):
            # Only the shapes with unknown dims have a typical one.
            index = sum(min(each.typed(_Shape, wanted), default=0) < 0 for each in shapes[:index])
        stated = self._at("typical_shape", index)
        typical: tuple[int, ...] = stated.typed(_KnownShape, f"a shape that fits {list(shape)}")
        agrees = (dim in (-1, size) for dim, size in zip(shape, typical, strict=False))
        if -2 not in shape and not (len(shape) == len(typical) and all(agrees)):
            raise stated.mistake(f"typical_shape {list(typical)} does not fit {list(shape)}")
        return typical

    def _listed(self, key: str) -> list[Value]:
        value = self.value.get(key)
        if value.data == FUZZ:
            raise value.mistake('"fuzz" needs fuzz_impl')
        if not isinstance(value.data, list):
            return [] if value.data is None else [value]
        is_one = key in _HOLDS_LISTS and not any(isinstance(item, list) for item in value.data)
        return [value] if is_one else value.items()

    def _at(self, key: str, index: int) -> Value:
        """Its data is None where the key lists nothing."""
        choices = self.lists[key]
        if not choices:
            return Value(None, self.value.start, self.value.text, (*self.value.path, key))
        return choices[min(index, len(choices) - 1)]


def _format(value: Value) -> str | None:
    spelt = value.typed(str | None, "a format, or a list of them")
    if spelt is None:
        return None
    name = canonical_format(spelt)
    if name is None:
        raise value.mistake(f"'{spelt}' is not a format; {suggest(spelt, FORMATS)}")
    return name
