"""What the tests of msopst and OpUT files share."""

from tests.projects import Workspace, error_codes

OPUT_HEADER = """\
import numpy as np
from op_test_frame.common import precision_info
from op_test_frame.ut import OpUT


def tensor(kind, shape=(4, 8), **more):
    fields = {"shape": shape, "ori_shape": shape, "format": "ND", "ori_format": "ND"}
    return {**fields, "dtype": "float16", "param_type": kind, **more}

"""


def msopst_case(name="c", function="right", x=None, y=None, both=None, **more):
    tensor = {"format": "ND", "type": "float16", "shape": [2, 3], **(both or {})}
    return {
        "case_name": name,
        "op": "DoubleOp",
        "calc_expect_func_file": "" if function is None else f"./script.py:{function}",
        "input_desc": [{"name": "x", **tensor, **(x or {})}],
        "output_desc": [{"name": "y", **tensor, **(y or {})}],
        **more,
    }


def verdicts(project):
    return {case["name"]: (case["status"], error_codes(case)) for case in project.cases()}


def bare_project(root):
    """No operator yet, on the chip that most OpUT files name."""
    project = Workspace(root)
    project.replace("opbuild.yaml", "ascend910b", "ascend910")
    return project
