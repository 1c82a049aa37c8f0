"""Take over a vendor project, an installed package, ops-info files or msopgen IR.

Nothing is overwritten, the source is only read, and a failed import writes nothing.
"""

import argparse
from pathlib import Path

from opbuild.model.releases import NEWEST_RELEASE, Number, parse_release


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="a folder, or one file")
    parser.add_argument(
        "--into",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="the project, which is created if DIR has none (default: this folder)",
    )
    parser.add_argument(
        "--op", action="append", default=[], metavar="TYPE", help="only this operator; repeatable"
    )
    parser.add_argument(
        "--soc", action="append", default=[], help="the SoC of files that name none; repeatable"
    )
    parser.add_argument("--vendor", help="a new project's vendor (default: the source's)")
    parser.add_argument(
        "--cann",
        type=_release,
        default=NEWEST_RELEASE.number,
        metavar="RELEASE",
        help=f"a new project's CANN release, such as 8.3.RC2 (default: {NEWEST_RELEASE.name})",
    )
    parser.add_argument(
        "--cache", type=Path, metavar="DIR", help="for compiled C++ (default: the user's)"
    )


def _release(text: str) -> Number:
    number = parse_release(text)
    if number is None:
        raise argparse.ArgumentTypeError(f"'{text}' is not a CANN release: write it like 8.5.0")
    return number


def run(arguments: argparse.Namespace) -> int:
    from opbuild.importers.importing import import_source
    from opbuild.importers.summary import summary

    result = import_source(
        arguments.source,
        arguments.into,
        op_types=arguments.op,
        socs=arguments.soc,
        vendor=arguments.vendor,
        cann=arguments.cann,
        cache=arguments.cache,
    )
    print(summary(result))
    return 0
