"""Say whether an operator takes a dtype and format on a SoC, and if not, which fact stops it.

The exit status is 0 only if the request resolves on every SoC asked about.
"""

import argparse

from opbuild.cli.project_option import add_project_option, open_registry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("op", metavar="OP", help="an operator type")
    parser.add_argument("--soc", help="by default, each SoC that the operator declares")
    for aspect in ("dtype", "format"):
        parser.add_argument(
            f"--{aspect}",
            action="append",
            default=[],
            metavar="[TENSOR=]NAME",
            help=f"a tensor's {aspect}; with no tensor, the first input's, or a list in order",
        )
    add_project_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from opbuild.registry import OperatorError, summary
    from opbuild.registry.resolution import find_chip, find_config, request_from_words

    registry = open_registry(arguments, arguments.op)
    operator = registry.operator(arguments.op)
    socs = [arguments.soc] if arguments.soc else [config.soc for config in operator.socs]
    refused = not socs
    for soc in socs:
        chip = find_chip(registry.chips, soc)
        try:
            config = find_config(operator, chip)
            request = request_from_words(operator, config, arguments.dtype, arguments.format)
            resolution = registry.resolve(operator.type, soc, request)
        except OperatorError as error:
            if not error.code.startswith("unsupported"):
                raise
            refused = True
            print(f"no: {error.message}\n  declared at {error.location}")
        else:
            print(f"yes: {operator.type} resolves on {config.soc}")
            print("\n".join(summary.soc_details(operator, config, resolution.columns)))
    return int(refused)
