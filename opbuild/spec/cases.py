"""Reads tests.yaml, and checks each case against the operator."""

from collections.abc import Iterable
from typing import Any

from opbuild.model.cases import Case, Shape, TensorData, VariantChoice
from opbuild.model.operator import Operator
from opbuild.model.prototype import Prototype
from opbuild.model.variants import canonical_variant, variant_of
from opbuild.spec.attr_values import check_allowed, read_attr_value
from opbuild.spec.context import ProjectContext
from opbuild.spec.document import Document
from opbuild.spec.node import Fields, Node, fields_of, items_of, text_of
from opbuild.spec.overlays import read_soc_name
from opbuild.spec.reading import Reading
from opbuild.spec.tensor_data import read_tensor_data
from opbuild.spec.tolerances import read_tolerances
from opbuild.spec.vocabulary import known_names

# What a case's `tiling` may expect besides the fields.
LAUNCH_KEYS = ("block_dim", "key", "workspace", "kernel")


def read_cases(
    reading: Reading, context: ProjectContext, tests: Document, operator: Operator
) -> tuple[Case, ...]:
    assert operator.prototype is not None
    reader = _CaseReader(reading, context, operator, operator.prototype)
    damaged = {path[1] for path in tests.dropped if path[0] == "cases" and len(path) > 1}
    return tuple(
        reader.read(name, node, is_whole=name not in damaged)
        for name, node in fields_of(tests.fields, "cases").items()
    )


class _CaseReader:
    def __init__(
        self, reading: Reading, context: ProjectContext, operator: Operator, prototype: Prototype
    ) -> None:
        self._reading = reading
        self._context = context
        self._operator = operator
        self._prototype = prototype

    def read(self, name: str, node: Node, *, is_whole: bool) -> Case:
        fields = node.fields()
        mistakes = len(self._reading.diagnostics)
        case = Case(
            name=name,
            location=node.key_location,
            inputs=self._inputs(fields_of(fields, "inputs"), is_whole),
            attrs=self._attrs(fields_of(fields, "attrs")),
            variant=_variant_choices(fields.get("variant")),
            socs=self._socs(items_of(fields, "socs")),
            error=text_of(fields, "error") or None,
            output_shapes=self._output_shapes(fields_of(fields, "outputs")),
            tiling=self._tiling(fields_of(fields, "tiling")),
            tolerance=read_tolerances(self._reading, fields.get("tolerance"), self._operator),
            seed=int(fields["seed"].value) if "seed" in fields else None,
            is_deterministic="deterministic" in fields and bool(fields["deterministic"].value),
        )
        if is_whole and len(self._reading.diagnostics) == mistakes:
            self._check_complete(case)
            self._check_runs(case, fields)
        return case

    def _known(self, given: Fields, names: Iterable[str], kind: str) -> Fields:
        return known_names(self._reading, given, names, f"{self._operator.type} has no {kind}")

    def _inputs(self, given: Fields, is_whole: bool) -> dict[str, tuple[TensorData, ...]]:
        filled = (*self._prototype.inputs, *self._prototype.prefilled)
        kinds = {tensor.name: tensor.kind for tensor in filled}
        inputs = {}
        for name, node in self._known(given, kinds, "input").items():
            if node.is_list and kinds[name] != "dynamic":
                hint = "write one tensor, such as {shape: [3, 37]}"
                self._reading.report("wrong-type", node.location, f"{name} is not dynamic", hint)
            elif is_whole and (node.is_list or node.is_mapping):
                folder = self._operator.folder
                inputs[name] = tuple(
                    read_tensor_data(self._reading, folder, n) for n in node.each()
                )
        return inputs

    def _attrs(self, given: Fields) -> dict[str, Any]:
        attrs = {attr.name: attr for attr in self._prototype.attrs}
        values = {}
        for name, node in self._known(given, attrs, "attribute").items():
            values[name] = read_attr_value(self._reading, name, attrs[name].type, node)
        return values

    def _socs(self, items: list[Node]) -> tuple[str, ...]:
        chips = self._context.chips
        socs = (read_soc_name(self._reading, chips, item.text, item.location) for item in items)
        names = [soc.name for soc in socs if soc]
        # Where a short name is tested, the chip that it simulates names it too.
        named = [chip for chip in map(chips.find, names) if chip]
        tested = (name for config in self._operator.socs for name in config.chips)
        names += [
            name
            for name in tested
            if name not in names and chips.is_family(name) and chips.find(name) in named
        ]
        return tuple(names)

    def _output_shapes(self, given: Fields) -> dict[str, tuple[Shape, ...]]:
        names = [tensor.name for tensor in self._prototype.outputs]
        shapes = {}
        for name, node in self._known(given, names, "output").items():
            value = node.fields().get("shape", node).value
            several = value and all(isinstance(item, list) for item in value)
            if not several and any(isinstance(item, list) for item in value):
                hint = "write a shape, or a list of shapes"
                self._reading.report("wrong-type", node.location, "dims and shapes are mixed", hint)
                continue
            shapes[name] = tuple(tuple(map(int, s)) for s in (value if several else [value]))
        return shapes

    def _tiling(self, given: Fields) -> dict[str, Any]:
        kernels = [kernel for config in self._operator.socs for kernel in config.kernels]
        names = [field.name for k in kernels if k.tiling for field in k.tiling.fields]
        if kernels and "tiling" not in self._operator.host.provides:
            given = self._known(given, dict.fromkeys([*names, *LAUNCH_KEYS]), "tiling field")
        return {name: node.value for name, node in given.items()}

    def _check_complete(self, case: Case) -> None:
        """A case that expects a refusal may leave anything out."""
        if case.error is not None:
            return
        inputs, attrs = self._prototype.inputs, self._prototype.attrs
        from_variant = {tensor.dtype for tensor in (*inputs, *self._prototype.outputs)}
        given = {*case.inputs, *case.attrs, *from_variant}
        needed = [("input", tensor.name) for tensor in inputs if tensor.kind == "required"]
        needed += [("attr", attr.name) for attr in attrs if attr.required and attr.default is None]
        for kind, name in needed:
            if name not in given:
                message, hint = f"the case lacks '{name}'", f"add it under `{kind}s`"
                self._reading.report("missing-key", case.location, message, hint)
        for attr in attrs:
            check_allowed(self._reading, attr, case.attrs.get(attr.name), case.location)

    def _check_runs(self, case: Case, fields: Fields) -> None:
        """A case that is narrowed to nothing would pass unseen."""
        if not (case.socs or case.variant):
            return
        configs = [
            config
            for config in self._operator.socs
            if any(case.runs_on(config.soc, chip) for chip in config.chips)
        ]
        variants = [variant_of(self._prototype, c) for config in configs for c in config.columns()]
        if not configs and case.socs:
            chips = [chip for config in self._operator.socs for chip in config.chips]
            at, hint = fields["socs"].location, f"the operator is tested on {', '.join(chips)}"
        elif case.variant and not any(map(case.admits, variants)):
            values = dict.fromkeys(value for variant in variants for value in variant.values())
            at, hint = fields["variant"].location, f"its variants have {', '.join(values)}"
        else:
            return
        self._reading.report("empty-case", at, f"case '{case.name}' would never run", hint)


def _variant_choices(node: Node | None) -> tuple[VariantChoice, ...]:
    if node is None:
        return ()
    choices = node.fields().items() if node.is_mapping else [(None, node)]
    return tuple(
        VariantChoice(name, tuple(canonical_variant(item.text) for item in values.each()))
        for name, values in choices
    )
