import random
import subprocess
import sys
import textwrap

import pytest
from msgspec.structs import replace

from opbuild.expr import check_operator, value_dependencies
from opbuild.model.diagnostic import Location
from opbuild.model.expression import Binding, Expression
from opbuild.spec import read_project
from tests.expr.random_expressions import DECLARATIONS, random_expression
from tests.expr.specs import project_of, write_project

START = Location("op.yaml", 7, 11)


@pytest.fixture(scope="module")
def mistakes_in(tmp_path_factory):
    (operator,) = project_of(tmp_path_factory.mktemp("p"), f"op: Probe\n{DECLARATIONS}").operators

    def check(*texts):
        lets = tuple(Binding(f"v{i}", Expression(t, START), START) for i, t in enumerate(texts))
        return check_operator(replace(operator, prototype=replace(operator.prototype, lets=lets)))

    return check


@pytest.mark.parametrize(
    ("marked", "code", "hint"),
    [
        ("A + ^flga", "unknown-name", "did you mean 'flag'?"),
        ("x.^shpae", "unknown-name", "did you mean 'shape'?"),
        ("x.^ndim", "unknown-name", "did you mean 'rank'?"),
        ("1 + ^ceildiv(A, 2)", "unknown-name", "did you mean 'ceil_div'?"),
        ("soc.^core", "unknown-name", "did you mean 'cores'?"),
        ("x.dtype == ^flaot16", "unknown-name", "did you mean 'float16'?"),
        ("'é' + word + ^zzz", "unknown-name", "choose from"),
        ("^v0 + 1", "unknown-name", "below its definition"),
        ("^zip(ns, ns)", "unknown-name", "only after `in`"),
        ("x.dtype == ^'flaot16'", "unknown-dtype", "did you mean 'float16'?"),
        ("x.format in ^['NCWH']", "unknown-format", "did you mean"),
        ("ns[^A / 2]", "expression-type", "//"),
        ("1 if ^n else 2", "expression-type", "compare"),
        ("1 if flag else ^ns", "expression-type", "one element"),
        ("A + ^k.value", "expression-type", "one element"),
        ("len(^x)", "expression-type", ".shape"),
        ("^soc.name == 'Ascend910B1'", "bad-value", "write 'ascend910b'"),
        ("^n > 0 or soc.name not in ['ascend310', 'ascend91b']", "bad-value", "'ascend910b'"),
        ("ts.^shape", "expression-type", "list of tensors"),
        ("n.^present", "expression-type", "zero or empty"),
        ("^x == m", "expression-type", ".shape"),
        ("^min()", "expression-type", "min(a, b, ...)"),
        ("^soc", "expression-type", "soc.name"),
        ("[a for ^a, b in ns]", "expression-type", "zip"),
        ("^9223372036854775808", "expression-type", "float"),
        ("A + ^* 2", "expression-syntax", "Python"),
        ("flag &^& flag", "expression-syntax", "`and`"),
        ("^A << 2", "expression-syntax", "operators are"),
        ("o == ^None", "expression-syntax", ".present"),
        ("^x.shape.index(1)", "expression-syntax", "no methods"),
        ("^lambda: 1", "expression-syntax", "use numbers"),
        ("^__import__('os')", "unknown-name", ""),
        ("^" + "-" * 100 + "n", "expression-limit", "let"),
        ("^" + "n+" * 4000 + "n", "expression-limit", "let"),
        ("^" + "1" * 9000, "expression-limit", "let"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_reported_at_its_column(mistakes_in, marked, code, hint):
    (found,) = mistakes_in(marked.replace("^", ""))
    assert (found.code, found.location.column - START.column) == (code, marked.index("^"))
    assert hint in found.hint


def test_a_mistake_on_a_later_line(mistakes_in):
    (found,) = mistakes_in("A\n+ B\n+ nothing\n")
    assert found.location == Location("op.yaml", 9, 13)


def test_a_broken_let_is_reported_once(mistakes_in):
    assert len(mistakes_in("nothing", "v0 + 1", "v1[0].shape")) == 1


def test_chains_of_lets_and_of_comparisons_have_limits(mistakes_in):
    chain = mistakes_in("1", *(f"v{i} + 1" for i in range(500)))
    doubling = "n"
    for _ in range(18):
        doubling = f"(0 < {doubling} < 9)"
    assert [found.code for found in chain + mistakes_in(doubling)] == ["expression-limit"] * 2


def test_damaged_text_gives_a_diagnostic_and_never_an_exception(mistakes_in):
    rng = random.Random(3)
    characters = "()[],.:*-'\"\\\0\n#é{}"
    pieces = [*characters, " for ", " if ", " in ", "[]", "x", "ts", "soc", "f'{", "\ud800"]
    refused = 0
    for _ in range(3000):
        text = random_expression(rng, rng.choice("IFBLS"), 2)
        start = rng.randrange(len(text))
        insert = rng.choice([rng.choice(pieces), random_expression(rng, rng.choice("IFBLS"), 0)])
        refused += len(mistakes_in(text[:start] + insert + text[start + rng.randrange(4) :]))
    assert 2000 < refused < 3000


BASE = """
    op: Probe
    inputs:
      x: {dtype: float16, shape: [R, C]}
    outputs:
      y:
        dtype: float16
"""
ASCENDC = "kernel: {mode: ascendc, file: kernel.cpp, entry: run}\n"


@pytest.mark.parametrize(
    ("rest", "code"),
    [
        ("    shape: [soc.cores]", "not-available"),
        ("    shape: [cores]\nlet: {cores: soc.cores}", "not-available"),
        ("    shape: x.storage_shape", "not-available"),
        ("    infer_dtype: float16 if R > 1 else float32", "not-available"),
        ("    infer_format: NCHW if R > 1 else NHWC", "not-available"),
        ("    shape: [R, -1]", "expression-type"),
        ("    shape: y.shape", "unknown-name"),
        ("    shape: [index]", "unknown-name"),
        ("let: {R: 1}", "name-clash"),
        ("attrs: {x: {type: int}}", "name-clash"),
        ("attrs: {y: {type: int}}", "name-clash"),
        ("verify: [{check: R}]", "expression-type"),
        ("simplified_key: R", "expression-type"),
        ("attrs: {a: {type: list_bool, default: [true], private: true}}", "host-limit"),
        (ASCENDC + "tiling: {let: {C: 1}}", "name-clash"),
        (ASCENDC + "tiling: {block_dim: R / 2}", "expression-type"),
        (ASCENDC + "tiling: {data: {a: y.value}}", "expression-type"),
        (ASCENDC + "tiling: {data: {data_size: R}}", "bad-name"),
        (ASCENDC + "tiling: {data: {a: {value: x.shape, count: 257}}}", "tiling-too-large"),
        (
            ASCENDC
            + "tiling: {data: {a: R}}\n"
            + "socs: {ascend910b: {tiling: {data: {b: R}}}, ascend310p: {}}",
            "tiling-conflict",
        ),
    ],
)
def test_one_mistake_in_a_spec_for_two_socs(tmp_path, rest, code):
    spec = textwrap.dedent(BASE) + rest + "\n"
    kernel = 'extern "C" __global__ void run(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR) {}'
    _, found = read_project(write_project(tmp_path, [spec], {"Probe/kernel.cpp": kernel}))
    assert [diagnostic.code for diagnostic in found] == [code]


def test_value_dependencies_follow_who_reads(tmp_path):
    spec = """
        op: Probe
        inputs:
          plain: {dtype: int32}
          in: {dtype: int32}
          by_tiling: {dtype: int32}
          by_both: {dtype: int32, kind: dynamic}
          declared: {dtype: int32, value_read_by: tiling}
        let:
          unused: plain.value
          total: sum(by_tiling.value)
        outputs:
          y:
            dtype: int32
            shape: "in_.value + [t.value[0] for t in by_both]"
        kernel: {mode: tik, file: kernel.py, entry: run}
        tiling:
          data:
            a: total + by_both[0].value[0]
    """
    read = value_dependencies(project_of(tmp_path, spec).operators[0])
    assert (read.infer, read.tiling) == (("in", "by_both"), ("by_tiling", "declared"))


def test_imports_stay_light():
    code = """
        import sys, opbuild
        assert not [name for name in sys.modules if name.startswith(("opbuild.", "msgspec"))]
        from opbuild import Registry
        assert not {"numpy", "yaml", "jinja2"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(code)], check=True)
