"""A chip whose core is not simulated gets its package, and no kernel passes on it."""

import json

from tests.projects import Workspace

OPUT_FILE = """\
from op_test_frame.ut import OpUT

ut_case = OpUT("ScaleOp", "impl.scale", "scale")
tensor = {"shape": (4,), "ori_shape": (4,), "dtype": "float16", "format": "ND", "ori_format": "ND"}
ut_case.add_case("all", {"params": [tensor, tensor, 2.0]})
"""


def test_kernels_are_unsupported_and_the_package_has_the_releases_name(tmp_path):
    project = Workspace(tmp_path, "scale")
    project.replace("opbuild.yaml", "[ascend910b]", "[ascend910_95, kirinx90]\ncann: 9.0")
    project.write("operators/scale/test_scale_impl.py", OPUT_FILE)
    assert project.doit("ut").status != 0
    cases = json.loads(project.read("build/reports/ut.json"))["cases"]
    assert sorted((case["soc"], case["status"]) for case in cases) == [
        *[("ascend950", "unsupported")] * 2,
        *[("kirinx90", "unsupported")] * 2,
    ]
    assert "on ascend950" in project.doit("ut", "soc=ascend910_95").output
    project.build("package")
    assert list(tmp_path.glob("build/**/config/ascend950/aic-ascend950-ops-info.json"))
