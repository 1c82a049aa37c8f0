"""Reads op.yaml and its overlays into one operator."""

import os.path

from msgspec.structs import replace

from opbuild.expr import check_operator, value_dependencies
from opbuild.model.compile_options import CompileOptions
from opbuild.model.operator import AICPU, HostCode, Kernel, Operator, SocConfig
from opbuild.model.releases import release_of
from opbuild.model.sources import SourcedOperator
from opbuild.spec.consistency import check_consistency
from opbuild.spec.context import ProjectContext
from opbuild.spec.deployment import check_deployment
from opbuild.spec.document import Document
from opbuild.spec.kernels import read_file_name, read_tiling
from opbuild.spec.node import (
    Fields,
    expression_of,
    fields_of,
    items_of,
    scalar_node,
    text_of,
    value_of,
)
from opbuild.spec.overlays import SocName
from opbuild.spec.plugin_coverage import check_shipped_plugins
from opbuild.spec.plugins import find_plugin_files, read_plugins
from opbuild.spec.prototype import read_prototype
from opbuild.spec.reading import Reading
from opbuild.spec.soc_configs import ConfigBuilder
from opbuild.spec.soc_plans import plan_socs
from opbuild.spec.sources import Sources
from opbuild.spec.variants import variant_names
from opbuild.spec.vocabulary import read_allow
from opbuild.spec.waivers import read_comment_waivers, read_listed_waivers


def read_operator(
    sources: Sources,
    context: ProjectContext,
    spec: Document,
    overlays: list[SocName],
    sourced: SourcedOperator | None = None,
) -> Operator:
    reading, fields, folder = sources.reading, spec.fields, os.path.dirname(spec.file)
    # A stand-in for a type that is missing or refused, so that the rest is still checked.
    fields.setdefault("op", scalar_node(spec.file, "the operator"))
    plans = plan_socs(reading, context, spec, overlays)
    scopes = [fields, *(plan.fields for plan in plans)]
    variants = variant_names(scope["variants"] for scope in scopes if "variants" in scope)
    prototype = read_prototype(reading, fields, variants)
    builder = ConfigBuilder(sources, context, spec, prototype, sourced)

    hooks = read_file_name(reading, folder, fields["hooks"]) if "hooks" in fields else None
    if hooks is not None:
        sources.python(hooks)
    allow = items_of(fields, "allow")
    operator = Operator(
        type=fields["op"].text,
        folder=folder,
        location=fields["op"].location,
        prototype=prototype,
        socs=tuple(builder.without_entry(plan) for plan in plans),
        doc=text_of(fields, "doc"),
        host=_read_host(reading, folder, fields_of(fields, "host"), builder.compile.host),
        simplified_key=expression_of(fields, "simplified_key"),
        hooks=hooks,
        allow=read_allow(reading, [item for item in allow if not item.is_mapping]),
        unused_columns=builder.unused_columns(plans),
    )
    if sourced:
        host = replace(operator.host, by_soc=sourced.host_sources)
        operator = replace(operator, host=host, home=sourced.home)
    listed = read_listed_waivers(reading, folder, (item for item in allow if item.is_mapping))
    operator = replace(operator, waivers=(*listed, *read_comment_waivers(sources, operator.socs)))
    if "plugins" in fields and not spec.lost_part_of("inputs", "outputs", "attrs", "plugins"):
        plugins = read_plugins(reading, fields_of(fields, "plugins"), operator)
        operator = replace(operator, plugins=plugins)
    _check_has_socs(reading, spec, operator)

    drafts = operator.socs
    operator = replace(operator, socs=builder.with_entries(plans, drafts, value_inputs=()))
    # Checking an expression needs the entries' dtypes, and entries name the inputs that it reads.
    reading.diagnostics += check_operator(operator, reading.lost_names)
    _check_unused_tiling(reading, spec, operator)
    if not spec.dropped:
        reading.diagnostics += check_consistency(operator, prototype)
    dependencies = value_dependencies(operator)
    if value_inputs := (*dependencies.infer, *dependencies.tiling):
        operator = replace(operator, socs=builder.with_entries(plans, drafts, value_inputs))
    if not spec.dropped and operator.is_packaged:
        release = release_of(context.settings.cann)
        reading.diagnostics += check_deployment(sources, operator, prototype, release)
        reading.diagnostics += check_shipped_plugins(operator, prototype)
    return operator


def _read_host(reading: Reading, folder: str, fields: Fields, options: CompileOptions) -> HostCode:
    files = [read_file_name(reading, folder, item) for item in items_of(fields, "files")]
    for key in ("provides", "execute"):
        if not files and value_of(fields, key) and "files" not in reading.lost_names:
            hint = "list the C++ that holds it under `files`"
            reading.report("bad-value", fields[key].key_location, "no file provides this", hint)
    return HostCode(
        files=tuple(filter(None, files)),
        provides=tuple(value_of(fields, "provides", ())),
        execute=text_of(fields, "execute") or None,
        plugin_files=find_plugin_files(reading, filter(None, files)),
        builtin=bool(value_of(fields, "builtin")),
        compile=options if files else CompileOptions(),
    )


def _check_unused_tiling(reading: Reading, spec: Document, operator: Operator) -> None:
    """Tiling is checked with its kernel, so here it gets a stand-in for one."""
    kernels = (kernel for config in operator.socs for kernel in config.kernels)
    if "tiling" not in spec.fields or any(kernel.mode != AICPU for kernel in kernels):
        return
    at = spec.fields["tiling"].key_location
    kernel = Kernel("tik", "", "", at, tiling=read_tiling(reading, spec.fields["tiling"]))
    tiled = replace(operator, socs=(*operator.socs, SocConfig("", at, {}, (kernel,))))
    reading.diagnostics += check_operator(tiled, reading.lost_names)
    if not spec.lost_part_of("kernel", "socs"):
        hint = "tiling goes with a DSL, TIK or Ascend C kernel; add one, or remove this"
        reading.report("unused-tiling", at, "no kernel uses this tiling", hint, "warning")


def _check_has_socs(reading: Reading, spec: Document, operator: Operator) -> None:
    socs = spec.fields.get("socs")
    if socs is not None and not operator.socs and not socs.value and "kernel" in spec.fields:
        hint = "name a SoC, or leave `socs` out to mean every SoC of the project"
        reading.report("bad-value", socs.key_location, "the kernel is built for no SoC", hint)
