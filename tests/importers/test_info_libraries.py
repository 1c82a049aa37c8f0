import json
import random

import pytest

from opbuild.model.diagnostic import UserError
from tests.importers.sources import INI, Imported


def test_columns_fold_and_what_socs_share_is_stated_once(tmp_path):
    heavy = INI + "heavyOp.flag=true\n"
    narrow = heavy.replace("float,float", "float16,float16").replace("input0.shape=all\n", "")
    texts = {"ascend310": narrow, "sd3403": narrow, "ascend910": heavy, "ascend910b": heavy}
    texts["ascend310p"] = INI
    imported = Imported(tmp_path, {f"{soc}/ops.ini": text for soc, text in texts.items()})
    assert imported.spec() == (
        "op: ScaleOp\n\n"
        "variants:\n  T: [float16, float32]\n  F: [ND, NCHW]\n\n"
        "inputs:\n  x: {dtype: T, format: F}\n"
        "attrs:\n  factor: {type: float, default: 2.0}\n"
        "outputs:\n  y: {dtype: T, format: F}\n\n"
        "info:\n  opFile.value: scale_op\n  opInterface.value: scale_op\n  heavyOp.flag: true\n\n"
        "socs:\n"
        "  ascend910: {}\n"
        "  ascend910b: {}\n"
        "  ascend310: &ascend310\n"
        "    variants:\n      T: [float16]\n      F: [ND, NCHW]\n"
        "    info:\n      input0.shape: null\n"
        "  sd3403: *ascend310\n"
        "  ascend310p:\n    info:\n      heavyOp: null\n"
    )


def random_entry(generator):
    """Distinct columns in canonical spelling, so that it must come back as it is."""
    width = generator.randint(1, 4)
    entry = {"dynamicFormat": {"flag": "true"}}
    for side in ("input", "output"):
        for index in range(generator.randint(1, 3)):
            formats = ",".join(generator.choices(["ND", "NCHW"], k=width))
            group = {
                "dtype": ",".join(generator.sample(["float16", "float32", "int8", "bool"], width)),
                "format": formats,
                "unknownshape_format": generator.choice([formats, ",".join(["ND"] * width)]),
                "shape": "all",
                "needCompile": generator.choice(["false", "True"]),
            }
            kept = {key: text for key, text in group.items() if generator.random() < 0.6}
            if (side, index) == ("input", 0):
                kept["dtype"] = group["dtype"]
            kind = generator.choice(["required", "optional", "dynamic"])
            name = generator.choice(["x", "y", "null", "a-b"])
            entry[f"{side}{index}"] = kept | {"name": name, "paramType": kind}
    attrs = {
        "attr_on": {"type": "str", "value": "a,b", "defaultValue": '"a"'},
        "attr_axes": {"type": "listInt", "paramType": "required", "defaultValue": "-1"},
    }
    if chosen := generator.sample(sorted(attrs), generator.randint(0, 2)):
        entry |= {name: attrs[name] for name in chosen}
        entry["attr"] = {"list": ",".join(name.removeprefix("attr_") for name in chosen)}
    return entry


def test_unrelated_entries_of_one_operator_all_come_back(tmp_path):
    generator = random.Random(7)
    libraries = {
        soc: {f"Op{number}": random_entry(generator) for number in range(60)}
        for soc in ("ascend310", "ascend910", "ascend910b")
    }
    files = {f"aic-{soc}-ops-info.json": json.dumps(each) for soc, each in libraries.items()}
    imported = Imported(tmp_path, files)
    for soc, library in libraries.items():
        assert {op_type: imported.entry(soc, op_type) for op_type in library} == library


def test_an_unknown_chip_gets_its_entry_and_is_named(tmp_path):
    imported = Imported(tmp_path, {"ai_core/NewChip/op.ini": INI})
    assert imported.entry("newchip")["opFile"] == {"value": "scale_op"}
    assert imported.result.unknown_socs == ["newchip"]


def test_existing_oddities_are_waived(tmp_path):
    text = INI.replace("ScaleOp", "Abs") + "future.flag=true\n"
    imported = Imported(tmp_path, {"ascend310/abs.ini": text})
    assert imported.operators["Abs"].allow == ("builtin-clash", "unknown-info-key")


def test_kernels_for_a_built_in_operator_leave_its_prototype_alone(tmp_path):
    files = {"ascend310/abs.ini": INI.replace("ScaleOp", "Abs"), "ascend310/own.ini": INI}
    operators = Imported(tmp_path, files).operators
    assert operators["Abs"].host.builtin
    assert not operators["ScaleOp"].host.builtin


def test_an_ini_whose_path_names_no_soc_needs_one(tmp_path):
    with pytest.raises(UserError, match="pass --soc"):
        Imported(tmp_path, {"op.ini": INI})
    assert Imported(tmp_path, {}, socs=["Ascend310P3"]).entry("ascend310p")


def test_an_ini_as_windows_saves_it_gives_the_same_spec(tmp_path):
    saved = b"\xef\xbb\xbf" + f"; 缩放 a=b\n{INI}".replace("\n", "\r\n").encode("gbk")
    clean = Imported(tmp_path / "clean", {"ascend310/op.ini": INI})
    assert Imported(tmp_path / "saved", {"ascend310/op.ini": saved}).spec() == clean.spec()


@pytest.mark.parametrize(
    ("files", "shown"),
    [
        (
            {"ascend310/op.ini": INI.replace("output0.dtype=float16,", "output0.dtype=")},
            r"op.ini:8:1: error\[column-count\]",
        ),
        (
            {"ascend310/op.ini": (INI + "kernel.name=缩放").encode("gbk")},
            r"op.ini:19:1: error\[encoding\]",
        ),
        ({"ascend310/op.ini": INI.encode("utf-16")}, "may be UTF-16"),
        ({"ascend310/a.ini": INI, "ascend310/b.ini": INI + "a.b=c"}, "another entry for ascend310"),
        ({"aic-ascend310-ops-info.json": '{\n"A": {},\n}'}, r"json:[23]:\d+: error\[syntax\]"),
        ({"aic-ascend310-ops-info.json": '{\n"A": [1]}'}, r"json:2:2: error\[bad-value\]"),
        ({"aic-ascend310-ops-info.json": '{"A": {},\n"A": {}}'}, r"json:2:1: error\[duplicate-key"),
        ({"aic-ascend310-ops-info.json": "[" * 100_000}, r"error\[limit\]"),
        ({"readme.txt": ""}, "no operator was found"),
    ],
)
def test_mistakes_have_their_place_and_nothing_is_written(tmp_path, files, shown):
    with pytest.raises(UserError, match=shown):
        Imported(tmp_path, files)
    assert not (tmp_path / "project").exists()
