import math

import pytest

from opbuild.importers.yaml_text import Anchored, Inline, Verbatim, yaml_text
from opbuild.spec.reading import Reading
from opbuild.spec.yaml_file import read_yaml

AWKWARD = [
    *("", "null", "~", "true", "no", "1e-5", "007", "-1", "-", "- x", "a: b", "a #b", "a,b", "*a"),
    *("[1,2]", "{}", "'", '"', "\\", "行\n二", " x ", "f(x", "x[0] > 1", "<<", "\x85", "😀\u200d"),
    *(0, -3, 1e-5, 1e20, math.inf, -math.inf, True, None, [[], [1]]),
]


def read_back(tmp_path, *sections):
    (tmp_path / "file.yaml").write_text(yaml_text(*sections))
    reading = Reading(tmp_path)
    node, _ = read_yaml(reading, "file.yaml")
    assert reading.diagnostics == []
    return node


@pytest.mark.parametrize("value", AWKWARD, ids=ascii)
def test_a_value_reads_back_in_every_position(tmp_path, value):
    data = {"block": value, "flow": Inline(key=value), "list": [value], "items": [{"key": value}]}
    assert read_back(tmp_path, data).value == data


def test_verbatim_text_is_quoted_only_where_the_reader_would_change_it():
    texts = {name: Verbatim(name) for name in ("10", "true", "True", "null")}
    assert yaml_text(texts) == '10: 10\ntrue: true\n"True": "True"\n"null": "null"\n'


def test_an_anchored_value_is_written_once():
    shared = Anchored("first", {"key": 1})
    assert yaml_text({"a": shared}, {}, {"b": shared}) == "a: &first\n  key: 1\n\nb: *first\n"
