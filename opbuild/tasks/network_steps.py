"""The step that verifies the models of opbuild.yaml. Each is fresh or stale by itself."""

from collections.abc import Iterable
from functools import cached_property, partial

from opbuild.reports.annotations import annotate, network_annotations
from opbuild.reports.networks.results import report_path, why_it_fails, write_result
from opbuild.store import places
from opbuild.store.probes import release_of
from opbuild.store.records import read_record
from opbuild.store.trees import remove_files
from opbuild.tasks.progress import progress
from opbuild.tasks.session import Session
from opbuild.tasks.step import Done, Step
from opbuild.tasks.tools import simulation_facts

_VARIABLES = ("soc", "seed", "strict", "timeout")


class VerifyNetworks(Step):
    """Verify the models that opbuild.yaml lists, with the installed package's operators in them."""

    name = "networks"

    @cached_property
    def _networks(self) -> list["_VerifyNetwork"]:
        index, count = self.session.options.shard
        names = list(self.session.values["validate"]["networks"])
        return [_VerifyNetwork(self.session, name) for name in names[index - 1 :: count]]

    def files(self) -> Iterable[str]:
        return dict.fromkeys(file for step in self._networks for file in step.files())

    def facts(self) -> dict[str, str]:
        return {name: fact for step in self._networks for name, fact in step.facts().items()}

    def output_files(self) -> list[str]:
        return [file for step in self._networks for file in step.output_files()]

    @cached_property
    def is_fresh(self) -> bool:
        """A project without networks has nothing to do here, even the first time."""
        if not self._networks and self.previous is None:
            self.session.values[self.name] = []
            return True
        if self.session.invocation.command == "run":
            self.session.old_reports.bring_back(self.name)
        return super().is_fresh

    def run(self) -> Done:
        self.session.old_reports.bring_back(self.name)
        self.claim(self.output_files())
        stale = [step for step in self._networks if not step.is_fresh]
        # A run that ends early must not leave the last one's verdict standing.
        remove_files(self.root, (file for step in stale for file in step.output_files()))
        failures = [step.execute() for step in stale]
        records = (read_record(self.root, step.name) for step in self._networks)
        discovered = [file for record in records if record for file in record["discovered"]]
        return Done(self.output_files(), discovered, ", ".join(filter(None, failures)) or None)


class _VerifyNetwork(Step):
    def __init__(self, session: Session, network: str) -> None:
        super().__init__(session)
        self.name = f"networks:{network}"
        self._network = network

    def files(self) -> Iterable[str]:
        specs = self.session.values["validate"]
        return (*places.SETTINGS_FILES, *specs["networks"][self._network], *specs["onnx_folders"])

    def facts(self) -> dict[str, str]:
        specs = self.session.values["validate"]
        compiles = bool(set(specs["onnx_folders"]) & set(specs["compiled"]))
        facts = simulation_facts(self.session, _VARIABLES, compiles=compiles)
        return facts | {name: release_of(name) for name in ("onnx", "onnxruntime")}

    def output_files(self) -> list[str]:
        return [report_path(self._network)]

    def run(self) -> Done:
        from opbuild.reports.networks.terminal import describe
        from opbuild.testing.networks.verification import verify_network
        from opbuild.testing.plan import Selection
        from opbuild.testing.runner import Runner

        session, options = self.session, self.session.options
        catalog, settings = session.catalog, session.catalog.settings
        [network] = [each for each in settings.networks if each.name == self._network]
        is_wanted = partial(Selection(options.soc).has_chip, catalog.context.chips)
        socs = list(filter(is_wanted, network.socs or settings.socs))
        if not socs:
            return Done(failure=self._unmatched_filter())

        runner = Runner(1, options.timeout, partial(progress, self.name))
        installed = self.root / places.installed_vendor(settings.vendor)
        result, _ = verify_network(
            catalog.project,
            self.root,
            network,
            socs,
            installed=installed,
            runner=runner,
            seed=options.seed,
        )
        write_result(self.root, result)
        annotate(
            self.root, network_annotations(result, strict=options.strict), strict=options.strict
        )
        place = f"{network.location}: " if result["reason"] else ""
        print(place + describe(self.root, result), flush=True)
        read = session.input_names(runner.files_read, runner.probes)
        for folder in session.values["validate"]["onnx_folders"]:
            read += catalog.summaries[folder].outside_files
        failure = why_it_fails(result, strict=options.strict)
        return Done(None, read, failure and f"{network.name} {failure}")

    def _unmatched_filter(self) -> str | None:
        """Where tests run too, they judge the filter."""
        from opbuild.testing.plan import Selection

        session, settings = self.session, self.session.catalog.settings
        socs = (soc for each in settings.networks for soc in each.socs or settings.socs)
        is_wanted = partial(Selection(session.options.soc).has_chip, session.catalog.context.chips)
        if session.tests or any(map(is_wanted, socs)):
            return None
        return f"{self._network} does not run on soc={','.join(session.options.soc)}"
