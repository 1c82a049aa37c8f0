"""`pytest --opbuild=PROJECT`. pytest loads this in every run, so it imports little."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opbuild")
    group.addoption(
        "--opbuild",
        metavar="PROJECT",
        type=Path,
        help="run tests for torch_npu on the operators of this project, in the simulator",
    )
    group.addoption("--opbuild-soc", metavar="SOC", help="the project's first by default")


# A conftest.py may import torch_npu.
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    options = early_config.known_args_namespace
    if options.opbuild is None:
        return
    from opbuild.model.diagnostic import UserError
    from opbuild.pytorch.simulator import Simulator

    if not options.opbuild.is_dir():
        raise pytest.UsageError(f"--opbuild: there is no folder {options.opbuild}")
    simulator = Simulator(options.opbuild.resolve(), options.opbuild_soc)
    early_config.add_cleanup(simulator.close)
    try:
        from opbuild.pytorch.modules import install
        from opbuild.pytorch.verdicts import Verdicts

        install(simulator)
    except (UserError, ModuleNotFoundError) as error:
        raise pytest.UsageError(f"--opbuild: {error}") from None
    early_config.pluginmanager.register(Verdicts(simulator))
