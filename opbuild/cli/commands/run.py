"""Build a host program, and run it with its kernels in the simulator.

Its AscendCL calls, its launches and the aclnn functions of the project's operators are checked.
The program's own arguments follow `--`.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=".asc or .cpp")
    parser.add_argument("--soc", help="the chip (the project's first, or else ascend910b)")
    parser.add_argument(
        "-I", dest="include", action="append", default=[], type=Path, metavar="DIR", help="headers"
    )
    parser.add_argument(
        "-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]", help="a macro"
    )
    parser.add_argument(
        "--project", type=Path, metavar="DIR", help="the project whose operators it calls"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the findings here too")
    parser.set_defaults(passed_on=[])


def run(arguments: argparse.Namespace) -> int:
    from opbuild.cli.programs import run_from_command_line

    return run_from_command_line(arguments)
