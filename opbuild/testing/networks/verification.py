"""Verifies an ONNX model with the project's operators in it."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from opbuild.model.diagnostic import UserError
from opbuild.model.networks import Network
from opbuild.model.project import Project
from opbuild.registry.plugins import PluginTable
from opbuild.registry.resolution import find_chip
from opbuild.reports.networks.results import NetworkResult, TensorResult, worst
from opbuild.testing.networks.simulation import Simulation
from opbuild.testing.networks.walk import NO_MATCH, NetworkRun, walk
from opbuild.testing.runner import Runner


def require_onnx() -> None:
    if missing := [name for name in ("onnx", "onnxruntime") if find_spec(name) is None]:
        command = "pip install onnx onnxruntime"
        raise UserError(f"verifying a network needs {' and '.join(missing)}; run: {command}")


def verify_network(
    project: Project,
    root: Path,
    network: Network,
    socs: Sequence[str],
    *,
    installed: Path | None,
    runner: Runner,
    seed: int = 0,
) -> tuple[NetworkResult, list[NetworkRun]]:
    """`installed` is the package's vendor folder. A model that cannot be run is a failed result."""
    require_onnx()
    from opbuild.testing.networks.feeds import make_feeds
    from opbuild.testing.networks.onnx_model import flow_of, load_model

    result = NetworkResult(
        name=network.name,
        model=network.model,
        status="failed",
        reason=None,
        seed=seed,
        tolerance=network.tolerance,
        dims={},
        inputs=[],
        runs=[],
    )
    try:
        for soc in socs:
            find_chip(project.settings.chip_table(), soc)
        model = load_model(root / network.model, runner.files_read)
        feeds, result["dims"] = make_feeds(root, network, model.graph, seed)
        flow = flow_of(model, feeds, PluginTable(project.operators))
    except UserError as error:
        result["reason"] = str(error).replace(f"{root}/", "")
        return result, []
    result["inputs"] = [
        TensorResult(name=name, dtype=array.dtype.name, shape=list(array.shape))
        for name, array in feeds.items()
    ]

    tolerances = (network.tolerance, network.node_tolerance)
    with (
        Simulation(project, root, installed, runner) as simulation,
        runner.progress(len(flow.nodes) * len(socs)) as advance,
    ):
        runs = [walk(flow, simulation, soc, *tolerances, advance) for soc in socs]
    result["runs"] = [run.result for run in runs]
    # Operators need not be on every SoC of the project, unless the network asks for that SoC.
    unmatched = [run for run in result["runs"] if run["reason"] == NO_MATCH]
    if not network.socs and len(unmatched) < len(runs):
        for run in unmatched:
            run["status"] = "skipped"
    result["status"] = worst(run["status"] for run in result["runs"])
    return result, runs
