"""The steps that need nothing but the specs. Each handles all operators at once."""

import sys
from collections.abc import Iterable
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from opbuild.reports.annotations import Annotation, annotate, diagnostic_annotation
from opbuild.reports.results import WARNINGS_FAIL
from opbuild.store import places
from opbuild.store.atomic import write_atomically
from opbuild.store.digests import digest_of
from opbuild.tasks.step import Done, Step


class Validate(Step):
    """Check every spec against its schema, its kernel, its overlays and the other operators."""

    name = "validate"

    def files(self) -> Iterable[str]:
        return (*places.SETTINGS_FILES, places.SOURCE_INDEX, *self.session.folders)

    def facts(self) -> dict[str, str]:
        return {"the variable strict": repr(self.session.options.strict)}

    @cached_property
    def is_fresh(self) -> bool:
        """What is sure to be needed is done while other cores look at the files."""
        with self.session.digests.hashing(self.files()):
            _ = self.session.code_digest
            if self.previous is None:
                import_module("opbuild.tasks.catalog")
        return super().is_fresh

    def run(self) -> Done:
        options = self.session.options
        # An operator has changed, so its tests will need workers, which take as long to start.
        if self.session.tests and not (options.scheduler or options.looks_inside):
            from opbuild.testing.preload import warm_up

            # A run that failed has left no value.
            last_value = self.previous["value"] if self.previous else None
            compiled = (last_value or {}).get("compiled", ())
            warm_up(expects_tbe=any(test.folder not in compiled for test in self.session.tests))
        from opbuild.spec.display import render_diagnostics

        catalog = self.session.catalog
        diagnostics = catalog.diagnostics()
        text = render_diagnostics(self.root, diagnostics)
        summaries = catalog.summaries.values()
        operators = [op for summary in summaries for op in summary.operators]
        entries: dict[str, list[str]] = {}
        for summary in summaries:
            for soc, digest in summary.entry_digests.items():
                entries.setdefault(soc, []).append(digest)
        value = {
            "warnings": text,
            "annotations": list(map(diagnostic_annotation, diagnostics)),
            "vendor": catalog.settings.vendor,
            "version": catalog.settings.version,
            "cann": str(catalog.settings.cann),
            "model": digest_of(repr(catalog.settings), "".join(s.model_digest for s in summaries)),
            "ops_info": {soc: digest_of("".join(digests)) for soc, digests in entries.items()},
            "compiled": [name for name, each in catalog.summaries.items() if each.needs_compiler],
            "shipped": sorted(catalog.shipped_sources()),
            "packaged": sum(op.is_packaged for op in operators),
            "unpackaged": sum(not op.is_packaged for op in operators),
            "has_ascendc": any(summary.has_ascendc for summary in summaries),
            "has_waivers": any(summary.has_waivers for summary in summaries),
            "networks": {each.name: each.files() for each in catalog.settings.networks},
            "onnx_folders": [name for name, each in catalog.summaries.items() if each.maps_onnx],
        }
        self.replay(value)
        errors = sum(diagnostic.severity == "error" for diagnostic in diagnostics)
        outside = [file for summary in summaries for file in summary.outside_files]
        failure = f"{errors} error{'s' * (errors > 1)}" if errors else None
        if options.strict and diagnostics and not errors:
            failure = WARNINGS_FAIL
        return Done(value, [*outside, *catalog.context.files], failure)

    def edited_inputs(self, discovered: Iterable[str]) -> list[str]:
        """A folder that came from the catalog was not read, so it cannot have been misread."""
        return self.session.catalog.edited

    def replay(self, value: Any) -> None:
        if value["warnings"]:
            print(value["warnings"], file=sys.stderr, flush=True)
            annotations = map(Annotation._make, value["annotations"])
            annotate(self.root, annotations, strict=self.session.options.strict)


class WriteRegistry(Step):
    """Write build/registry.json, which `opbuild.Registry` loads."""

    name = "registry"
    outputs = (places.REGISTRY,)

    def facts(self) -> dict[str, str]:
        return {"the specs": self.session.values["validate"]["model"]}

    def run(self) -> Done:
        import msgspec

        text = msgspec.json.format(self.session.catalog.project_json, indent=1)
        write_atomically(self.root / places.REGISTRY, text + b"\n")
        return Done()


class WriteOverlays(Step):
    """Write the information library of each SoC under build/opp."""

    name = "overlays"

    def facts(self) -> dict[str, str]:
        specs = self.session.values["validate"]
        entries = {_entries_of(soc): digest for soc, digest in specs["ops_info"].items()}
        return {"the vendor": specs["vendor"], **entries}

    def run(self) -> Done:
        from concurrent.futures import ThreadPoolExecutor

        from opbuild.emit.ops_info import ops_info_file
        from opbuild.package.layout import ops_info_path

        specs = self.session.values["validate"]
        folder = places.built_vendor(specs["vendor"])
        files = {soc: f"{folder}/{ops_info_path(soc)}" for soc in specs["ops_info"]}
        self.claim(list(files.values()))
        stale = {
            self.root / file: self.session.catalog.entries[soc]
            for soc, file in files.items()
            if not self.is_still_good(file, fact=_entries_of(soc))
        }

        def write(file: Path) -> None:
            write_atomically(file, ops_info_file(stale[file]))

        # Most of the time goes to the file system, which threads can wait for together.
        with ThreadPoolExecutor(self.session.options.jobs) as threads:
            list(threads.map(write, stale))
        return Done()


def _entries_of(soc: str) -> str:
    return f"the entries for {soc}"
