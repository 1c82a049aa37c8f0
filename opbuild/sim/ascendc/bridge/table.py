"""The table of Ascend C calls, enums and parameter structs. The modules of `api` fill it.

A signature is C++ in short form: `<T, bool flag = true> Name(Local<T> dst, T value) -> int64_t`.

- `Local<T>` and `Global<T>` are tensors, and a parameter of a template's type is a scalar.
  `SameAsT<U>` is a scalar of type `T`, in an overload that exists only if `U` is `T`.
- `OptionalLocal<T>` arrives as None if the tensor has no buffer.
- `Count`, `Lanes` and `Bits` are the three forms of mask, each with its C++ type as in
  `Count<int32_t>`. They honour a template parameter `set_mask`. `Register` is the mask as it is,
  and `Mode` says whether counter mode is on. `MutableBits` is `Bits` without `const`.
- `Word` is an integer that no plan depends on, `Out<T>` a reference and `Address<T>` a pointer.
- `type name` in the template passes the dtype. Enums arrive as names, structs as fields.
- A name that starts with `opbuild::` is for our own headers, which pass it the caller's address.
  One that starts with `::` is global.
- After `; ` may follow a function of masks.h, for what the call leaves in the mask register.
"""

import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property, partial
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

from opbuild.sim.ascendc.bridge import arguments
from opbuild.sim.ascendc.bridge.arguments import Kind

# Does a call's work, and gives its result if it has one.
Action = Callable[[], int | None]
# Takes the session and each argument by name. What it returns serves all calls with equal keys.
Planner = Callable[..., Action]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_SIGNATURE = re.compile(r"(?:<(.*?)> )?([\w:]+)\((.*)\)(?: -> (\w+))?")
_PARAMETER = re.compile(r"(?:(\w+)(?:<([\w &]+)>)? )?(\w+)(?:\[(\d+)\])?(?: = (.+))?")
_INTEGER = re.compile(r"u?int\d+_t|bool")
# The C++ for each form of mask, from whether the call sets it and from the argument.
_MASKS = {
    "Count": "opbuild::Counted({0}, {1})",
    "Lanes": "opbuild::Masked({0}, {1})",
    "Bits": "opbuild::Masked({0}, {1})",
    "MutableBits": "opbuild::Masked({0}, {1})",
    "Register": "{1}",
}


class Serving(Enum):
    """Whether a core waits for a call, and whether cores that all make it are served as one."""

    # The core runs on. The action may only order pipes, set modes and run steps.
    DEFERRED = auto()
    # The key and the state of the core's queues decide the result, so only the first core waits.
    REMEMBERED = auto()
    # The cores wait, and the action serves them all.
    TOGETHER = auto()
    # The core waits, and the action has the machine to itself.
    ALONE = auto()


class Parameter(NamedTuple):
    type: str | None
    element: str | None
    name: str
    length: str | None
    default: str | None


@dataclass(frozen=True)
class Enumeration:
    name: str
    members: tuple[str, ...]
    # A plain enum of the vendor's compiler, and not an enum class of its library.
    is_global: bool = False


@dataclass(frozen=True)
class Struct:
    name: str
    fields: tuple[Parameter, ...]
    is_template: bool
    # How many leading fields each constructor takes.
    arities: tuple[int, ...]
    # For some fields, a second name that came after CANN 8.1.
    later_names: dict[str, str]


class Call:
    def __init__(self, signature: str, plan: Planner, family: str, serving: Serving | None) -> None:
        self.signature, _, self.leaves = " ".join(signature.split()).partition("; ")
        self.plan = plan
        # Where the documentation lists it.
        self.family = family
        self._serving = serving
        match = _SIGNATURE.fullmatch(self.signature)
        assert match is not None, signature
        self._template, qualified, self._parameters, self.result = match.groups()
        namespace, separator, self.name = str(qualified).rpartition("::")
        self.namespace = namespace if separator else "AscendC"

    @cached_property
    def template(self) -> tuple[Parameter, ...]:
        return _parameters(self._template or "")

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return _parameters(self._parameters)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """What the planner gets, in the order of the key."""
        passed = [p for p in self.template if p.type is not None and p.name != "set_mask"]
        return {parameter.name: kind_of(parameter) for parameter in (*passed, *self.parameters)}

    @cached_property
    def serving(self) -> Serving:
        gives_back = self.result or any(p.type in ("Out", "Address") for p in self.parameters)
        return self._serving or (Serving.ALONE if gives_back else Serving.DEFERRED)

    @property
    def mask(self) -> str | None:
        """The C++ that gives the call's mask."""
        sets = "set_mask" if any(p.name == "set_mask" for p in self.template) else "true"
        forms = (_MASKS[p.type].format(sets, p.name) for p in self.parameters if p.type in _MASKS)
        return next(forms, None)


