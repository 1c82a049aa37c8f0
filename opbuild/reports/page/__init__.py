"""The report as one HTML file that needs no other."""

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2

from opbuild.model.project import Project
from opbuild.parallel import forked_map
from opbuild.reports.networks.fragment import network_fragment
from opbuild.reports.networks.results import NetworkResult, why_it_fails
from opbuild.reports.page import figures, reference
from opbuild.reports.page.views import Tally, operator_views
from opbuild.reports.results import (
    STATUSES,
    Report,
    Stage,
    case_title,
    case_warnings,
    project_warnings,
)
from opbuild.reports.stages import read_json
from opbuild.store.atomic import write_atomically

PAGE = "index.html"

# Past this, the operators' own pages are compressed, and the browser builds only the one in view.
_MAX_PLAIN_CHARACTERS = 2**20


def write_page(
    folder: Path,
    reports: Mapping[Stage, Report],
    project: Project | None,
    networks: Sequence[Path] = (),
    caveats: Sequence[str] = (),
    *,
    strict: bool = False,
    jobs: int = 1,
) -> None:
    """`networks` are their JSON reports, and `caveats` say what the run left out."""
    operators = operator_views(reports, project)
    template = _environment().get_template("operator.html.j2")
    with forked_map(lambda view: template.render(op=view), operators, jobs) as rendered:
        sections = {view.name: text for view, text in zip(operators, rendered, strict=True)}
    is_large = sum(map(len, sections.values())) > _MAX_PLAIN_CHARACTERS
    cases = (case for report in reports.values() for case in report["cases"])
    script = _asset("page.js")
    text = (
        _environment()
        .get_template("index.html.j2")
        .render(
            settings=project and project.settings,
            caveats=caveats,
            tallies={stage: Tally.of(report["cases"]) for stage, report in reports.items()},
            operators=operators,
            socs=sorted({soc for view in operators for soc in view.matrix}),
            networks=[_network(file, strict) for file in networks],
            warnings=[*project_warnings(reports.values()), *case_warnings(cases)],
            strict=strict,
            sections=() if is_large else sections.values(),
            packed=_packed(sections) if is_large else "",
            style=_asset("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    write_atomically(folder / PAGE, text.encode(errors="replace"))


def _network(file: Path, strict: bool) -> dict[str, object]:
    result = read_json(file, NetworkResult)
    fails = why_it_fails(result, strict=strict)
    return {**result, "fails": fails, "fragment": network_fragment(result)}


def _packed(sections: Mapping[str, str]) -> str:
    content = json.dumps(list(sections.items())).encode()
    return base64.b64encode(gzip.compress(content, compresslevel=6, mtime=0)).decode()


def _asset(name: str) -> str:
    return files(__name__).joinpath("templates", name).read_text()


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"STATUSES": STATUSES, "figures": figures, "reference": reference}
    environment.filters |= {
        "case_title": case_title,
        "size": figures.size,
        "grouped": figures.grouped,
    }
    return environment
