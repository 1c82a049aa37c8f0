import pytest

from opbuild.cli.main import main
from tests.expr.specs import ini_section, write_project

SPEC = """
    op: Blend
    variants:
      - {T: float16, F: [ND, NC1HWC0]}
      - {T: float32, F: ND}
    inputs:
      x: {dtype: T, format: F}
      mask: {dtype: T, kind: optional}
    outputs:
      y: {dtype: T, format: F, shape: x.shape}
    socs: {ascend910b: {}}
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {
        "Blend/soc/ascend310p.ini": ini_section("Blend"),
        "old/soc/ascend910b.ini": ini_section("Legacy"),
    }
    return write_project(tmp_path_factory.mktemp("project"), [SPEC], files)


@pytest.mark.parametrize(
    ("request_", "status", "answer"),
    [
        ("Blend --soc ascend910b --dtype half --format NC1HWC0", 0, "yes: Blend resolves on"),
        ("Blend --soc Ascend910B3 --dtype float32 --format NHWC", 0, "yes"),
        ("Legacy --soc ascend910b --dtype y=float16", 0, "no kernel"),
        ("Blend --soc ascend310 --dtype float16", 1, "no: Blend has no entry for ascend310"),
        ("Blend --soc ascend910b --dtype int8", 1, "cannot be int8; it can be float16, float32"),
        (
            "Blend --soc ascend910b --dtype float32 --format NC1HWC0",
            1,
            "with x float32; it can be ND",
        ),
        ("Blend --soc ascend910b --dtype half,float", 1, "mask of Blend cannot be float32 with x"),
        ("Blend --soc ascend310p --dtype mask=half", 1, "on ascend310p, Blend has no input mask"),
        ("Blend --dtype float32", 1, "declared at operators/Blend/soc/ascend310p.ini"),
        ("Blend --dtype flaot16", 1, "error: 'flaot16' is not a dtype; did you mean 'float16'?"),
        ("Blend --dtype maks=half", 1, "did you mean 'mask'?"),
        ("Blend --dtype half,half,half,half", 1, "only 3"),
        ("Blend --soc ascend9", 1, "error: 'ascend9' is not a SoC"),
    ],
)
def test_answers(root, capsys, request_, status, answer):
    assert main(["why", *request_.split(), "--project", str(root)]) == status
    assert answer in "".join(capsys.readouterr())
