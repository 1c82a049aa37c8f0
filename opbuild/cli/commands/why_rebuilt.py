"""Say why a doit task ran the last time that it did."""

import argparse

from opbuild.cli.project_option import add_project_option, project_root
from opbuild.model.diagnostic import UserError, suggest
from opbuild.store.records import PARTIAL, read_record, record_file, recorded_names

_MAX_REASONS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", help="such as package, ut:add_custom, or ut for every operator")
    add_project_option(parser)


def run(arguments: argparse.Namespace) -> int:
    root, task = project_root(arguments), arguments.task
    oldest_first = sorted(
        recorded_names(root), key=lambda n: record_file(root, n).stat().st_mtime_ns
    )
    latest = {name.removesuffix(PARTIAL): name for name in oldest_first}
    chosen = sorted(name for name in latest if task in (name, name.partition(":")[0]))
    if not chosen:
        hint = suggest(task, sorted(latest)) if latest else "run `doit` first"
        raise UserError(f"there is no record that '{task}' ran; {hint}")

    for name in chosen:
        record = read_record(root, latest[name])
        reasons = record["reasons"] if record else ["its record is damaged"]
        print(f"{name}:")
        for reason in reasons[:_MAX_REASONS]:
            print(f"  {reason}")
        if len(reasons) > _MAX_REASONS:
            print(f"  and {len(reasons) - _MAX_REASONS} more")
    return 0
