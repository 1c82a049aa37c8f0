"""The files that every project has, and the settings of the project that is being added to."""

import json
import re
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from opbuild.importers.rendering import SCHEMAS, render
from opbuild.importers.staging import StagingFolder
from opbuild.importers.yaml_text import Verbatim, yaml_text
from opbuild.model.diagnostic import UserError
from opbuild.model.releases import NEWEST_RELEASE, Number, release_name, release_of
from opbuild.model.soc import ChipTable
from opbuild.spec.context import ProjectContext
from opbuild.spec.document import find_yaml
from opbuild.spec.project import SpecError, read_context
from opbuild.spec.reading import Reading
from opbuild.spec.schema import SCHEMA_FOLDER

DEFAULT_SOCS = ("ascend910b",)
REQUIREMENTS = "requirements-opbuild.txt"

_EDITED_SCHEMAS = ("opbuild", "op", "overlay", "tests")


def is_project(folder: Path) -> bool:
    return find_yaml(Reading(folder), "opbuild") is not None


def context_of(project: Path) -> ProjectContext:
    context, diagnostics = read_context(project)
    if errors := [item for item in diagnostics if item.severity == "error"]:
        raise SpecError(project, errors)
    return context


def stage_project(
    stage: StagingFolder,
    vendor: str | None,
    socs: Sequence[str],
    *,
    cann: Number = NEWEST_RELEASE.number,
    allows_unknown: bool = False,
) -> ProjectContext:
    """Writes what the project lacks. `vendor`, `socs` and `cann` count only for a new one."""
    for name in _EDITED_SCHEMAS:
        file = f"{name}.schema.json"
        stage.write_if_absent(f"{SCHEMAS}/{file}", (SCHEMA_FOLDER / file).read_bytes())
    stage.write_if_absent("dodo.py", render("project/dodo.py"))
    if is_project(stage.project):
        return context_of(stage.project)

    settings = {
        "vendor": vendor or vendor_name(stage.project),
        "version": Verbatim("0.1.0"),
        "cann": Verbatim(release_name(cann)),
        "socs": list(socs or DEFAULT_SOCS),
    }
    if allows_unknown and not all(map(ChipTable(release=release_of(cann)).find, socs)):
        settings["allow"] = ["unknown-soc"]
    stage.write("opbuild.yaml", render("project/opbuild.yaml", settings=yaml_text(settings)))
    stage.write_if_absent(".gitignore", render("project/gitignore"))
    stage.write_if_absent(".github/workflows/operators.yml", render("project/workflow.yml"))
    stage.write_if_absent(
        REQUIREMENTS, render("project/requirements.txt", requirement=requirement())
    )
    return checked_context(stage.root)


def checked_context(root: Path) -> ProjectContext:
    """For settings that came from the command line, so that no line of a file is to blame."""
    try:
        return context_of(root)
    except SpecError as error:
        raise UserError("; ".join(f"{d.message}: {d.hint}" for d in error.diagnostics)) from None


def vendor_name(project: Path) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", project.resolve().name.lower()).strip("_")[:64]
    return name if name[:1].isalpha() else "customize"


def requirement() -> str | None:
    """How another machine can install this very opbuild, if it came from a public address."""
    try:
        origin = json.loads(distribution("opbuild").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return None
    return requirement_from(origin)


def requirement_from(origin: dict[str, object]) -> str | None:
    """`origin` is the installer's direct_url.json."""
    url, repository = str(origin.get("url", "")), origin.get("vcs_info")
    if not url.startswith(("https://", "http://", "ssh://")):
        return None
    if isinstance(repository, dict):
        url = f"{repository['vcs']}+{url}@{repository['commit_id']}"
    below = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"opbuild @ {url}{below}"
