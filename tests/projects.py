"""Small projects on disk, and ways to build them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

REPOSITORY = Path(__file__).parents[1]

SETTINGS = "vendor: acme\nversion: 1.0\nsocs: [ascend910b]\n"

SPEC = """\
op: {op}
variants:
  T: [float16]
inputs:
  x: {{dtype: T}}
attrs:
  factor: {{type: float, default: 2.0}}
outputs:
  y: {{dtype: T, shape: x.shape}}
kernel:
  mode: dsl
  file: {name}.py
"""

KERNEL = """\
from tbe import dsl, tvm


def {name}(x, y, factor, kernel_name="{name}"):
    data = tvm.placeholder(x["shape"], name="x", dtype=x["dtype"])
    result = dsl.vmuls(data, factor)
    dsl.build(dsl.auto_schedule(result), {{"name": kernel_name, "tensor_list": [data, result]}})
"""

GOLDEN = "def golden(x, factor):\n    return x * factor\n"

TESTS = """\
generate: {count: 0}
cases:
  small:
    inputs:
      x: {shape: [3, 5]}
"""


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
    return folder


def read_files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def operator_files(name):
    """A working operator that multiplies its input by an attribute."""
    op = name.title().replace("_", "") + "Op"
    return {
        f"operators/{name}/op.yaml": SPEC.format(op=op, name=name),
        f"operators/{name}/{name}.py": KERNEL.format(name=name),
        f"operators/{name}/golden.py": GOLDEN,
        f"operators/{name}/tests.yaml": TESTS,
    }


def finding_codes(case):
    return [finding["code"] for finding in case["findings"]]


def error_codes(case):
    return [finding["code"] for finding in case["findings"] if finding["severity"] == "error"]


class Workspace:
    def __init__(self, root, *operators):
        self.root = Path(root)
        self.write("opbuild.yaml", SETTINGS)
        self.write("dodo.py", "from opbuild.tasks import *\n")
        for name in operators:
            self.add_operator(name)

    def add_operator(self, name):
        write_files(self.root, operator_files(name))

    def add_example(self, name):
        shutil.copytree(REPOSITORY / "operators" / name, self.root / "operators" / name)

    def write(self, file, content):
        write_files(self.root, {file: content})

    def read(self, file):
        return (self.root / file).read_text()

    def replace(self, file, old, new):
        text = self.read(file)
        assert old in text
        (self.root / file).write_text(text.replace(old, new))

    def append(self, file, text):
        (self.root / file).write_text(self.read(file) + dedent(text))

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "doit", *arguments],
            cwd=self.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def doit(self, *arguments, **options):
        return Build(self.start(*arguments, **options))

    def build(self, *arguments, **options):
        """A run that must succeed."""
        build = self.doit(*arguments, **options)
        assert build.status == 0, build.output
        return build

    def traced_build(self, *arguments):
        """A run that must succeed, and the names of the modules that it imports."""
        build = self.build(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        modules = set(re.findall(r"^import time:.*\| +(\S+)$", build.output, re.MULTILINE))
        assert "opbuild.tasks.graph" in modules
        return build, modules

    def cases(self, stage="ut"):
        return json.loads(self.read(f"build/reports/{stage}.json"))["cases"]

    def ops_info(self, soc="ascend910b"):
        [file] = self.root.glob(f"build/opp/vendors/*/op_impl/ai_core/tbe/config/{soc}/*.json")
        return json.loads(file.read_text())


class Build:
    def __init__(self, process):
        try:
            self.output, _ = process.communicate(timeout=300)
        finally:
            process.kill()
        self.status = process.returncode
        # doit starts tasks that are ready together in any order.
        self.ran = sorted(re.findall(r"^\.  (\S+)$", self.output, re.MULTILINE))
        self.subtasks_run = [task for task in self.ran if ":" in task]
