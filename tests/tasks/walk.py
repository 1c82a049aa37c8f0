"""A random walk of edits, after each of which an incremental build must equal a clean one."""

import random
import shutil
import time
from pathlib import Path

from tests.projects import Build, Workspace, read_files, write_files

NAMES = ("first", "second", "third", "fourth")
OUTPUT_FOLDERS = ("build/opp", "build/host", "build/reports", "dist")


def outputs(project):
    files = [file for folder in OUTPUT_FOLDERS for file in (project.root / folder).rglob("*")]
    files += project.root.glob("build/*.*")
    return {str(f.relative_to(project.root)): f.read_bytes() for f in files if f.is_file()}


def clean_copy(project):
    root = project.root.with_name("clean")
    shutil.rmtree(root, ignore_errors=True)
    copy = Workspace(root)
    ignore = shutil.ignore_patterns("build", "dist")
    shutil.copytree(project.root, root, dirs_exist_ok=True, ignore=ignore)
    return copy


class Walk:
    def __init__(self, folder, seed):
        self.chance = random.Random(seed)
        self.project = Workspace(Path(folder) / "project", *NAMES[:2])
        self.cache = f"cache={Path(folder) / 'cache'}"
        self.history = []
        self.changes = [self.edit, self.edit, self.revert, self.rename, self.add_or_delete]
        self.changes += [self.toggle_overlay, self.change_settings, self.tamper]

    def step(self):
        """Gives a description of what it did."""
        self.history.append(self.sources())
        change = self.chance.choice(self.changes)
        change()
        disturbance = self.chance.choice([self.kill, self.race, self.narrow, self.nothing])
        disturbance()

        installers = read_files(self.project.root / "dist")
        incremental, clean = self.project.doit(self.cache), clean_copy(self.project)
        description = f"{change.__name__}, then {disturbance.__name__}"
        assert "Traceback" not in incremental.output, incremental.output
        assert incremental.status == clean.doit().status, description
        ours, theirs = outputs(self.project), outputs(clean)
        if incremental.status != 0:
            assert read_files(self.project.root / "dist") == installers, description
        # An earlier installer outlives a failed run, and also the loss of its record.
        ours = {name: ours[name] for name in ours if name in theirs or not name.startswith("dist/")}
        different = [name for name in ours.keys() | theirs if ours.get(name) != theirs.get(name)]
        assert not different, f"{description}: {different}"
        return description

    def sources(self):
        root = self.project.root
        files = [root / "opbuild.yaml", *(root / "operators").rglob("*.*")]
        return {file.relative_to(root): file.read_bytes() for file in files}

    def folder(self):
        return self.chance.choice(sorted((self.project.root / "operators").iterdir()))

    def swap(self, file, one, other):
        text = file.read_text()
        file.write_text(text.replace(one, other) if one in text else text.replace(other, one))

    def edit(self):
        folder = self.folder()
        [kernel] = (file for file in folder.glob("*.py") if file.name != "golden.py")
        edits = [
            (kernel, "vmuls", "vadds"),
            (folder / "golden.py", "*", "+"),
            (folder / "op.yaml", "float16", "float32"),
            (folder / "op.yaml", "2.0", "3.0"),
            (folder / "tests.yaml", "[3, 5]", "[5, 7]"),
        ]
        self.swap(*self.chance.choice(edits))

    def revert(self):
        shutil.rmtree(self.project.root / "operators")
        write_files(self.project.root, self.chance.choice(self.history))

    def rename(self):
        folder = self.folder()
        original = folder.name.removesuffix("_moved")
        folder.rename(
            folder.with_name(f"{original}_moved" if folder.name == original else original)
        )

    def add_or_delete(self):
        name = self.chance.choice(NAMES[1:])
        folders = list((self.project.root / "operators").glob(f"{name}*"))
        if folders:
            shutil.rmtree(folders[0])
        else:
            self.project.add_operator(name)

    def toggle_overlay(self):
        overlay = self.folder() / "soc/ascend310p.yaml"
        if overlay.exists():
            overlay.unlink()
        else:
            self.project.write(overlay, "info: {heavyOp.flag: true}\n")

    def change_settings(self):
        pair = self.chance.choice([("1.0", "1.1"), ("acme", "apex"), ("ascend910b", "ascend310b")])
        self.swap(self.project.root / "opbuild.yaml", *pair)

    def tamper(self):
        files = sorted(file for file in (self.project.root / "build").rglob("*") if file.is_file())
        for file in self.chance.sample(files, min(3, len(files))):
            file.unlink()
            if self.chance.random() < 0.5:
                file.write_text("damaged")

    def kill(self):
        process = self.project.start(self.cache)
        time.sleep(self.chance.uniform(0.1, 1.5))
        process.kill()
        Build(process)

    def race(self):
        for process in [self.project.start(self.cache) for _ in range(2)]:
            assert "Traceback" not in Build(process).output

    def narrow(self):
        self.project.doit(self.chance.choice(["overlays", "package", "ut", "st"]), "case=small")

    def nothing(self):
        pass
