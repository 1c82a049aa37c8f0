"""The aclnn functions of a project's operators."""

from tests.programs.running import Scenarios

PROGRAM = Scenarios("aclnn_calls.cpp", "--project", "project")


def test_right_calls_have_no_finding():
    names = (
        "no_optional_input_and_no_workspace",
        "attributes_and_optional_input",
        "workspace",
        "transposed_and_broadcast_inputs",
        "output_at_an_offset",
        "scalar_and_empty_tensors",
        "one_call_feeds_the_next",
        "strided_output_that_aliases_its_input",
    )
    assert PROGRAM.findings(*names, status=0) == []


def test_views_that_cann_does_not_copy_back():
    assert PROGRAM.findings("strided_output", "strided_input_that_is_changed") == [
        "<plan>: error[not-contiguous]: y is not contiguous, and aclnn gives the kernel an "
        "output's address without its strides",
        "<update>: error[not-contiguous]: cache is not contiguous, and aclnn makes no copies for "
        "an operator with an in_place input",
    ]


def test_a_workspace_that_is_too_small():
    assert PROGRAM.findings("small_workspace", "workspace_smaller_than_stated") == [
        "<launch>: error[bad-argument]: aclnnAffine needs a workspace of 17825792 bytes, and gets "
        "64",
        "<launch>: error[out-of-bounds]: the workspace of aclnnAffine gets bytes 0 to 17825791 of "
        "spare, which has 64 bytes",
    ]


def test_refused_arguments():
    null, twice, attr = PROGRAM.findings("null_input", "executor_used_twice", "refused_attribute")
    assert null == "<plan>: error[bad-argument]: x is null"
    assert twice.startswith("<launch>: error[bad-argument]: the executor is not from")
    assert attr.startswith(
        "project/operators/affine/op.yaml:15: error[check-failed]: shift must not be negative"
    )


def test_the_memory_of_tensors_is_checked():
    names = "view_past_its_memory", "output_freed_after_planning", "copy_before_sync"
    assert PROGRAM.findings(*names, "input_never_written") == [
        "<launch>: error[out-of-bounds]: the tensor x gets bytes 0 to 75 of numbers, which has 64 "
        "bytes",
        "<launch>: error[use-after-free]: the tensor y gets result (freed at <free>)",
        "<fetch>: error[missing-sync]: aclrtMemcpy uses result while aclnnAffine at <launch> may "
        "still write it; call aclrtSynchronizeStream first",
        "<launch>: warning[uninitialized]: aclnnAffine takes 16 bytes of spare that nothing has "
        "written",
    ]


def test_a_fault_in_the_kernel_names_its_line_and_the_call():
    [finding] = PROGRAM.findings("fault_in_the_kernel")
    assert finding.startswith("<load>: error[out-of-bounds]: reads bytes 16384 to 16387 of x")
    assert finding.endswith("in the launch at <launch>")


def test_a_blocked_format_is_unsupported():
    assert PROGRAM.run("blocked_format").findings == [
        "<plan>: error[unsupported]: aclnn tensors in the format 29 are not modelled"
    ]
