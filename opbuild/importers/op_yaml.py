"""Words an operator as op.yaml, with what its SoCs share stated once."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any, get_args

from opbuild.importers.draft import EVERY_SOC, Draft, KernelChoice
from opbuild.importers.file_names import stem_of
from opbuild.importers.info_settings import settings_between, shared_settings
from opbuild.importers.signature import signature_of
from opbuild.importers.variant_tables import Table, fold, rows_on
from opbuild.importers.yaml_text import Anchored, Inline, Verbatim, yaml_text
from opbuild.model.info import InfoEntry
from opbuild.model.operator import AICPU, HostPart
from opbuild.model.prototype import Attr, Input, Output, Prototype, Tensor
from opbuild.spec.overrides import Settings

_Fields = dict[str, Any]


class OpYaml:
    """`place` gives the path from the operator's folder to the copy of a source file."""

    def __init__(
        self, draft: Draft, families: Collection[str], place: Callable[[str], str]
    ) -> None:
        self._draft = draft
        self._families = families
        self._place = place
        self.prototype, variants = signature_of(draft)
        socs = sorted(draft.entries, key=lambda soc: (soc == AICPU, soc))
        # op.yaml's own kernel and settings are for one kind of core.
        self._own_socs = [soc for soc in socs if soc != AICPU] or socs
        self._base: _Fields = {}
        self._by_soc: dict[str, _Fields] = {soc: {} for soc in socs}

        tables = {soc: _variants(fold(rows_on(soc, variants))) for soc in socs or [EVERY_SOC]}
        tables = {soc: table for soc, table in tables.items() if table}
        self._state("variants", tables, _variants(fold(rows_on(EVERY_SOC, variants))))
        kernels = {soc: self._kernel(kernel) for soc, kernel in draft.kernels.items()}
        if all(soc in kernels for soc in self._own_socs):
            self._state("kernel", kernels)
        else:
            for soc, kernel in kernels.items():
                self._by_soc[soc]["kernel"] = kernel
        defines = {soc: kernel.options.defines for soc, kernel in draft.kernels.items()}
        is_shared = len(set(defines.values())) == 1
        for soc, macros in defines.items():
            if macros:
                own = Inline((name, _macro(value)) for name, value in macros)
                scope = self._base if is_shared else self._by_soc[soc]
                scope["compile"] = {"kernel": {"defines": own}}

    def keep_settings(self, plain: Mapping[str, InfoEntry]) -> bool:
        """Adds the `info` that is needed, given each SoC's entry without any. False if none is."""
        wanted = {soc: entry for soc, entry in self._draft.entries.items() if soc in plain}
        heirs = [soc for soc in self._own_socs if soc != AICPU or "kernel" in self._base]
        between = _Memo(plain, wanted)
        shared = shared_settings({soc: between(soc, {}) for soc in heirs if soc in wanted})
        if shared:
            self._base["info"] = _info(shared)
        for soc in wanted:
            if own := between(soc, shared if soc in heirs else {}):
                self._by_soc[soc]["info"] = _info(own)
        return any("info" in fields for fields in (self._base, *self._by_soc.values()))

    def text(self, *more: _Fields) -> str:
        draft = self._draft
        doc = draft.declaration.doc if draft.declaration else ""
        return yaml_text(
            _present(op=draft.op_type, doc=doc),
            _present(variants=self._base.get("variants")),
            _signature(self.prototype),
            _present(kernel=self._base.get("kernel"), host=self._host(), plugins=draft.plugins),
            self._compile(),
            _present(info=self._base.get("info")),
            self._socs(),
            *more,
        )

    def _state(self, key: str, by_soc: Mapping[str, Any], base: Any = None) -> None:
        """op.yaml gets `base`, or else the commonest value, and the other SoCs their own."""
        candidates = [by_soc[soc] for soc in self._own_socs if soc in by_soc]
        candidates = [base] if base else candidates or list(by_soc.values())
        if candidates:
            counts = Counter(map(repr, candidates))
            self._base[key] = max(candidates, key=lambda value: counts[repr(value)])
        for soc, value in by_soc.items():
            if repr(value) != repr(self._base[key]):
                self._by_soc[soc][key] = value

    def _kernel(self, kernel: KernelChoice) -> _Fields:
        return _present(
            mode=kernel.mode,
            file=self._place(kernel.file),
            entry=kernel.entry if kernel.entry != stem_of(kernel.file) else None,
            helpers=[self._place(helper) for helper in kernel.helpers],
        ) | ({} if kernel.auto_sync else {"auto_sync": False})

    def _host(self) -> _Fields:
        return _present(
            files=[self._place(file) for file in self._draft.host_files],
            provides=[part for part in get_args(HostPart) if part in self._draft.provides],
            builtin=self._draft.keeps_builtin,
        )

    def _compile(self) -> _Fields:
        macros = Inline((n, _macro(value)) for n, value in self._draft.host_options.defines)
        host = _present(host=_present(defines=macros))
        return _present(compile=self._base.get("compile", {}) | host)

    def _socs(self) -> _Fields:
        if any(self._by_soc.values()):
            return {"socs": _with_anchors(self._by_soc)}
        runs_on_aicpu = self._base.get("kernel", {}).get("mode") == AICPU
        implied = {AICPU} if runs_on_aicpu else set(self._families)
        return {} if set(self._by_soc) in (implied, {EVERY_SOC}) else {"socs": list(self._by_soc)}


