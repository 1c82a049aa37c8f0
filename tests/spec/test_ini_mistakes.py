"""Each mistake in an INI is reported once, at its place, with a hint."""

import pytest

from tests.spec.reading import INI, INI_TEXT, diagnostics, places

# The text before and after, the diagnostic, and a part of its hint.
MISTAKES = {
    "key": (
        "0.paramType=required\no",
        "0.paramtype=required\no",
        "5:1 unknown-info-key",
        "'paramType'",
    ),
    "group": ("opFile", "heavy0p.flag=true\nopFile", "15:1 unknown-info-key", "'heavyOp'"),
    "dtype": (
        "input0.dtype=float16,float",
        "input0.dtype=float16,flaot",
        "3:22 unknown-dtype",
        "float",
    ),
    "repeat": ("opFile", "input0.name=x\nopFile", "15:1 duplicate-key", "line 2"),
    "section": (
        "opInterface.value=scale",
        "opInterface.value=scale\n[ScaleOp]",
        "17:1 duplicate-section",
        "line 1",
    ),
    "width": ("input0.format=ND,ND", "input0.format=ND", "4:1 column-count", "position i"),
    "name": ("input0.name=x", "input0.name=data", "2:1 ini-mismatch", "agree"),
    "kind": ("input0.paramType=required", "input0.paramType=optional", "5:1 ini-mismatch", "agree"),
    "attr type": ("type=float", "type=int", "11:1 ini-mismatch", "agree"),
    "default": ("defaultValue=2", "defaultValue=3", "14:1 ini-mismatch", "agree"),
    "default type": ("defaultValue=2", "defaultValue=two", "14:26 attr-type", "default"),
    "variant": (
        "output0.dtype=float16,float",
        "output0.dtype=float,float16",
        "7:1 ini-mismatch",
        "agree",
    ),
    "file": ("opFile.value=scale", "opFile.value=other", "15:1 kernel-name", "opFile.value=scale"),
    "line": ("opFile", "nonsense\nopFile", "15:1 syntax", "group.key=value"),
    "operator": ("[ScaleOp]", "[Other]", "1:1 wrong-section", "[ScaleOp]"),
}


@pytest.fixture(autouse=True)
def with_ini(project):
    project.write(INI, INI_TEXT)
    assert diagnostics(project) == []


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(project, name):
    old, new, place, hint = MISTAKES[name]
    project.replace(INI, old, new)
    assert places(project) == [f"ascend310.ini:{place}"]
    assert hint in diagnostics(project)[0].hint


def test_lists_of_unequal_length_across_tensors(project):
    project.replace(INI, "output0.dtype=float16,float", "output0.dtype=float16")
    project.replace(INI, "output0.format=ND,ND", "output0.format=ND")
    assert places(project) == ["ascend310.ini:7:1 column-count", "ascend310.ini:8:1 column-count"]
