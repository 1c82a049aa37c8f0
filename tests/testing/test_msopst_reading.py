"""What an msopst file expands to, and how its mistakes are reported."""

import json

import pytest

from opbuild.testing.failure import CaseFailure
from opbuild.testing.msopst.case_file import read_case_file
from opbuild.testing.msopst.expansion import expand
from tests.testing.vendor_files import msopst_case as case


def read(folder, content):
    (folder / "c.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [each for value in read_case_file(folder, "c.json") for each in expand(value)]


def test_choices_multiply_and_tensors_stay_paired(tmp_path):
    listed = case(
        x={"type": ["float16", "int8"], "value_range": [[0, 1], [2, 3]]},
        y={"type": ["float", "int32"]},
        both={"shape": [[1], [-1, 2]], "typical_shape": [[9, 2]]},
    )
    cases = read(tmp_path, json.dumps([listed]))
    assert [(c.inputs[0].dtype, c.inputs[0].value_range, c.outputs[0].dtype) for c in cases] == [
        ("float16", (0, 1), "float32"),
        ("float16", (2, 3), "float32"),
        ("int8", (0, 1), "int32"),
        ("int8", (2, 3), "int32"),
    ] * 2
    assert [c.outputs[0].shape for c in cases] == [(1,)] * 4 + [(9, 2)] * 4
    assert cases[-1].name == "c_sub_case_008_ND_int32"


@pytest.mark.parametrize(
    ("mistaken", "line", "message"),
    [
        (case(y={"type": "flaot16"}), '"flaot16"', "did you mean 'float16'?"),
        (case(x={"format": ["ND", "NHCW"]}), '"NHCW"', "'NHCW' is not a format"),
        (case(x={"shape": "2x3"}), '"2x3"', "shape must be a list of dims"),
        (case(x={"shape": "fuzz"}), '"fuzz"', "needs fuzz_impl"),
        (case(x={"shape": [-1], "typical_shape": [1, 2]}), '"typical_shape"', "does not fit"),
        (case(x={"value_range": [1, 2, 3]}), '"value_range"', "[least, greatest]"),
        (case(error_threshold=[2, 0]), '"error_threshold"', "from 0 to 1"),
        (case(expect="fail"), '"expect"', '"success" or "failed"'),
        (case(x={"type": ["int8"] * 3}, y={"type": ["int8"] * 2}), '"type": [', "2 choices"),
    ],
)
def test_a_mistake_has_its_line(tmp_path, mistaken, line, message):
    text = json.dumps([case(), mistaken], indent=1)
    with pytest.raises(CaseFailure) as caught:
        read(tmp_path, text)
    assert message in caught.value.finding.message
    assert line in text.splitlines()[caught.value.finding.line - 1]


def test_a_misspelt_key_is_pointed_out(tmp_path):
    [read_case] = read(tmp_path, json.dumps([case(error_treshold=[0.1, 0.1])]))
    assert [warning.code for warning in read_case.warnings] == ["unknown-key"]


@pytest.mark.parametrize("key", ["calc_expect_func", "calc_except_func_file"])
def test_a_misspelt_key_for_the_expect_function_is_an_error(tmp_path, key):
    with pytest.raises(CaseFailure, match=f"'{key}' is not read"):
        read(tmp_path, json.dumps([case()]).replace("calc_expect_func_file", key))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = json.dumps([case()], indent=1)
    assert read(tmp_path, text.replace("\n", "\r\n").encode(encoding)) == read(tmp_path, text)


@pytest.mark.parametrize(
    "other",
    [
        [{"op": "Add", "input_desc": [{"name": "x", "type": ["fp16"]}], "output_desc": []}],
        {"report_list": [case()]},
        [1, 2],
    ],
)
def test_other_files_hold_no_cases(tmp_path, other):
    assert read(tmp_path, json.dumps(other)) == []
