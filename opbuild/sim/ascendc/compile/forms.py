"""The overloads that the vendor's functions have, from vendor_forms.txt.

Whether a call fits one of them is left to the compiler, which gets them as declarations.
"""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from opbuild.model.releases import Number
from opbuild.native.name_lists import Arrival, NameList
from opbuild.sim.ascendc.bridge import table

_FORMS = NameList(Path(__file__).with_name("vendor_forms.txt"))
_FORM = re.compile(r"(?:<(.*?)>)?\((.*)\)")
_TENSOR = re.compile(r"(Local|Global)<(\w+)>")
_TEMPLATE_PARAMETERS = {"value": "auto", "reference": "const auto &"}
_TEMPLATE_DEFAULTS = {"value": "0", "reference": "opbuild::kAnyReference"}
_LOOSE_TYPES = {
    "number": "opbuild::AnyNumber",
    "pointer": "opbuild::AnyPointer",
    "Local": "opbuild::AnyTensor<LocalTensor>",
    "Global": "opbuild::AnyTensor<GlobalTensor>",
}
_NONE_IS_EMPTY = "std::enable_if_t<sizeof...(None) == 0, bool> = true"
# Parameters of the table that the author does not pass.
_HIDDEN = ("Register", "Mode")


class _Part(NamedTuple):
    kind: str
    has_default: bool


class _Form(NamedTuple):
    template: list[_Part]
    parameters: list[_Part]
    arrival: Arrival

    def takes(self, kinds: list[str]) -> bool:
        own = [_plain_kind(part.kind) for part in self.parameters]
        rest = self.parameters[len(kinds) :]
        return own[: len(kinds)] == kinds and all(part.has_default for part in rest)


def came_later(call: table.Call, cann: Number) -> bool:
    """Whether the vendor added this overload after the release `cann`."""
    arrivals = _FORMS.under(f"function {call.name}").values()
    if call.namespace != "AscendC" or not any(each.is_missing_in(cann) for each in arrivals):
        return False
    kinds = [_kind_in_table(each) for each in call.parameters if each.type not in _HIDDEN]
    alike = [form for form in _forms_of(call.name) if form.takes(kinds)]
    return bool(alike) and all(form.arrival.is_missing_in(cann) for form in alike)


def declarations(names: Iterable[str], cann: Number, known_types: Collection[str]) -> str:
    """C++ with the release's overloads of these functions. Empty if it has none."""
    lines = [
        _declaration(name, form, known_types)
        for name in names
        for form in _forms_of(name)
        if not form.arrival.is_missing_in(cann)
    ]
    if not lines:
        return ""
    return "\n".join(("#include <opbuild/any_argument.h>", "namespace AscendC {", *lines, "}\n"))


def _forms_of(name: str) -> list[_Form]:
    forms = []
    for text, arrival in _FORMS.under(f"function {name}").items():
        match = _FORM.fullmatch(text)
        assert match is not None, text
        forms.append(_Form(_parts(match[1] or ""), _parts(match[2]), arrival))
    return forms


def _parts(text: str) -> list[_Part]:
    return [_Part(each.rstrip("?"), each.endswith("?")) for each in text.split(",") if each]


def _plain_kind(kind: str) -> str:
    return "number" if _is_type_parameter(kind) else kind.partition("<")[0]


def _is_type_parameter(kind: str) -> bool:
    return len(kind) == 1


def _kind_in_table(parameter: table.Parameter) -> str:
    if parameter.length or parameter.type in ("Bits", "MutableBits", "Address"):
        return "pointer"
    named = ("Local", "Global", *table.structs, *table.enumerations)
    return parameter.type if parameter.type in named else "number"


def _declaration(name: str, form: _Form, known_types: Collection[str]) -> str:
    """The pack, which must stay empty, makes it lose to a modelled overload that fits as well."""
    template = [*map(_template_parameter, form.template), "typename... None", _NONE_IS_EMPTY]
    exact = {"pointer": "uint64_t *"} if _takes_mutable_mask(name) else {}
    parameters = [
        (exact.get(kind) or _parameter_type(kind, known_types)) + " = {}" * has_default
        for kind, has_default in form.parameters
    ]
    return f"template <{', '.join(template)}> int {name}({', '.join([*parameters, 'None...'])});"


def _takes_mutable_mask(name: str) -> bool:
    """The list does not say which pointers are const."""
    calls = (call for call in table.calls() if call.name == name)
    return any(each.type == "MutableBits" for call in calls for each in call.parameters)


def _template_parameter(part: _Part) -> str:
    declared = _TEMPLATE_PARAMETERS.get(part.kind, f"typename {part.kind}")
    default = _TEMPLATE_DEFAULTS.get(part.kind, "int")
    return f"{declared} = {default}" if part.has_default else declared


def _parameter_type(kind: str, known_types: Collection[str]) -> str:
    if tensor := _TENSOR.fullmatch(kind):
        return f"const {tensor[1]}Tensor<{tensor[2]}> &"
    if kind in table.structs and table.structs[kind].is_template:
        return f"const {kind}<T> &"
    if kind in _LOOSE_TYPES:
        return _LOOSE_TYPES[kind]
    is_declared = _is_type_parameter(kind) or kind in known_types
    return f"const {kind} &" if is_declared else "opbuild::AnyBraces"
