import re

from opbuild.sim.tbe.tik.instance import Tik, vendor_methods
from tests.sim.tik.support_table import PAGE, with_current_table


def test_the_support_table_is_current():
    page = PAGE.read_text()
    assert page == with_current_table(page), "run: python -m tests.sim.tik.support_table"


def test_the_methods_listed_as_unsupported_are_so():
    section = PAGE.read_text().partition("### Methods that are not modelled")[2].partition("###")[0]
    named = set(re.findall(r"`(\w+)`", section)) & vendor_methods()
    assert named
    assert not [name for name in named if hasattr(Tik, name)]


def test_the_example_runs(tmp_path, monkeypatch):
    kernel, script = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    (tmp_path / "scale.py").write_text(kernel)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(script, names)
    assert names["result"].findings == ()
    assert names["y"].tolist() == (3 * names["x"]).tolist()
