"""Where plugins go in a package, and what `opbuild diff` says of them."""

import json

from opbuild.emit.caffe_proto import custom_proto
from opbuild.emit.cpp import host_libraries
from opbuild.package.plugin_changes import plugin_changes
from opbuild.package.plugin_texts import mapping_texts
from opbuild.package.tree import vendor_tree
from opbuild.spec import load_project
from tests.plugins import specs


def test_each_framework_has_its_library(project):
    assert {each.path for each in host_libraries(project) if "framework" in each.path} == {
        "framework/onnx/libcust_onnx_parsers.so",
        "framework/tensorflow/libcust_tf_parsers.so",
        "framework/caffe/libcust_caffe_parsers.so",
    }


def test_a_hand_written_plugin_goes_into_its_frameworks_library_alone(tmp_path):
    host = "host: {files: [plugin.cc], provides: [plugin]}\n"
    workspace = specs.write(tmp_path, join=specs.JOIN + host)
    workspace.write(
        "operators/join/plugin.cc", 'REGISTER_CUSTOM_OP("J")\n.FrameworkType(domi::ONNX);'
    )
    users = {
        library.path: [unit.source for unit in library.units]
        for library in host_libraries(load_project(tmp_path))
        if any("plugin" in unit.source for unit in library.units)
    }
    assert users == {"framework/onnx/libcust_onnx_parsers.so": ["project/operators/join/plugin.cc"]}


def test_the_package_lists_tensorflow_types_and_caffe_fields(project, tmp_path):
    files = vendor_tree(project, tmp_path, {})
    supported = json.loads(files["framework/tensorflow/npu_supported_ops.json"])
    assert set(supported) == {
        "Blend",
        "BlendOp",
        "ConcatV2",
        "JoinOp",
        "Plain",
        "Turned",
        "PlainOp",
    }
    proto = files["framework/caffe/custom.proto"].decode()
    assert "  optional Fields_blend_param blend_param = " in proto
    assert "  repeated int64 dims = 1;\n  optional float scale = 2;\n" in proto
    assert custom_proto(op for op in project.operators if op.type == "JoinOp") is None


def test_diff_tells_removed_from_changed_and_added_types(tmp_path):
    def texts(spec):
        [operator] = load_project(specs.write(tmp_path, join=spec).root).operators
        return mapping_texts(operator.plugins)

    edited = specs.JOIN.replace("from: 11, to: 13", "from: 13, to: 14")
    edited = edited.replace("[sizes, joined]", "[joined, sizes]")
    changes = plugin_changes(texts(specs.JOIN), texts(edited))
    assert {(change.impact, change.subject) for change in changes} == {
        ("breaking", "plugin for onnx ai.onnx::11::Concat, onnx ai.onnx::12::Concat"),
        ("review", "plugin for tensorflow ConcatV2"),
        ("compatible", "plugin for onnx ai.onnx::14::Concat"),
    }
