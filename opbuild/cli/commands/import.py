"""Take over a vendor project, an installed package, ops-info files or msopgen IR.

Nothing is overwritten, the source is only read, and a failed import writes nothing.
"""

import argparse
import os
from pathlib import Path

from opbuild.model.releases import NEWEST_RELEASE, Number, parse_release
from opbuild.store.places import COMPILE_CACHE_VARIABLE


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
        "--in-place",
        action="store_true",
        help="copy nothing: each build reads the Ascend C operators where they lie",
    )
    parser.add_argument(
        "--op", action="append", default=[], metavar="TYPE", help="only this operator; repeatable"
    )
    parser.add_argument(
        "--soc",
        action="append",
        default=[],
        help="the SoC of files that name none, or the one to read in place; repeatable",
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
    print(_in_place(arguments) if arguments.in_place else _copied(arguments))
    return 0


def _in_place(arguments: argparse.Namespace) -> str:
    from opbuild.importers.in_place_import import import_in_place

    if arguments.cache:
        os.environ[COMPILE_CACHE_VARIABLE] = str(arguments.cache.absolute())
    return import_in_place(
        arguments.source,
        arguments.into,
        op_types=arguments.op,
        socs=arguments.soc,
        vendor=arguments.vendor,
        cann=arguments.cann,
    )


def _copied(arguments: argparse.Namespace) -> str:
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
    return summary(result)
