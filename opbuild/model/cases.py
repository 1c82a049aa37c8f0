"""What tests.yaml says."""

from typing import Any

from msgspec.structs import replace

from opbuild.model.diagnostic import Location
from opbuild.model.expression import Binding, Expression
from opbuild.model.operator import Operator
from opbuild.model.plugins import FrameworkNode
from opbuild.model.record import Record
from opbuild.model.tolerance import ShareTolerance, Tolerance
from opbuild.model.variants import Variant

Shape = tuple[int, ...]

DEFAULT_SHARE = 0.5
# The kinds of unusual values that generated cases have.
SPECIAL_KINDS = ("nan", "inf", "large", "tiny", "ties")


class TensorData(Record, frozen=True):
    """Where an input's data comes from: `value`, `file`, or else a random draw from `range`."""

    location: Location
    shape: Shape | None = None
    range: tuple[int | float, int | float] | None = None
    # Flat, and as text so that inf and nan survive JSON. One item fills the whole shape.
    value: tuple[str, ...] | None = None
    file: str | None = None
    # Puts infinities, NaN, subnormals or the integer limits among the random values.
    special: bool = False
    # Numbers that replace `share` of the random values, each at least once. They are text too.
    mix: tuple[str, ...] = ()
    share: float = DEFAULT_SHARE
    # Draws each order of magnitude, from 1 to the range's ends, equally often.
    is_logarithmic: bool = False
    # Sorts each row.
    is_sorted: bool = False
    # No integer is drawn twice.
    is_distinct: bool = False

    @property
    def numbers(self) -> list[int | float]:
        return list(map(number_in, self.value or ()))


def number_in(text: str) -> int | float:
    return int(text) if text.lstrip("-").isdigit() else float(text)


class VariantChoice(Record, frozen=True):
    """Keeps the variants in which `name` has one of `values`. Without a name, any name may."""

    name: str | None
    values: tuple[str, ...]

    def admits(self, variant: Variant) -> bool:
        chosen = variant.values() if self.name is None else [variant.get(self.name)]
        return any(value in self.values for value in chosen)


class Case(Record, frozen=True):
    name: str
    location: Location
    # An absent input has no item; only a dynamic one has more than one tensor.
    inputs: dict[str, tuple[TensorData, ...]] = {}
    attrs: dict[str, Any] = {}
    variant: tuple[VariantChoice, ...] = ()
    socs: tuple[str, ...] = ()
    # What is expected besides golden's values.
    error: str | None = None
    output_shapes: dict[str, tuple[Shape, ...]] = {}
    tiling: dict[str, Any] = {}
    tolerance: tuple[Tolerance, ...] = ()
    # Fixes the random data. Otherwise it follows from the case's name and the run's seed.
    seed: int | None = None
    is_deterministic: bool = False
    # From a repository's own list. Its output shapes then only fill what inference leaves open.
    is_shipped: bool = False
    # By output. What meets one of these passes, whatever the usual rule says.
    share_tolerances: dict[str, ShareTolerance] = {}

    @property
    def mixed_in(self) -> set[str]:
        return {text for items in self.inputs.values() for data in items for text in data.mix}

    def runs_on(self, family: str, chip: str) -> bool:
        return not self.socs or family in self.socs or chip in self.socs

    def admits(self, variant: Variant) -> bool:
        return all(choice.admits(variant) for choice in self.variant)


class Generation(Record, frozen=True):
    """Bounds and budget for generated cases."""

    # Each gives a list of the lowest and the highest value.
    dims: dict[str, Expression] = {}
    ranges: dict[str, Expression] = {}
    attrs: dict[str, tuple[Any, ...]] = {}
    # For each SoC: how many cases, and how many elements their largest tensors have together.
    count: int | None = None
    elements: int = 4_000_000
    tolerance: tuple[Tolerance, ...] = ()
    # Where these are None, the generator keeps to the bounds and to what the chip can hold.
    empty: bool | None = None
    special: tuple[str, ...] | None = None

    @property
    def wants_all(self) -> bool:
        """`special: true` asks for NaN and infinity also where they are left out by default."""
        return set(self.special or ()) == set(SPECIAL_KINDS)

    @staticmethod
    def let_name(bound: str) -> str:
        """The name under which `with_bounds` declares a bound such as `dims.R`."""
        return f"generate_{bound.replace('.', '_')}"


def with_bounds(operator: Operator, generation: Generation) -> Operator:
    """The operator with each bound as a `let`, where it is checked and evaluated like any other."""
    assert operator.prototype is not None
    bounds = {f"dims.{name}": bound for name, bound in generation.dims.items()}
    bounds |= {f"ranges.{name}": bound for name, bound in generation.ranges.items()}
    lets = (Binding(generation.let_name(key), b, b.location) for key, b in bounds.items())
    prototype = replace(operator.prototype, lets=(*operator.prototype.lets, *lets))
    return replace(operator, prototype=prototype)


class NodeCase(Record, frozen=True):
    """A case that a plugin makes from a framework's node."""

    name: str
    location: Location
    node: FrameworkNode
    # The node's attributes, in the `json` module's dialect, which can hold an infinity.
    attrs_json: str = "{}"
    # By the names in `node.inputs`.
    data: dict[str, TensorData] = {}
    expected_attrs: dict[str, Any] = {}
    error: str | None = None


class Suite(Record, frozen=True):
    """The tests of one operator folder."""

    cases: tuple[Case, ...] = ()
    golden: str | None = None
    generation: Generation = Generation()
    nodes: tuple[NodeCase, ...] = ()
    # For what a case states none.
    tolerance: tuple[Tolerance, ...] = ()
    # Whether `golden` is written for TTK, and the files that may prepare a shipped case's inputs.
    is_ttk_golden: bool = False
    input_scripts: tuple[str, ...] = ()
