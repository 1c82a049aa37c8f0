"""Times packing, installing and comparing a package made of a folder of ops-info files.

With --vendor-template, the toolkit's tools/op_project_templates/ascendc/customize, it also times
the vendor's makeself and install.sh on the same files. Times are CPU seconds, the best of five.
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from cpu_time import best_seconds
from ops_info_corpus import read_libraries

from opbuild.model.diagnostic import Location
from opbuild.model.operator import Operator, SocConfig
from opbuild.model.project import Project, Settings
from opbuild.package import layout
from opbuild.package.archive import build_installer


def measure(name: str, action: Callable[[int], object]) -> None:
    """`action` gets the number of the run, so that each can install into a new folder."""
    attempts = itertools.count()
    print(f"{name:<18}{best_seconds(lambda: action(next(attempts))):.3f} s")


def run(*command: object, folder: Path) -> None:
    arguments = [str(part) for part in command]
    environment = {"PATH": os.environ["PATH"]}
    subprocess.run(arguments, cwd=folder, env=environment, check=True, capture_output=True)


def project_of(folder: Path) -> tuple[Project, dict[str, bytes]]:
    here = Location("opbuild.yaml")
    files: dict[str, bytes] = {}
    configs: dict[str, list[SocConfig]] = {}
    for soc, path in read_libraries(folder).items():
        files[layout.ops_info_path(soc)] = path.read_bytes()
        for op_type, entry in json.loads(path.read_bytes()).items():
            configs.setdefault(op_type, []).append(SocConfig(soc, here, entry))
    operators = (Operator(name, name, here, None, tuple(socs)) for name, socs in configs.items())
    return Project(Settings("customize", "1.0", ()), tuple(operators)), files


def measure_vendor(template: Path, scratch: Path) -> None:
    run("sh", "ours.run", "--noexec", "--extract=tree", folder=scratch)
    shutil.copytree(template / "scripts", scratch / "tree", dirs_exist_ok=True)
    (scratch / "tree/install.sh").chmod(0o755)
    makeself = template / "cmake/util/makeself"
    pack = ["bash", makeself / "makeself.sh", "--header", makeself / "makeself-header.sh"]
    pack += ["--help-header", "help.info", "--gzip", "--complevel", "4", "--nomd5", "--sha256"]
    pack += ["./", "../theirs.run", "version:1.0", "./install.sh"]
    measure("vendor: pack", lambda _: run(*pack, folder=scratch / "tree"))
    install = ["bash", "theirs.run", "--quiet"]
    measure(
        "vendor: install",
        lambda attempt: run(*install, f"--install-path={scratch}/theirs{attempt}", folder=scratch),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops_info", type=Path)
    parser.add_argument("--vendor-template", type=Path)
    arguments = parser.parse_args()
    project, files = project_of(arguments.ops_info)
    print(f"{len(project.operators)} operators, {sum(map(len, files.values())) / 1e6:.1f} MB")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        installer = scratch / "ours.run"
        measure(
            "pack", lambda _: installer.write_bytes(build_installer(project, scratch, files, {}))
        )
        measure(
            "install",
            lambda attempt: run("sh", installer, f"--install-path=ours{attempt}", folder=scratch),
        )
        opbuild = Path(sys.executable).with_name("opbuild")
        measure("diff", lambda _: run(opbuild, "diff", installer, installer, folder=scratch))
        if arguments.vendor_template:
            measure_vendor(arguments.vendor_template.absolute(), scratch)


if __name__ == "__main__":
    main()
