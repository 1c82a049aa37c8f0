"""Times the doit targets on the examples and on CANN's built-in operators.

The peer is the vendor's parse_ini_to_json.py, run once for each SoC. Each figure is the median wall
time of several runs, with the largest process's memory.

    python benchmarks/build_speed.py FOLDER_OF_OPS_INFO_JSON PEER [--only ini yaml tenfold examples]
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from ops_info_corpus import read_libraries, write_project

REPOSITORY = Path(__file__).parents[1]
DOIT = [sys.executable, "-m", "doit"]
OPBUILD = [str(Path(sys.executable).with_name("opbuild"))]
LATER_TARGETS = ("registry", "host", "package", "ut", "st", "networks", "report")
EDITED_SPEC = "operators/abs/op.yaml"
NETWORK = "networks/gated_block.onnxtxt"
PARTS = ("ini", "yaml", "tenfold", "examples")


def measure(commands, root):
    """The seconds for all of `commands`, and the MiB of the largest process."""
    start, peak_kib = time.perf_counter(), 0
    for command in commands:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, cwd=root, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            sys.exit(f"{command[:5]} failed in {root}")
        peak_kib = max(peak_kib, usage.ru_maxrss)
    return time.perf_counter() - start, peak_kib // 1024


class Table:
    """The peer runs before each run of ours, so that a drift in the machine's speed meets both."""

    def __init__(self, name, peer_commands, peer_root):
        self._time_peer = lambda: measure(peer_commands, peer_root)[0]
        print(f"\n{'':52}{'seconds':>8}{'MiB':>6}   against {name}")

    def row(self, work, command, root, before=lambda: None, repeats=7):
        peers, runs = [], []
        for _ in range(repeats):
            before()
            peers.append(self._time_peer())
            runs.append(measure([command], root))
        times, sizes = zip(*runs, strict=True)
        seconds, peer = median(times), median(peers)
        print(f"{work:52}{seconds:8.3f}{max(sizes):6}   {seconds / peer:.3f} of {peer:.3f} s")


def watch(label, root, words, edit):
    """Prints how long after a save `opbuild watch` starts its build, and gives its verdict."""
    command = [*OPBUILD, "watch", *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    starts, verdicts = [], []
    with subprocess.Popen(command, cwd=root, **pipes) as process:

        def wait_for(ending):
            if not any(line.endswith(f"{ending}\n") for line in process.stdout):
                sys.exit(f"{command} ended in {root}")

        wait_for("watching for edits")
        # The saves fall at different points between two of its looks.
        for pause_seconds in (3.0, 3.37, 3.74, 4.11, 4.48):
            time.sleep(pause_seconds)
            edit()
            saved = time.perf_counter()
            wait_for(" changed")
            starts.append(time.perf_counter() - saved)
            wait_for("watching for edits")
            verdicts.append(time.perf_counter() - saved)
        process.terminate()
    work = f"{label}: watch {words[0]}, save to verdict"
    print(f"{work:52}{median(verdicts):8.3f}{'':9}{median(starts):.3f} s until the build starts")


def overlays(table, label, root, edited, setting, repeats=7):
    """`setting` puts a changing word into the text of `edited`."""
    original = edited.read_text()

    def clean():
        shutil.rmtree(root / "build", ignore_errors=True)

    def edit():
        edited.write_text(setting(original, f"abs_{time.time_ns()}"))

    command = [*DOIT, "overlays"]
    table.row(f"{label}: overlays, cold", command, root, before=clean, repeats=repeats)
    table.row(f"{label}: overlays, nothing changed", command, root)
    table.row(f"{label}: overlays, one spec edited", command, root, before=edit)
    watch(label, root, ["overlays"], edit)
    edited.write_text(original)


def in_ini(text, word):
    return f"{text}kernel.name={word}\n"


def in_yaml(text, word):
    return text.replace("\ninfo:\n", f"\ninfo:\n  kernel.name: {word}\n")


def make_custom(root):
    """As built-in operators they would get no prototypes, which is much less work."""
    for spec in root.glob("operators/*/op.yaml"):
        spec.write_text(spec.read_text().replace("host:\n  builtin: true\n", ""))


def multiply(source, target, times):
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("build", "dist"))
    for spec in list(target.glob("operators/*/op.yaml")):
        for copy in range(1, times):
            twin = spec.parent.with_name(f"{spec.parent.name}_copy{copy}") / "op.yaml"
            twin.parent.mkdir()
            twin.write_text(re.sub(r"(?m)^op: \w+", rf"\g<0>Copy{copy}", spec.read_text()))


