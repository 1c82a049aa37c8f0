"""Run an ONNX model with the project's operators in the simulator, and compare with onnxruntime.

The exit status is 0 only if an operator takes a node, and no node or output is wrong.
"""

import argparse
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from opbuild.cli.project_option import add_project_option, open_project, project_root

if TYPE_CHECKING:
    from opbuild.model.networks import Network


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL.onnx")
    for flag, parse, metavar, text in (
        ("--input", _pair, "NAME=FILE.npy", "an input's data; others are drawn from the seed"),
        ("--dim", _dim, "NAME=SIZE", "the size of a symbolic dim; 1 unless an input sets it"),
        ("--soc", str, "SOC", "by default, the project's first"),
    ):
        parser.add_argument(
            flag, type=parse, action="append", default=[], metavar=metavar, help=text
        )
    parser.add_argument("--seed", type=_whole_number, default=0)
    parser.add_argument("--tolerance", type=_amount, help="the outputs' relative error; 0.01")
    parser.add_argument("--node-tolerance", type=_amount, help="replaces each dtype's tolerance")
    parser.add_argument("--timeout", type=_amount, default=60, help="seconds for each node")
    parser.add_argument(
        "--strict", action="store_true", help="fail on warnings, and on declined or unchecked nodes"
    )
    parser.add_argument("--save", type=Path, metavar="FILE.npz", help="the first SoC's outputs")
    add_project_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from opbuild.package.scratch import installed_for_now
    from opbuild.reports.networks import results
    from opbuild.reports.networks.terminal import describe
    from opbuild.store.atomic import write_atomically
    from opbuild.testing.networks.page import network_page
    from opbuild.testing.networks.verification import require_onnx, verify_network
    from opbuild.testing.runner import Runner

    require_onnx()
    root = project_root(arguments)
    project, network = open_project(root), _network(arguments)
    socs, runner = network.socs or project.settings.socs[:1], Runner(1, arguments.timeout)
    with installed_for_now(project, root) as installed:
        result, runs = verify_network(
            project, root, network, socs, installed=installed, runner=runner, seed=arguments.seed
        )
    page = (root / results.report_path(network.name)).with_suffix(".html")
    results.write_result(root, result)
    write_atomically(page, network_page(result).encode(errors="replace"))
    print(f"{describe(root, result)}\nreport: {page}")
    if arguments.save and runs:
        _save(arguments.save, runs[0].outputs)
    failure = results.why_it_fails(result, strict=arguments.strict)
    if failure and result["status"] == "passed":
        print(f"error: {network.name} {failure}", file=sys.stderr)
    return int(failure is not None)


def _network(arguments: argparse.Namespace) -> "Network":
    from opbuild.model.cases import TensorData
    from opbuild.model.diagnostic import Location
    from opbuild.model.networks import DEFAULT_TOLERANCE, Network

    at = Location(str(arguments.model))
    files = {name: str(Path(file).absolute()) for name, file in arguments.input}
    return Network(
        name=arguments.model.stem,
        location=at,
        model=str(arguments.model.absolute()),
        inputs={name: TensorData(at, file=file) for name, file in files.items()},
        dims=dict(arguments.dim),
        socs=tuple(dict.fromkeys(soc for word in arguments.soc for soc in word.split(","))),
        tolerance=DEFAULT_TOLERANCE if arguments.tolerance is None else arguments.tolerance,
        node_tolerance=arguments.node_tolerance,
    )


def _save(file: Path, outputs: dict[str, object]) -> None:
    """`numpy.savez` takes names as keywords, and so cannot take every name."""
    from zipfile import ZipFile

    import numpy as np

    with ZipFile(file, "w") as archive:
        for name, value in outputs.items():
            if isinstance(value, np.ndarray):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, value)


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    return name, value


def _dim(text: str) -> tuple[str, int]:
    name, size = _pair(text)
    return name, _whole_number(size)


def _whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 0 up")
    return int(text)


def _amount(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not a finite number from 0 up")
    return float(text)
