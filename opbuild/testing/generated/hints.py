"""What the text of an operator's files suggests trying. A wrong guess costs only a case."""

import re
from dataclasses import dataclass
from pathlib import Path

from opbuild.model.names import python_name
from opbuild.model.operator import SocConfig
from opbuild.model.prototype import Prototype
from opbuild.runtime.host_build import launches_when_empty
from opbuild.testing.cases.golden import parameter_names
from opbuild.testing.context import TestContext
from opbuild.testing.failure import CaseFailure

_COMMENT = re.compile(r'//.*|/\*[\s\S]*?\*/|(?<!\S)# .*|"""[\s\S]*?"""')
_NUMBER = re.compile(r"(?<![\w.])\d{1,9}(?:\.\d+)?(?![\w.])")
# A variable, field or argument of 8 or 16 bits. Tensors and pointers of such types do not count.
_NARROW = re.compile(
    r"\b(?:u?int(?:8|16)_t|short)\b(?!\s*[*>,])(?<!sizeof\(uint8_t)"
    r"|_cast<u?int(?:8|16)_t>|\bDataCopyParams\b|Scalar\(.*int(?:8|16)"
)
_MOST_NUMBERS = 12
_SIZES = range(24, 70_000)


@dataclass(frozen=True)
class Hints:
    # Numbers in golden.py, at which it may change its formula.
    values: tuple[int | float, ...]
    # The prefilled outputs whose content golden.py takes.
    prefilled: tuple[str, ...]
    # Numbers in the kernels and the host code, which may be the lengths of tiles.
    sizes: tuple[int, ...]
    # Whether they keep some number in 8 or 16 bits.
    has_narrow_integers: bool
    launches_when_empty: bool


def read_hints(context: TestContext, config: SocConfig) -> Hints:
    files = [file for kernel in config.kernels for file in (kernel.file, *kernel.helpers)]
    code = _text_of(context.root, [*files, *context.operator.host.files])
    golden = _text_of(context.root, list(filter(None, [context.suite.golden])))
    prototype = context.operator.prototype or Prototype()
    fields = (field for k in config.kernels if k.tiling for field in k.tiling.fields)
    has_narrow_field = any(re.fullmatch(r"u?int(8|16)", field.dtype) for field in fields)
    sizes = (number for number in _numbers(code) if isinstance(number, int) and number in _SIZES)
    return Hints(
        tuple(_numbers(golden)[:_MOST_NUMBERS]),
        tuple(o.name for o in prototype.prefilled if python_name(o.name) in _parameters(context)),
        tuple(sizes)[:_MOST_NUMBERS],
        has_narrow_field or bool(_NARROW.search(code)),
        launches_when_empty(context.project, context.root, context.operator),
    )


def _parameters(context: TestContext) -> set[str]:
    try:
        return (
            parameter_names(context.root, context.suite.golden)
            if context.suite.golden and not context.suite.is_ttk_golden
            else set()
        )
    except CaseFailure:
        # The first case reports it.
        return set()


def _text_of(root: Path, files: list[str]) -> str:
    texts = ((root / file).read_text("utf-8", "replace") for file in dict.fromkeys(files))
    return _COMMENT.sub("", "\n".join(texts))


def _numbers(text: str) -> list[int | float]:
    numbers = map(float, _NUMBER.findall(text))
    return list(dict.fromkeys(int(number) if number % 1 == 0 else number for number in numbers))