def other_targets(table, label, root, edited):
    shutil.rmtree(root / "build")
    table.row(f"{label}: validate, cold", [*DOIT, "validate"], root, repeats=1)
    measure([[*DOIT, "overlays"]], root)
    for target in LATER_TARGETS:
        table.row(f"{label}: {target}, after the one before", [*DOIT, target], root, repeats=1)
    table.row(f"{label}: doit, nothing changed", DOIT, root, repeats=2)
    edited.write_text(in_yaml(edited.read_text(), "abs_edited"))
    table.row(f"{label}: doit, one spec edited", DOIT, root, repeats=1)
    add_examples(root)
    networks(table, label, root)


def add_examples(root):
    for name in ("operators", "networks"):
        shutil.copytree(REPOSITORY / name, root / name, dirs_exist_ok=True)


def examples_project(root):
    add_examples(root)
    for name in ("dodo.py", "opbuild.yaml"):
        shutil.copy(REPOSITORY / name, root)
    return root


def examples(scratch):
    root = examples_project(scratch / "examples")
    table = Table("import doit", [[sys.executable, "-c", "import doit"]], root)
    for target in ("validate", "overlays", *LATER_TARGETS):
        table.row(f"examples: {target}, after the one before", [*DOIT, target], root, repeats=1)
    for folder in ("build", "dist"):
        shutil.rmtree(root / folder)
    table.row("examples: doit, cold", DOIT, root, repeats=1)
    table.row("examples: doit, nothing changed", DOIT, root, repeats=20)
    for folder, suffix, comment in (("leaky_relu_custom", "py", "#"), ("add_custom", "cpp", "//")):
        kernel = root / "operators" / folder / f"{folder}.{suffix}"

        def edit(kernel=kernel, comment=comment):
            kernel.write_text(f"{kernel.read_text()}{comment} {time.time_ns()}\n")

        words = [f"ut:{folder}", "soc=ascend910b", "variant=float16"]
        table.row(f"examples: ut:{folder}, edited, one variant", [*DOIT, *words], root, before=edit)
        watch("examples", root, words, edit)
        table.row(f"examples: doit, {folder} edited", DOIT, root, before=edit, repeats=3)
    networks(table, "examples", root)


def networks(table, label, root):
    with (root / "opbuild.yaml").open("a") as settings:
        settings.write(f"networks: [{{model: {NETWORK}, socs: [ascend910b]}}]\n")
    table.row(f"{label}: networks, with one listed", [*DOIT, "networks"], root, repeats=1)
    table.row(f"{label}: networks, nothing changed", [*DOIT, "networks"], root)
    verify = [*OPBUILD, "verify-network", NETWORK, "--soc", "ascend910b"]
    table.row(f"{label}: opbuild verify-network", verify, root, repeats=3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops_info", type=Path)
    parser.add_argument("peer", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--overlays-only", action="store_true", help="time no other target")
    arguments = parser.parse_args()
    libraries = read_libraries(arguments.ops_info)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if "examples" in arguments.only:
            examples(scratch)
        if arguments.only == ["examples"]:
            return
        ini, yaml, tenfold = scratch / "ini", scratch / "yaml", scratch / "tenfold"
        ini.mkdir()
        write_project(ini, libraries)
        peer = [sys.executable, arguments.peer.absolute()]
        runs = [[*peer, *ini.glob(f"operators/*/soc/{soc}.ini"), "peer.json"] for soc in libraries]
        table = Table("the peer", runs, ini)
        if "ini" in arguments.only:
            overlays(table, "INI", ini, ini / "operators/Abs/soc/ascend910b.ini", in_ini)
        if {"yaml", "tenfold"} & set(arguments.only):
            source = min(libraries.values()).parent.absolute()
            measure([[*OPBUILD, "import", source, "--into", yaml]], scratch)
            make_custom(yaml)
        if "yaml" in arguments.only:
            overlays(table, "YAML", yaml, yaml / EDITED_SPEC, in_yaml)
        if "tenfold" in arguments.only:
            multiply(yaml, tenfold, 10)
            overlays(table, "YAML x10", tenfold, tenfold / EDITED_SPEC, in_yaml, repeats=3)
        for part, label, root in (("yaml", "YAML", yaml), ("tenfold", "YAML x10", tenfold)):
            if part in arguments.only and not arguments.overlays_only:
                other_targets(table, label, root, root / EDITED_SPEC)


if __name__ == "__main__":
    main()