enumerations: dict[str, Enumeration] = {}
structs: dict[str, Struct] = {}
_calls: list[Call] = []


@cache
def _parameters(text: str) -> tuple[Parameter, ...]:
    matches = [_PARAMETER.fullmatch(item.strip()) for item in text.split(",") if item]
    assert all(matches), text
    return tuple(Parameter(*match.groups()) for match in matches if match)


@cache
def kind_of(parameter: Parameter) -> Kind:
    kind = _kind(parameter.type or "", parameter.element)
    return kind if parameter.length is None else arguments.array(kind, int(parameter.length))


@cache
def _kind(name: str, element: str | None) -> Kind:
    if name in structs:
        fields = {
            field.name: kind_of(
                field._replace(
                    type=element if field.type == "T" else field.type,
                    element=element if field.element == "T" else field.element,
                )
            )
            for field in structs[name].fields
        }
        return arguments.record(f"AscendC::{name}" + (f"<{element}>" if element else ""), fields)
    if name in enumerations:
        scope = "" if enumerations[name].is_global else "AscendC::"
        return arguments.enumeration(scope + name, enumerations[name].members)
    if _INTEGER.fullmatch(name):
        return arguments.integer(name)
    special: dict[str, Callable[[], Kind]] = {
        "Local": lambda: arguments.local_tensor(element or ""),
        "OptionalLocal": lambda: arguments.optional(arguments.local_tensor(element or "")),
        "Global": lambda: arguments.global_tensor(element or ""),
        "Count": lambda: arguments.mask(f"{element} {{0}}", "{0}"),
        "Lanes": lambda: arguments.mask(f"{element} {{0}}", "{0}"),
        "Bits": lambda: arguments.mask("const uint64_t {0}[]"),
        "MutableBits": lambda: arguments.mask("uint64_t {0}[]"),
        "Register": lambda: arguments.mask("opbuild::Mask {0} = opbuild::wire->core.mask"),
        "Mode": arguments.mask_mode,
        "SameAsT": lambda: arguments.scalar(f"std::enable_if_t<std::is_same_v<T, {element}>, T>"),
        "Word": lambda: arguments.varying("uint64_t {0}"),
        "Out": lambda: arguments.varying(f"{element} &{{0}}", "&{0}"),
        "Address": lambda: arguments.varying(f"{element} *{{0}}"),
        "type": arguments.element_type,
    }
    return special[name]() if name in special else arguments.scalar(name)


def enumeration(name: str, members: str, is_global: bool = False) -> None:
    enumerations[name] = Enumeration(name, tuple(members.split()), is_global)


def struct(name: str, fields: str, *arities: int, **later_names: str) -> None:
    """A name that ends in <T> is a template. By default one constructor takes every field."""
    parsed = _parameters(" ".join(fields.split()))
    plain = name.removesuffix("<T>")
    structs[plain] = Struct(plain, parsed, plain != name, arities or (len(parsed),), later_names)


def declare(signature: str, plan: Planner, family: str, serving: Serving | None = None) -> None:
    _calls.append(Call(signature, plan, family, serving))


def planned(
    family: str, *signatures: str, serving: Serving | None = None
) -> Callable[[_Function], _Function]:
    """For a function that plans a call once, and returns the action."""

    def register(plan: _Function) -> _Function:
        for signature in signatures:
            declare(signature, plan, family, serving)
        return plan

    return register


def immediate(
    family: str, *signatures: str, serving: Serving | None = None
) -> Callable[[_Function], _Function]:
    """For a function that does a call's work each time."""

    def register(function: _Function) -> _Function:
        names = list(inspect.signature(function).parameters)[1:]

        def plan(session: object, **given: Any) -> Action:
            # A call by position is much quicker than one by name.
            leading = [given.pop(name) for name in takewhile(given.__contains__, names)]
            return partial(function, session, *leading, **given)

        planned(family, *signatures, serving=serving)(plan)
        return function

    return register


@cache
def calls() -> tuple[Call, ...]:
    """A call's position here is its number in the header."""
    package = importlib.import_module("opbuild.sim.ascendc.api")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return tuple(sorted(_calls, key=lambda call: call.signature))
