"""Small projects, built straight from the model, and ways to run their installers."""

import json
import os
import subprocess

from opbuild.model.diagnostic import Location
from opbuild.model.operator import Kernel, Operator, SocConfig
from opbuild.model.project import Project, Settings
from opbuild.package import layout
from opbuild.package.archive import build_installer
from tests.projects import write_files

HERE = Location("operators/add/op.yaml")
SOC = "ascend910b"
# The installer's whole PATH, which shows that it needs nothing else.
TOOLS = (
    *("tar", "gzip", "sha256sum", "sh", "awk", "cat", "chmod", "cmp", "cp", "cut", "dirname"),
    *("find", "ln", "mkdir", "mv", "rm", "rmdir", "sed", "sleep", "sort", "tail", "uname"),
    "sync",
)


def entry(**groups):
    tensor = {"paramType": "required", "dtype": "float16,float", "format": "ND,ND"}
    return {"input0": {"name": "x", **tensor}, "output0": {"name": "y", **tensor}} | groups


def config(file="operators/add/add.py", mode="tik", helpers=(), soc=SOC, function="add", **groups):
    kernel = Kernel(mode, file, function, HERE, helpers=tuple(helpers))
    return SocConfig(soc, HERE, entry(**groups), (kernel,))


def operator(*configs, type="Add", prototype=None):
    folder = f"operators/{type.lower()}"
    return Operator(type, folder, Location(f"{folder}/op.yaml"), prototype, configs or (config(),))


def project(*operators, vendor="acme", version="1.0", **settings):
    return Project(Settings(vendor, version, (SOC,), **settings), operators or (operator(),))


def build(folder, built=None, sources=None, generated=None, host_sources=None):
    """Writes an installer into `folder`. A source that is not given holds a comment."""
    built = built or project()
    settings = built.settings
    root = folder / f"{settings.vendor}-{settings.version}"
    root.mkdir(parents=True, exist_ok=True)
    libraries = {}
    for each in built.operators:
        shipped = layout.shipped_files(settings.vendor, each).values()
        write_files(root, {source: f"# {source} {settings.version}\n" for source in shipped})
        for soc in each.socs:
            libraries.setdefault(layout.ops_info_path(soc.soc), {})[each.type] = soc.entry
    write_files(root, sources or {})
    ops_info = {path: json.dumps(entries).encode() for path, entries in libraries.items()}
    installer = folder / f"{root.name}.run"
    content = build_installer(built, root, ops_info | (generated or {}), host_sources or {})
    installer.write_bytes(content)
    return installer


def environment(**variables):
    return {"PATH": os.environ["PATH"]} | {name: str(value) for name, value in variables.items()}


def run(installer, *options, cwd=None, shell=("sh",), **variables):
    return subprocess.run(
        [*shell, str(installer), *options],
        env=environment(**variables),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=60,
    )


def succeed(installer, *options, **keywords):
    finished = run(installer, *options, **keywords)
    assert finished.returncode == 0, finished.stderr
    return finished


def sourced(folder, variable, **variables):
    script = f'. "$1/bin/set_env.bash"; printf %s "${variable}"'
    return run("-c", script, "sh", str(folder), **variables).stdout


def snapshot(folder):
    """Every file below a folder with its content, and every link below it with its target."""
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }
