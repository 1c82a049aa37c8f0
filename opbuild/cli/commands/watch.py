"""Run doit, and run it again after each edit.

doit then reruns only what the edit touches. Ctrl-C ends the watch.
"""

import argparse
import subprocess
import sys
from contextlib import suppress

from opbuild.cli.project_option import add_project_option, project_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="TARGET_OR_VARIABLE", help="such as ut:add_custom case=tail"
    )
    add_project_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from opbuild.cli.watching import ProjectWatcher

    root = project_root(arguments)
    with suppress(KeyboardInterrupt):
        watcher = ProjectWatcher(root)
        while True:
            command = [sys.executable, "-m", "doit", *arguments.words]
            status = subprocess.run(command, cwd=root, check=False).returncode
            print(f"\n{'FAILED' if status else 'ok'}; watching for edits", flush=True)
            first, *others = watcher.wait()
            more = f" and {len(others)} more" if others else ""
            print(f"\n{first}{more} changed", flush=True)
    return 0
