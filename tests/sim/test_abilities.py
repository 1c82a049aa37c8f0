import pytest
from msgspec.structs import replace

from opbuild.model.releases import RELEASES
from opbuild.model.soc import ChipTable
from opbuild.sim.kernel import Unsupported
from opbuild.sim.tbe.build import build_kernel

TIK = "from tbe import tik\ndef entry():\n    tik.Tik()\n"
DSL = """from tbe import dsl, tvm
def entry():
    x = tvm.placeholder((16,), name="x", dtype="float16")
    y = dsl.vabs(x)
    with tvm.target.cce():
        schedule = dsl.auto_schedule(y)
    dsl.build(schedule, {"name": "entry", "tensor_list": [x, y]})
"""


def test_each_chip_with_an_instruction_set_has_a_row():
    chips = ChipTable(release=RELEASES[-1])
    listed = [chips.find(name) for name in chips.names()]
    assert [c.name for c in listed if c.instruction_set and not c.is_simulated] == []


@pytest.mark.parametrize("text", [TIK, DSL], ids=["tik", "dsl"])
def test_a_core_without_a_row_is_unsupported(tmp_path, text):
    chip = replace(ChipTable().find("ascend310b"), architecture="AIC-C-310")
    (tmp_path / "kernel.py").write_text(text)
    with pytest.raises(Unsupported, match="the core of Ascend310B1"):
        build_kernel(tmp_path / "kernel.py", "entry", [], chip)
