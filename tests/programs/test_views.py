"""What an author's own OpDef says about strided inputs."""

import pytest

from opbuild.calling.specs import read_operator
from opbuild.programs.faults import Refused
from opbuild.programs.views import check_takes_view
from tests.projects import SETTINGS, write_files

SPEC = """\
op: {op}
inputs:
  x: {{dtype: float32}}
outputs:
  y: {{dtype: float32, shape: x.shape}}
host: {{files: [../definitions.cpp], provides: [opdef]}}
"""
DEFINITION = """
struct {op} : ops::OpDef {{
  explicit {op}(const char *name) : OpDef(name) {{
    Input("x").DataType({{ge::DT_FLOAT}}).Format({{ge::FORMAT_ND}}){call};
    Output("y").DataType({{ge::DT_FLOAT}}).Format({{ge::FORMAT_ND}});
    AICore().AddConfig("ascend910b");
  }}
}};
OP_ADD({op});
"""
CALLS = {"Copied": ".AutoContiguous()", "Silent": "", "Strided": ".IgnoreContiguous()"}


def test_only_auto_contiguous_takes_a_view(tmp_path):
    definitions = "".join(DEFINITION.format(op=op, call=call) for op, call in CALLS.items())
    files = {f"operators/{op.lower()}/op.yaml": SPEC.format(op=op) for op in CALLS}
    files["operators/definitions.cpp"] = (
        f'#include "register/op_def_registry.h"\nnamespace ops {{{definitions}}}\n'
    )
    root = write_files(tmp_path, files | {"opbuild.yaml": SETTINGS})

    def check(op):
        declared, _ = read_operator(root, op, "ascend910b")
        check_takes_view(declared, root, declared.prototype.inputs[0])

    check("Copied")
    for op, code in (("Silent", "not-contiguous"), ("Strided", "unsupported")):
        with pytest.raises(Refused) as refusal:
            check(op)
        assert refusal.value.code == code
