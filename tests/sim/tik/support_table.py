"""The table of methods in docs/tik.md. `python -m tests.sim.tik.support_table` rewrites it."""

import re
from pathlib import Path

from opbuild.sim.tbe.tik.instance import Tik, vendor_methods

PAGE = Path(__file__).parents[3] / "docs" / "tik.md"
_TABLE = re.compile(r"^\| Family \| Methods \|\n(\|.*\n)*", re.MULTILINE)
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def table():
    rows = {
        _CAPITAL.sub(" ", family.__name__).capitalize(): vars(family).keys() & vendor_methods()
        for family in Tik.__bases__
    }
    lines = [
        f"| {family} | {', '.join(sorted(names, key=str.lower))} |\n"
        for family, names in sorted(rows.items())
    ]
    return "| Family | Methods |\n|---|---|\n" + "".join(lines)


def with_current_table(page):
    updated, count = _TABLE.subn(table(), page)
    assert count == 1
    return updated


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text()))
