"""Plants faults in correct kernels, and counts those that generated cases alone catch.

python benchmarks/mutants.py [--mutants FILE] [-k OPERATOR] [doit variables]

A list of mutants names examples, or operators in the folder `operators` beside the list.
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import yaml
from suite_runs import NoReport, run_doit

from opbuild.reports.results import CaseResult, errors_in

REPOSITORY = Path(__file__).parents[1]


def run_cases(root: Path, variables: list[str]) -> list[CaseResult]:
    """The cases of a run of `doit st`, or none if it stopped before its report."""
    try:
        return run_doit(root, "st", ["st", *variables])
    except NoReport as error:
        print(error, file=sys.stderr)
        return []


def errors(cases: list[CaseResult]) -> dict[str, str]:
    """The first message of each error code among the failed cases."""
    messages: dict[str, str] = {}
    for case in cases:
        if case["status"] == "failed":
            for finding in errors_in(case["findings"]):
                messages.setdefault(finding["code"], finding["message"])
    return messages


def verdict(cases: list[CaseResult], is_equivalent: bool) -> str:
    codes = errors(cases)
    if not cases or "compile-error" in codes:
        return "not built"
    if codes:
        return "caught"
    return "equivalent" if is_equivalent else "SURVIVED"


def print_evidence(cases: list[CaseResult]) -> None:
    statuses = Counter(case["status"] for case in cases)
    print("    " + ", ".join(f"{count} {status}" for status, count in statuses.items()))
    for code, message in errors(cases).items():
        print(f"    {code}: {message.splitlines()[0]}")
    sys.stdout.flush()


def lay_out(root: Path, folder: str, own_operators: Path) -> None:
    """A project of one operator. An example's tests.yaml is emptied; the others' have no cases."""
    shutil.rmtree(root / "operators", ignore_errors=True)
    if (own_operators / folder).is_dir():
        shutil.copytree(own_operators / folder, root / "operators" / folder)
    else:
        shutil.copytree(REPOSITORY / "operators" / folder, root / "operators" / folder)
        (root / "operators" / folder / "tests.yaml").write_text("")
    shutil.copy(REPOSITORY / "dodo.py", root)
    socs = "ascend910b" if (own_operators / folder).is_dir() else "ascend910b, ascend310p"
    (root / "opbuild.yaml").write_text(f"vendor: mutants\nversion: 1\nsocs: [{socs}]")


def try_mutants(
    root: Path, name: str, mutants: list[list[str]], variables: list[str]
) -> Iterator[str]:
    """Yields the verdict on each mutant of one file, once the original has passed."""
    cases = run_cases(root, variables)
    print(f"{name}: the original")
    print_evidence(cases)
    if errors(cases) or not any(case["status"] == "passed" for case in cases):
        sys.exit(f"the original {name} does not pass")

    file = root / "operators" / name
    original = file.read_text()
    for old, new, *equivalence in mutants:
        if old not in original:
            sys.exit(f"{name} no longer has {old!r}")
        file.write_text(original.replace(old, new, 1))
        cases = run_cases(root, variables)
        outcome = verdict(cases, bool(equivalence))
        print(f"{name}: {old!r} -> {new!r}: {outcome}")
        print_evidence(cases)
        yield outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=Path, default=REPOSITORY / "benchmarks/mutants.yaml")
    parser.add_argument("-k", default="", help="only files whose path has this text")
    parser.add_argument("variables", nargs="*")
    arguments = parser.parse_args()

    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for name, mutants in yaml.safe_load(arguments.mutants.read_text()).items():
            if arguments.k in name:
                lay_out(
                    Path(scratch), name.partition("/")[0], arguments.mutants.parent / "operators"
                )
                verdicts.update(try_mutants(Path(scratch), name, mutants, arguments.variables))
    changed = verdicts["caught"] + verdicts["SURVIVED"]
    print(f"caught {verdicts['caught']} of {changed} mutants that change behaviour")
    print(f"not counted: {verdicts['equivalent']} equivalent, {verdicts['not built']} not built")


if __name__ == "__main__":
    main()
