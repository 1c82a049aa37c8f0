"""Show the project's operators, or all that one of them declares.

With --input, also verify, infer and tile the operator for those tensors.
"""

import argparse

from opbuild.cli.project_option import add_project_option, open_registry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("op", nargs="?", metavar="OP", help="an operator type")
    parser.add_argument("--soc", help="only this SoC; with --input, the chip to tile for")
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="NAME=DTYPE[DIMS]",
        help="such as x=float16[8,-1] or x=half[1,3,8,8]:NC1HWC0 or axes=int32[2]=0,1; "
        "repeat a name for a dynamic input",
    )
    parser.add_argument(
        "--attr", action="append", default=[], metavar="NAME=VALUE", help="the value is YAML"
    )
    add_project_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from opbuild.cli import trying
    from opbuild.model.diagnostic import UserError
    from opbuild.registry import summary
    from opbuild.registry.resolution import find_chip, find_config

    registry = open_registry(arguments, arguments.op)
    is_tried = arguments.input or arguments.attr
    if arguments.op is None:
        if is_tried:
            raise UserError("--input and --attr need an operator")
        lines = summary.overview(registry, arguments.soc)
    elif is_tried:
        op = registry.create(arguments.op, arguments.op)
        lines = trying.results(op, arguments.input, arguments.attr, arguments.soc)
    else:
        operator = registry.operator(arguments.op)
        configs = operator.socs
        if arguments.soc:
            configs = (find_config(operator, find_chip(registry.chips, arguments.soc)),)
        lines = summary.details(operator, configs)
    print("\n".join(lines))
    return 0
