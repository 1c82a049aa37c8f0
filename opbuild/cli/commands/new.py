"""Add an operator with a kernel, golden.py and tests that pass at once."""

import argparse
from pathlib import Path

from opbuild.cli.project_option import add_project_option, project_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("op", metavar="OpType", help="the operator's type, such as ScaleRows")
    parser.add_argument("--mode", required=True, choices=("dsl", "tik", "ascendc", "aicpu"))
    parser.add_argument(
        "--ir", type=Path, metavar="FILE.json", help="take the signature from msopgen's IR"
    )
    add_project_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from opbuild.importers.scaffold import new_operator
    from opbuild.spec.op_types import is_built_in

    for file in new_operator(project_root(arguments), arguments.op, arguments.mode, arguments.ir):
        print(f"wrote {file}")
    if is_built_in(arguments.op):
        print(
            f"warning: once installed, this replaces CANN's own {arguments.op} in every model. "
            "op.yaml allows that; rename the operator if you do not mean to."
        )
    print("Run `doit`, then put your own formula in the kernel and in golden.py.")
    return 0
