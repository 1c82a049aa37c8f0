from pathlib import Path

import numpy as np
import pytest

from opbuild.native.cache import CompileCache
from opbuild.sim import KernelError, Unsupported
from opbuild.sim.aicpu import build_aicpu_kernel
from tests.native.projects import Project, line_with

HERE = Path(__file__).parent
TEXT = (HERE / "kernels.cpp").read_text()


@pytest.fixture
def build(cache_folder):
    def build(name, **options):
        return build_aicpu_kernel(
            CompileCache(cache_folder, HERE), ["kernels.cpp"], name, **options
        )

    return build


def run(kernel, size=10, **options):
    x = np.arange(1, size + 1, dtype=np.float32)
    y = np.zeros_like(x)
    result = kernel.run([x], [y], **options)
    assert np.array_equal(x, np.arange(1, size + 1))
    return result, x, y


@pytest.mark.parametrize("size", [0, 1, 1024, 200_003])
@pytest.mark.parametrize(
    ("name", "splits"), [("Doubles", False), ("Doubles", True), ("Shards", False)]
)
def test_correct_kernels_are_quiet(build, name, splits, size):
    result, x, y = run(build(name, splits_blocks=splits), size)
    assert result.findings == ()
    assert np.array_equal(y, 2 * x)


@pytest.mark.parametrize("size", [1, 2, 1025, 200_004])
def test_an_input_may_be_written_with_its_own_value(build, size):
    result, x, y = run(build("RestoresInput"), size)
    assert result.findings == ()
    assert np.array_equal(y, 2 * x)


def test_in_place_and_strided_arrays(build):
    both = np.arange(12, dtype=np.float32)[::2]
    assert build("Doubles").run([both], [both], block_dim=3).findings == ()
    assert both.tolist() == [0, 4, 8, 12, 16, 20]


@pytest.mark.parametrize(
    ("name", "code", "severity", "words"),
    [
        ("WritesPastEnd", "out-of-bounds", "error", "element 110 is outside output 0"),
        ("ReadsBeforeStart", "out-of-bounds", "error", "element -1 is outside input 0"),
        ("ReadsPadding", "out-of-bounds", "warning", "element 10 is outside input 0"),
        ("ChangesInput", "input-modified", "error", "input 0"),
        ("SkipsTail", "unwritten-output", "error", "2 of the 10 elements"),
        ("Accumulates", "uninitialized", "error", "element 0 of output 0"),
        ("Crashes", "crash", "error", "null pointer"),
        ("DividesByZero", "crash", "error", "division by zero"),
        ("Refuses", "refused", "error", "status 1: 10 elements"),
        ("BlocksCollide", "race", "error", "blocks 0 and 1 write different values to element 0"),
        ("BlocksRepeat", "race", "warning", "both write element 0"),
        ("BlocksChain", "race", "error", "depends on the order"),
        ("ShardsShareCursor", "race", "error", "depends on the order"),
    ],
)
def test_each_fault_is_found_at_its_kernel(build, name, code, severity, words):
    result, *_ = run(build(name, splits_blocks=name.startswith("Blocks")))
    (finding,) = result.findings
    assert (finding.code, finding.severity, finding.file) == (code, severity, "kernels.cpp")
    assert finding.line == line_with(f"KERNEL({name})", TEXT)
    assert words in finding.message


def test_padding_may_stay_unwritten(build):
    result, *_ = run(build("SkipsTail"), padding=[np.arange(10) >= 8])
    assert result.findings == ()


def test_random_output_is_no_fault(build):
    noise = np.zeros(1 << 19, np.uint8)
    assert build("Random").run([noise], [noise.copy()]).findings == ()
    assert run(build("Random"))[0].findings == ()


@pytest.mark.parametrize(("limit", "kept"), [(7, [8, 9, 10]), (99, [])])
def test_the_kernel_decides_a_shape(build, limit, kept):
    attrs = {"limit": limit, "extra": 0}
    result, _, y = run(
        build("KeepsAbove", attrs=attrs, attr_types={"limit": "float"}, computed_outputs=[0])
    )
    assert (result.findings, result.output_shapes) == ((), ((len(kept),),))
    assert result.shaped([y])[0].tolist() == kept


@pytest.mark.parametrize(
    ("extra", "computed", "code"),
    [(1, [0], "unwritten-output"), (20, [0], "out-of-bounds"), (0, [], "mismatch")],
)
def test_a_wrong_shape_is_found(build, extra, computed, code):
    kernel = build("KeepsAbove", attrs={"limit": 7.0, "extra": extra}, computed_outputs=computed)
    assert run(kernel)[0].errors[0].code == code


def test_attributes_and_printing(build):
    attrs = {"names": ["a", "b"], "nested": [[1], [5, 6]], "to": "bfloat16", "rate": 2.5}
    result, _, y = run(build("ListsAttrs", attrs=attrs, attr_types={"to": "type"}), size=4)
    assert (y.tolist(), result.printed) == ([5, 1, 0, 1], "b")


def test_what_is_not_modelled_is_unsupported(build):
    with pytest.raises(Unsupported, match="SetData"):
        run(build("MovesOutput"))


def test_a_misspelt_kernel_gets_a_suggestion(build):
    with pytest.raises(KernelError, match="did you mean 'Doubles'"):
        build("Double")


def test_a_compile_error_is_at_its_line(tmp_path, cache_folder):
    project = Project(tmp_path, cache_folder)
    source = project.write("bad.cpp", '#include "cpu_kernel.h"\naicpu::Tensr tensor;\n')
    with pytest.raises(KernelError, match=r"bad\.cpp:2: error\[compile-error\]"):
        build_aicpu_kernel(project.cache, [source], "Bad")


@pytest.mark.parametrize(
    ("name", "block_dim", "by_block"),
    [
        ("Doubles", None, (40,)),
        ("Doubles", 4, (8, 12, 8, 12)),
        ("SkipsTail", None, (32,)),
        ("SkipsTail", 2, (12, 12)),
        ("BlocksRepeat", 2, (40, 0)),
    ],
)
def test_written_bytes_are_counted(build, name, block_dim, by_block):
    result, *_ = run(build(name), block_dim=block_dim)
    assert result.written_bytes == ((sum(by_block),), by_block)


@pytest.mark.parametrize("block_dim", [None, 2])
def test_a_write_of_the_fill_value_is_counted(build, block_dim):
    x = np.full(8, 0xA5, np.uint8).view(np.float32) / 2
    result = build("Doubles").run([x], [np.zeros_like(x)], block_dim=block_dim)
    assert result.written_bytes.by_output == (8,)


def test_in_place_only_changed_elements_are_counted(build):
    both = np.array([0, 1, 2], np.float32)
    assert build("Doubles").run([both], [both]).written_bytes.by_output == (8,)
