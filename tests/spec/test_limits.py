"""Input past a stated limit is refused."""

import pytest

from tests.spec.reading import OP, places

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    "text",
    [ALIAS_BOMB, "doc: &self [*self]", "doc:\n" + "- " * 300_000, "doc: " + "x" * 9 * 2**20],
    ids=["aliases", "cycle", "nesting", "size"],
)
def test_input_past_a_limit_is_refused(project, text):
    project.append(OP, text)
    assert [place.split()[1] for place in places(project)] == ["limit"]


def test_variants_past_the_limit_are_refused(project):
    names = [f"T{index}" for index in range(30)]
    variants = "".join(f"  {name}: [int8, int16, int32]\n" for name in names)
    inputs = "".join(f"  x{name}: {{dtype: {name}}}\n" for name in names)
    project.write("operators/wide/op.yaml", f"op: Wide\nvariants:\n{variants}inputs:\n{inputs}")
    assert places(project) == ["op.yaml:3:3 limit"]
