"""Turns each SoC's plan into its kernels and its information library entry."""

import os.path
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from opbuild.model.compile_options import CompileSides
from opbuild.model.info import Column, InfoEntry, columns
from opbuild.model.names import snake_case
from opbuild.model.operator import AICPU, Kernel, SocConfig
from opbuild.model.prototype import Prototype
from opbuild.model.sources import SourcedOperator
from opbuild.model.variants import Variant
from opbuild.spec.compile_options import read_compile, with_options
from opbuild.spec.context import ProjectContext
from opbuild.spec.document import Document
from opbuild.spec.entry import aicpu_entry, ascendc_attrs, kernel_entry, signature_entry
from opbuild.spec.entry_checks import Locator, check_aicore_entry, check_aicpu_entry
from opbuild.spec.ini_agreement import check_agreement
from opbuild.spec.ini_file import Section
from opbuild.spec.kernels import read_kernels, read_tiling, with_calls, with_tiling
from opbuild.spec.node import fields_of
from opbuild.spec.overrides import Settings, SpecLocator, read_info, with_settings
from opbuild.spec.signatures import check_kernel, defines
from opbuild.spec.soc_plans import SocPlan, runs_on_aicpu
from opbuild.spec.sources import Sources
from opbuild.spec.variants import VariantReader

_QUERY_FLAGS = {"check_supported": "needCheckSupport", "op_select_format": "dynamicFormat"}