class _Memo:
    """Most SoCs of an operator have the same entry as another."""

    def __init__(self, plain: Mapping[str, InfoEntry], wanted: Mapping[str, InfoEntry]) -> None:
        self._plain, self._wanted = plain, wanted
        self._known: list[tuple[tuple[InfoEntry, InfoEntry, Settings], Settings]] = []

    def __call__(self, soc: str, inherited: Settings) -> Settings:
        question = (self._plain[soc], self._wanted[soc], inherited)
        for asked, answer in self._known:
            if asked == question:
                return answer
        self._known.append((question, settings_between(*question)))
        return self._known[-1][1]


def _signature(prototype: Prototype) -> _Fields:
    return _present(
        inputs={tensor.name: _input(tensor) for tensor in prototype.inputs},
        attrs={attr.name: _attr(attr) for attr in prototype.attrs},
        outputs={tensor.name: _output(tensor) for tensor in prototype.outputs},
    )


def _present(**fields: Any) -> _Fields:
    return {key: value for key, value in fields.items() if value}


def _macro(value: str) -> Any:
    return value if value.startswith('"') else Verbatim(value)


def _variants(tables: list[Table]) -> Any:
    if len(tables) == 1:
        return tables[0]
    return [
        Inline({name: values if values[1:] else values[0] for name, values in table.items()})
        for table in tables
    ]


def _info(settings: Settings) -> _Fields:
    return {name: None if text is None else Verbatim(text) for name, text in settings.items()}


def _tensor(tensor: Tensor) -> _Fields:
    return _present(
        kind=tensor.kind if tensor.kind != "required" else None,
        dtype=tensor.dtype,
        format=tensor.format if tensor.format != "ND" else None,
        unknownshape_format=tensor.unknownshape_format,
    )


def _input(tensor: Input) -> Inline:
    shape = list(tensor.pattern.dims) if tensor.pattern else tensor.equal_shape
    text = shape if isinstance(shape, list) else shape and shape.text
    own = _present(
        shape=text, value_read_by=tensor.value_read_by, in_place=tensor.in_place, doc=tensor.doc
    )
    return Inline(_tensor(tensor) | own)


def _output(tensor: Output) -> Inline:
    shape = tensor.shape and tensor.shape.whole and tensor.shape.whole.text
    own = _present(shape=shape, alias=tensor.alias, doc=tensor.doc)
    return Inline(_tensor(tensor) | own)


def _attr(attr: Attr) -> Inline:
    fields = Inline(type=attr.type)
    if attr.default is not None:
        fields["default"] = float(attr.default) if attr.type == "float" else attr.default
    if attr.required != (attr.default is None):
        fields["required"] = attr.required
    fields.update(_present(values=list(attr.values), private=attr.private, doc=attr.doc))
    return fields


def _with_anchors(by_soc: Mapping[str, _Fields]) -> _Fields:
    """A SoC that is configured like an earlier one, wholly or in one key, refers to that one."""
    alike: dict[str, list[str]] = {}
    for soc, fields in by_soc.items():
        alike.setdefault(repr(fields), []).append(soc)
    users: dict[str, list[str]] = {}
    for first, *_ in alike.values():
        for part in by_soc[first].items():
            users.setdefault(repr(part), []).append(first)

    def anchored(key: str, value: Any) -> Any:
        first, *others = users[repr((key, value))]
        return Anchored(f"{first}_{key}", value) if others else value

    socs: _Fields = {}
    for first, *others in sorted(alike.values(), key=lambda socs: bool(by_soc[socs[0]])):
        fields = {key: anchored(key, value) for key, value in by_soc[first].items()}
        config = Anchored(first, fields) if fields and others else fields
        socs |= dict.fromkeys([first, *others], config)
    return socs
