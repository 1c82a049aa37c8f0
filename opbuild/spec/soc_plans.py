"""Decides which SoCs an operator has, and which file speaks for each.

The priority is the vendor's: an entry under `socs:` (AddConfig) replaces a file under soc/
(REGISTER_OP_AICORE_CONFIG) whole. Project SoCs that neither names get op.yaml as it is.
"""

import msgspec

from opbuild.model.diagnostic import Location
from opbuild.model.operator import AICPU
from opbuild.model.record import Record
from opbuild.spec.context import ProjectContext
from opbuild.spec.document import Document, read_document
from opbuild.spec.ini_file import Section
from opbuild.spec.node import Fields, Node, items_of, text_of
from opbuild.spec.overlays import IniReader, SocName, add_once, is_ini, read_soc_name
from opbuild.spec.reading import Reading


class SocPlan(Record, frozen=True):
    soc: SocName
    # The keys that differ from op.yaml's, or else the whole entry from an INI.
    fields: Fields = msgspec.field(default_factory=dict)
    section: Section | None = None
    from_overlay: bool = False


def plan_socs(
    reading: Reading, context: ProjectContext, spec: Document, overlays: list[SocName]
) -> list[SocPlan]:
    named = _named_in_spec(reading, context, spec.fields.get("socs"))
    plans = named if "socs" in spec.fields else _default_plans(context, spec)
    inis = IniReader(reading)
    for overlay in overlays:
        # A shadowed file is read all the same, so that its mistakes do not wait for it to count.
        plan = _read_overlay(reading, inis, overlay, spec)
        if winner := named.get(overlay.family):
            if not winner.from_overlay:
                _warn_shadowed(reading, overlay, winner.soc.location)
        elif plan is not None:
            plans[overlay.family] = plan
    return [plans[family] for family in sorted(plans)]


def _named_in_spec(
    reading: Reading, context: ProjectContext, socs: Node | None
) -> dict[str, SocPlan]:
    if socs is None:
        return {}
    if socs.is_list:
        entries = [(item.text, item.location, Fields()) for item in socs.each()]
    else:
        nodes = socs.fields()
        # SoCs that are aliases of one another share their fields.
        distinct = {id(node.raw): node for node in nodes.values()}
        shared = {key: node.fields() for key, node in distinct.items()}
        entries = [(word, node.key_location, shared[id(node.raw)]) for word, node in nodes.items()]
    seen: dict[str, SocName] = {}
    plans = {}
    for word, at, fields in entries:
        soc = read_soc_name(reading, context.chips, word, at)
        if soc is not None and add_once(reading, seen, soc):
            plans[soc.family] = SocPlan(soc, fields)
    return plans


def _default_plans(context: ProjectContext, spec: Document) -> dict[str, SocPlan]:
    at = spec.fields["op"].location
    families = [AICPU] if runs_on_aicpu(spec.fields) else context.families
    return {family: SocPlan(SocName(family, family, at)) for family in families}


def runs_on_aicpu(fields: Fields) -> bool:
    return any(text_of(item.fields(), "mode") == AICPU for item in items_of(fields, "kernel"))


def _read_overlay(
    reading: Reading, inis: IniReader, overlay: SocName, spec: Document
) -> SocPlan | None:
    if not is_ini(overlay):
        document = read_document(reading, overlay.location.file, "overlay")
        if document is None:
            return None
        _check_not_emptied(reading, overlay, document)
        return SocPlan(overlay, document.fields, from_overlay=True)
    plan, op_type = None, spec.fields["op"].text
    for section in inis.read(overlay):
        if section.op_type == op_type or spec.lost_part_of("op"):
            plan = SocPlan(overlay, section=section, from_overlay=True)
        else:
            message = f"this section is for {section.op_type}, but op.yaml declares {op_type}"
            hint = f"rename it to [{op_type}], or move it to that operator's folder"
            reading.report("wrong-section", section.location, message, hint)
    return plan


def _check_not_emptied(reading: Reading, overlay: SocName, document: Document) -> None:
    """An overlay that lost its text would give its SoC all the dtypes of op.yaml."""
    is_meant = document.has_braces and not document.fields
    if not (is_meant or document.dropped or any(node.value for node in document.fields.values())):
        message = f"the overlay is empty, so {overlay.family} would get all that op.yaml declares"
        hint = "restore its settings; if op.yaml is right for this SoC, write {} in the file"
        reading.report("empty-overlay", overlay.location, message, hint)


def _warn_shadowed(reading: Reading, overlay: SocName, winner: Location) -> None:
    message = f"this file has no effect: `socs:` names {overlay.family} as well, at {winner}"
    hint = "that entry replaces the file whole; remove one of the two"
    reading.report("overlay-shadowed", overlay.location, message, hint, "warning")
