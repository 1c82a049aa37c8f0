"""Imports public Ascend C projects, and tests each against its maths with `doit ut`.

    python benchmarks/ascendc_projects.py PROJECTS.json CHECKOUTS [--others] [--only TEXT]

PROJECTS.json has a list `kernels` of {"repo": "owner/name", "dir": ...}, and CHECKOUTS has each
repository as `owner+name`. No source is changed. Every dtype runs on every chip that the project
names, at one round and one odd size. `--others` takes the projects that the list leaves out.
"""

import argparse
import json
import math
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from ascendc_maths import MATHS, Maths
from import_ascendc import listed_projects
from suite_runs import NoReport, run_doit

from opbuild.importers.importing import import_source
from opbuild.model.diagnostic import UserError
from opbuild.store.places import COMPILE_CACHE
from opbuild.testing.results import CaseResult, errors_in

APPROXIMATION = 2**-7
GOLDEN = """import math
import numpy as np

def sigmoid(x):
    return 1 / (1 + np.exp(-x))

def golden(**given):
    a, b, c, d = [*(given.pop(name) for name in {inputs}), None, None, None][:4]
    axes, dim = given.get("axes"), given.get("dim")
    return {formula}
"""


def maths_of(name: str) -> Maths | None:
    plain = re.sub(r"^\d+|[^a-z0-9]", "", name.lower())
    return MATHS.get(plain) or MATHS.get(re.sub(r"(custom|example|v\d)$", "", plain))


def case_of(maths: Maths, inputs: list[str], shape: list[int]) -> dict[str, Any]:
    data = {name: {"shape": shape} | maths.inputs.get(at, {}) for at, name in enumerate(inputs)}
    size = math.prod(shape)
    attrs = {name: size if value == "size" else value for name, value in maths.attrs.items()}
    tolerance = {"tolerance": APPROXIMATION} if maths.is_approximated else {}
    return {"inputs": data, "attrs": attrs, **tolerance}


def write_tests(folder: Path, maths: Maths) -> None:
    spec = (folder / "op.yaml").read_text()
    if not maths.trusts_inference:
        (folder / "op.yaml").write_text(spec.replace("opdef, infer, tiling", "opdef, tiling"))
    inputs = list(yaml.safe_load(spec)["inputs"])
    cases = {
        "x".join(map(str, shape)) + "_elements": case_of(maths, inputs, shape)
        for shape in maths.shapes
    }
    (folder / "tests.yaml").write_text(json.dumps({"cases": cases}, indent=1))
    (folder / "golden.py").write_text(GOLDEN.format(inputs=inputs, formula=maths.formula))


def run_cases(source: Path, project: Path, cache: Path) -> list[CaseResult]:
    """Raises UserError or NoReport if no case could be run."""
    if not (project / "operators").exists():
        import_source(source, project, cache=cache)
        (project / COMPILE_CACHE).parent.mkdir(parents=True, exist_ok=True)
        (project / COMPILE_CACHE).symlink_to(cache)
    for folder in (project / "operators").iterdir():
        maths = maths_of(folder.name)
        if maths is None:
            raise UserError(f"the maths of {folder.name} is not known")
        write_tests(folder, maths)
    cases = run_doit(project, "ut", ["ut", "jobs=1"])
    if not cases:
        raise UserError("the report has no case")
    return cases


def problems(cases: list[CaseResult]) -> Iterator[str]:
    """The first error of each failing case, once for each line."""
    seen: dict[tuple[str, str, int], list[tuple[str, str]]] = {}
    for case in cases:
        errors = errors_in(case["findings"])
        if case["status"] != "passed" and errors:
            first = errors[0]
            label = f"{case['soc']} {'/'.join(case['variant'].values())} {case['name']}"
            # The mismatches of one file count as one problem.
            line = 0 if first["code"] == "mismatch" else first["line"]
            place = (first["code"], Path(first["file"]).name, line)
            seen.setdefault(place, []).append((label, first["message"]))
    for (code, file, line), found in seen.items():
        label, message = found[0]
        yield f"{len(found)} {code} {file}:{line} [{label}] {message[:300]}"


def sources(arguments: argparse.Namespace) -> list[Path]:
    listed = [arguments.checkouts / name for name in listed_projects(arguments.listing)]
    if not arguments.others:
        return listed
    folders = sorted(kernels.parent for kernels in arguments.checkouts.rglob("op_kernel"))
    return [
        folder
        for folder in folders
        if folder not in listed and maths_of(folder.name) and (folder / "op_host").is_dir()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("listing", type=Path)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--others", action="store_true")
    parser.add_argument("--only", default="", help="a pattern for the projects' paths")
    parser.add_argument("--keep", type=Path, help="leave the imported projects in this folder")
    arguments = parser.parse_args()

    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        workplace = (arguments.keep or Path(scratch)).absolute()
        for source in sources(arguments):
            name = source.relative_to(arguments.checkouts)
            if not re.search(arguments.only, str(name)):
                continue
            try:
                cases = run_cases(source, workplace / "+".join(name.parts), workplace / "cache")
            except (UserError, NoReport) as error:
                totals["did not run"] += 1
                print(f"{name}: {error}", flush=True)
                continue
            statuses = Counter(case["status"] for case in cases)
            is_clean = not {"failed", "unsupported"} & set(statuses)
            totals["pass every case" if is_clean else "have findings"] += 1
            print(f"{name}: {dict(statuses)}", *problems(cases), sep="\n    ", flush=True)
    print(dict(totals))


if __name__ == "__main__":
    main()