class ConfigBuilder:
    """Works in two steps, because an entry says which inputs the SoC's tiling reads."""

    def __init__(
        self,
        sources: Sources,
        context: ProjectContext,
        spec: Document,
        prototype: Prototype,
        sourced: SourcedOperator | None,
    ) -> None:
        self._sources = sources
        self._reading = sources.reading
        self._context = context
        self._spec = spec
        self._prototype = prototype
        self._folder = os.path.dirname(spec.file)
        self._is_signature_whole = not spec.lost_member_of("inputs", "outputs", "attrs")
        self._has_all_dtypes = not spec.lost_part_of("inputs", "outputs")

        self._variant_reader = VariantReader(self._reading, prototype)
        self._variant_reader.is_damaged = spec.lost_part_of(
            "variants", "socs", "inputs", "outputs", "attrs"
        )
        self._variants = self._variant_reader.read(spec.fields.get("variants"), [{}])
        self._tiling = read_tiling(self._reading, spec.fields.get("tiling"))
        kernel = spec.fields.get("kernel")
        self._kernels = read_kernels(sources, self._folder, kernel) if kernel else ()
        inherited = context.settings.compile
        # What a repository's own build says comes first, so that `compile` has the last word.
        self._own_options = sourced.kernel_options if sourced else {}
        if sourced:
            inherited = (
                CompileSides(host=sourced.host_options).then(inherited).then(sourced.compile)
            )
        self.compile = read_compile(self._reading, self._folder, spec.fields, inherited)
        self._is_aicpu = runs_on_aicpu(spec.fields)
        self._info = fields_of(spec.fields, "info")
        self._shared_settings = read_info(self._reading, self._info)
        self._signatures: dict[object, tuple[list[Variant], InfoEntry]] = {}

    def without_entry(self, plan: SocPlan) -> SocConfig:
        tiling = read_tiling(self._reading, plan.fields.get("tiling")) or self._tiling
        options = read_compile(self._reading, self._folder, plan.fields, self.compile).kernel
        if plan.soc.family in self._own_options:
            options = self._own_options[plan.soc.family].then(options)
        kernels = (with_options(self._sources, each, options) for each in self._kernels_of(plan))
        return SocConfig(
            soc=plan.soc.family,
            location=plan.section.location if plan.section else plan.soc.location,
            entry={},
            kernels=with_tiling(tuple(with_calls(self._sources, each) for each in kernels), tiling),
            from_overlay=plan.from_overlay,
            chips=self._context.chips_to_test(plan.soc),
        )

    def with_entries(
        self, plans: Sequence[SocPlan], configs: Sequence[SocConfig], value_inputs: Collection[str]
    ) -> tuple[SocConfig, ...]:
        """SoCs mostly repeat one another, so each distinct entry is built and checked once."""
        built: dict[object, SocConfig] = {}
        complete = []
        for plan, config in zip(plans, configs, strict=True):
            source = plan.section.entry if plan.section else None
            key = (config.soc == AICPU, id(source), id(plan.fields) if plan.fields else None)
            if key not in built:
                built[key] = self._with_entry(plan, config, value_inputs)
            twin = built[key]
            complete.append(replace(config, entry=twin.entry, aicpu_columns=twin.aicpu_columns))
        return tuple(complete)

    def unused_columns(self, plans: Sequence[SocPlan]) -> tuple[Column, ...]:
        are_used = any(plan.section is None and "variants" not in plan.fields for plan in plans)
        if are_used or self._variants == [{}] or not self._variant_reader.are_whole(self._variants):
            return ()
        return tuple(columns(signature_entry(self._prototype, self._variants, ())))

    def _with_entry(
        self, plan: SocPlan, config: SocConfig, value_inputs: Collection[str]
    ) -> SocConfig:
        if plan.section is not None and config.soc != AICPU:
            if not self._spec.lost_part_of("inputs", "outputs", "attrs"):
                check_agreement(self._reading, plan.section, self._prototype)
            return self._checked(replace(config, entry=plan.section.entry), plan.section)

        variants, signature = self._signature(plan, config, value_inputs)
        settings, locator = self._settings(plan, config)
        if config.soc == AICPU:
            entry = plan.section.entry if plan.section else None
            if entry is None:
                entry = with_settings(aicpu_entry(self._prototype, variants), settings)
                check_aicpu_entry(self._reading, entry, locator)
            return replace(config, entry=entry, aicpu_columns=tuple(columns(signature)))

        entry = signature
        if config.kernels:
            entry = entry | kernel_entry(config.kernels) | self._query_flags(config.kernels)
            if config.kernels[0].mode == "ascendc":
                entry |= ascendc_attrs(self._prototype)
        elif self._prototype.is_untyped:
            # The only form in which CANN's own libraries leave dtypes out.
            entry = entry | {"dynamicFormat": {"flag": "true"}}
        entry = with_settings(entry, settings)
        check_aicore_entry(self._reading, entry, locator, wants_dtypes=self._has_all_dtypes)
        return self._checked(replace(config, entry=entry), locator)

    def _settings(self, plan: SocPlan, config: SocConfig) -> tuple[Settings, Locator]:
        """A SoC's own settings come last, so that they win over those for several tensors."""
        fields = fields_of(plan.fields, "info")
        settings = read_info(self._reading, fields)
        # op.yaml's settings are for its own kind of core.
        if self._is_aicpu == (config.soc == AICPU):
            inherited = self._shared_settings.items()
            settings = {name: text for name, text in inherited if name not in fields} | settings
            fields = self._info | fields
        return settings, SpecLocator(self._prototype, config.location, fields)

    def _signature(
        self, plan: SocPlan, config: SocConfig, value_inputs: Collection[str]
    ) -> tuple[list[Variant], InfoEntry]:
        node = plan.fields.get("variants")
        key = (id(node.raw) if node else None, *value_inputs)
        if key not in self._signatures:
            variants = self._variant_reader.read(node, self._variants)
            variants = self._variant_reader.resolve(variants, config.soc, config.location)
            self._signatures[key] = (
                variants,
                signature_entry(self._prototype, variants, value_inputs),
            )
        return self._signatures[key]

    def _query_flags(self, kernels: tuple[Kernel, ...]) -> InfoEntry:
        """CANN calls a kernel file's optional functions only if the entry says to."""
        return {
            group: {"flag": "true"}
            for function, group in _QUERY_FLAGS.items()
            if any(defines(self._sources, kernel.file, function) for kernel in kernels)
        }

    def _kernels_of(self, plan: SocPlan) -> tuple[Kernel, ...]:
        is_aicpu = plan.soc.family == AICPU
        if "kernel" not in plan.fields:
            inherited = self._kernels if is_aicpu == self._is_aicpu else ()
            if self._kernels and not inherited:
                self._report_wrong_core(plan, "op.yaml's kernel")
            if plan.section is not None and len(inherited) == 1:
                return (self._as_named_by(plan.section, inherited[0]),)
            return inherited
        if runs_on_aicpu(plan.fields) != is_aicpu:
            self._report_wrong_core(plan, "this kernel")
        return read_kernels(self._sources, self._folder, plan.fields["kernel"])

    def _report_wrong_core(self, plan: SocPlan, subject: str) -> None:
        message = f"{subject} cannot run on {plan.soc.family}"
        hint = "AI CPU kernels, and only they, have `mode: aicpu` and the SoC name aicpu"
        self._reading.report("wrong-core", plan.soc.location, message, hint)

    def _as_named_by(self, section: Section, kernel: Kernel) -> Kernel:
        """An INI may give its SoC another file, or another function, beside op.yaml's kernel."""
        if kernel.mode not in ("dsl", "tik"):
            return kernel
        module, entry = self._names_in(section.entry)
        file = os.path.join(os.path.dirname(kernel.file), f"{module}.py")
        if (file, entry) == (kernel.file, kernel.entry) or not self._reading.exists(file):
            return kernel
        helpers = tuple(sorted(self._sources.helpers_of(file)))
        at = section.locate("opInterface", "value")
        return replace(kernel, file=file, entry=entry, helpers=helpers, location=at)

    def _names_in(self, entry: InfoEntry) -> tuple[str, str]:
        derived = snake_case(self._spec.fields["op"].text)
        module = entry.get("opFile", {}).get("value", derived)
        return module, entry.get("opInterface", {}).get("value", derived)

    def _checked(self, config: SocConfig, source: Locator) -> SocConfig:
        is_named = not self._spec.lost_part_of("op")
        if is_named and config.kernels and config.kernels[0].mode in ("dsl", "tik"):
            self._check_entry_finds_kernel(config, source)
        for kernel in config.kernels if self._is_signature_whole else ():
            check_kernel(self._sources, kernel, config.entry)
        return config

    def _check_entry_finds_kernel(self, config: SocConfig, source: Locator) -> None:
        actual = kernel_entry(config.kernels)
        for group, sought in zip(
            ("opFile", "opInterface"), self._names_in(config.entry), strict=True
        ):
            name = actual[group]["value"]
            if sought != name:
                message = f"CANN would look for '{sought}', but the kernel is '{name}'"
                hint = f"set {group}.value={name}"
                self._reading.report("kernel-name", source.locate(group, "value"), message, hint)
