"""Keeps a comparison of `soc.name` from being quietly false, with a text that it never is."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import asdict, replace

from opbuild.expr.rules import Rules
from opbuild.expr.tree import Call, Constant, ListOf, Name, Node, children
from opbuild.model.diagnostic import Diagnostic, suggest
from opbuild.model.operator import AICPU
from opbuild.model.releases import NEWEST_RELEASE, other_family_names
from opbuild.model.soc import ChipTable

_COMPARISONS = ("equal", "contains")


def check_soc_names(rules: Rules) -> Iterator[Diagnostic]:
    kernels = (kernel for choices in rules.kernels.values() for kernel in choices)
    terms = [*rules.lets.values(), *rules.inference_terms(), *rules.tiling_terms()]
    terms += [term for kernel in kernels for term in kernel.lets.values()]
    for term in {term.location: term for term in terms if "soc" in term.reads}.values():
        for text in _compared_texts(term.node):
            chips = ChipTable(release=NEWEST_RELEASE)
            if text in rules.kernels or text == AICPU or chips.is_family(text):
                continue
            if other_family_names(text):
                continue
            chip = chips.find(text)
            hint = f"write '{chip.family}'" if chip else suggest(text, rules.kernels)
            message = f"soc.name is a short name in lower case, and so never '{text}'"
            yield Diagnostic("bad-value", term.location, message, hint)


def renamed_socs(socs: Iterable[str]) -> dict[str, str]:
    """What other releases call these SoCs, each with the name that `soc.name` gives."""
    return {other: soc for soc in socs for other in other_family_names(soc)}


def with_soc_names(value: Any, names: Mapping[str, str]) -> Any:
    """A node, or a part of one, in which the SoCs have the names of the project's release."""
    if isinstance(value, Constant):
        return replace(value, value=names.get(str(value.value), value.value))
    if isinstance(value, Node):
        parts = {key: with_soc_names(part, names) for key, part in asdict(value).items()}
        return replace(value, **parts)
    if type(value) is tuple:
        return tuple(with_soc_names(item, names) for item in value)
    return value


def _compared_texts(node: Node) -> Iterator[str]:
    operands = children(node)
    is_comparison = isinstance(node, Call) and node.function in _COMPARISONS
    if is_comparison and any(map(_is_soc_name, operands)):
        for operand in operands:
            items = operand.items if isinstance(operand, ListOf) else (operand,)
            yield from (str(item.value) for item in items if isinstance(item, Constant))
    for operand in operands:
        yield from _compared_texts(operand)


def _is_soc_name(node: Node) -> bool:
    return isinstance(node, Name) and (node.kind, node.name) == ("soc", "name")
