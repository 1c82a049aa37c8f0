"""Times the opbuild commands and the Python API, and prints a Markdown table.

The projects are the examples, CANN's built-in operators, and ten copies of those. The last two also
get the example AddCustom, which has rules to run and a kernel to export. A figure is the best wall
time of as many runs as fit into half a second.

    python benchmarks/command_speed.py FOLDER_OF_OPS_INFO_JSON [--only examples built-in tenfold]
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from build_speed import examples_project
from ops_info_corpus import read_libraries

from opbuild import Registry, TensorDesc
from opbuild.spec import load_project

COPIES = {"examples": 0, "built-in": 1, "tenfold": 10}
BUDGET_SECONDS = 0.5
TENSORS = ["--input", "x=float16[64,1,300]", "--input", "y=float16[7,300]"]


def best_seconds(work, before=lambda: None):
    times = []
    while sum(times) < BUDGET_SECONDS and len(times) < 1000:
        before()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run(folder, program, *words):
    command = [Path(sys.executable).with_name(program), *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command} failed in {folder}:\n{done.stdout}{done.stderr}")


def command_seconds(folder, *words, writes=None):
    """`writes` is the folder that the command creates."""

    def remove():
        if writes and writes.exists():
            shutil.rmtree(writes)

    return best_seconds(partial(run, folder, "opbuild", *words), before=remove)


def write_libraries(ops_info, folder, copies):
    folder.mkdir()
    for file in read_libraries(ops_info).values():
        entries = json.loads(file.read_text()).items()
        suffixes = ["", *(f"Copy{copy}" for copy in range(1, copies))]
        library = {op_type + suffix: entry for suffix in suffixes for op_type, entry in entries}
        (folder / file.name).write_text(json.dumps(library))


def spec_commands(root, reports):
    timed = partial(command_seconds, root)
    yield "`opbuild show`", timed("show")
    yield "`opbuild show OP`", timed("show", "AddCustom")
    tiled = ["show", "AddCustom", *TENSORS, "--soc", "ascend910b"]
    yield "`opbuild show OP --input ... --soc ...`", timed(*tiled)
    yield "`opbuild why OP`", timed("why", "AddCustom", "--dtype", "float16")
    yield "`opbuild export`", timed("export", writes=root / "export")
    yield "`opbuild export --op OP`", timed("export", "--op", "AddCustom", writes=root / "export")
    yield "`opbuild merge-reports`", timed("merge-reports", reports, "--into", root / "merged")
    yield "`opbuild init`", timed("init")
    added = root / "operators/fresh"
    yield "`opbuild new`", timed("new", "Fresh", "--mode", "tik", writes=added)
    shutil.rmtree(added)


def package_commands(root):
    run(root, "doit", "package")
    [package] = root.glob("dist/*.run")
    yield "`opbuild diff`", command_seconds(root, "diff", package, package)
    yield "`opbuild doctor PACKAGE`", command_seconds(root, "doctor", package)


def api(root):
    yield "`load_project`", best_seconds(partial(load_project, root))
    load = partial(Registry.load, root / "build/registry.json")
    yield "`Registry.load`", best_seconds(load)
    registry = load()
    yield "`op_types`", best_seconds(registry.op_types)
    create = partial(registry.create, "add", "AddCustom")
    yield "`create`", best_seconds(create)
    op = create()
    op.set_input("x", TensorDesc([64, 1, 300], "float16"))
    op.set_input("y", TensorDesc([7, 300], "float16"))
    yield "`verify`", best_seconds(op.verify)
    yield "`infer`", best_seconds(op.infer)
    yield "`tile`", best_seconds(partial(op.tile, "ascend910b"))


def column(scratch, ops_info, copies, examples, packs_all):
    """Each kind of work with its seconds, on a project of `copies` of the built-in operators."""
    imported, source = scratch / f"project{copies}", examples / "build/opp"
    if copies:
        source = scratch / f"source{copies}"
        write_libraries(ops_info, source, copies)
    importing = ["import", source, "--into", imported]
    yield "`opbuild import` of ops-info", command_seconds(scratch, *importing, writes=imported)
    root = imported if copies else examples
    if copies:
        shutil.copytree(examples / "operators/add_custom", root / "operators/add_custom")
    run(root, "doit", "registry")
    yield from spec_commands(root, examples / "build/reports")
    yield "`opbuild why-rebuilt`", command_seconds(root, "why-rebuilt", "registry")
    if copies <= 1 or packs_all:
        yield from package_commands(root)
    yield from api(root)


def with_unit(seconds):
    """To two digits."""
    rounded = float(f"{seconds:.2g}")
    if rounded >= 0.01:
        return f"{rounded:g} s"
    return f"{rounded * 1e3:g} ms" if rounded >= 0.001 else f"{rounded * 1e6:g} µs"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops_info", type=Path)
    parser.add_argument("--only", nargs="+", choices=COPIES, default=list(COPIES))
    parser.add_argument(
        "--package-tenfold", action="store_true", help="for diff and doctor; it adds a minute"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        examples = examples_project(scratch / "examples")
        run(examples, "doit", "overlays", "ut:mul_custom")
        columns = [
            dict(
                column(
                    scratch, arguments.ops_info, COPIES[name], examples, arguments.package_tenfold
                )
            )
            for name in arguments.only
        ]
    print(f"| Work | {' | '.join(arguments.only)} |")
    print("|---" * (1 + len(columns)) + "|")
    for work in columns[0]:
        cells = (with_unit(each[work]) if work in each else "" for each in columns)
        print(f"| {work} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
