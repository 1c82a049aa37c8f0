"""Which line of a kernel wrote an element, and which lines never ran."""

import numpy as np

from opbuild.model.diagnostic import Location
from opbuild.reports.kernel_work import lines_never_run
from opbuild.runtime.writers import Writers
from opbuild.sim.work import Writer
from opbuild.testing.instruction_lines import instruction_spans
from opbuild.testing.mismatch import mismatches


def test_a_writer_is_found_through_a_change_of_layout():
    class Work:
        def last_writer(self, output, element):
            return Writer(element // 3, "k.py", 10 + element // 3) if element else None

    writers = Writers(Work(), 0, (2, 3)).after(np.transpose)
    expected = np.zeros((3, 2))
    actual = expected + np.array([0, 1])
    actual[0, 0] = 1
    [finding] = mismatches("y", actual, expected, actual != expected, Location("t.yaml"), writers)
    assert (finding.file, finding.line) == ("k.py", 11)
    assert finding.message.endswith("written by core 1 or never written")


def test_a_line_is_never_run_only_if_no_case_ran_it():
    works = [
        {"lines_run": {"k.py": [1]}, "lines_not_run": {"k.py": [2, 3]}},
        {"lines_run": {"k.py": [2]}, "lines_not_run": {"k.py": [1, 4]}},
    ]
    assert lines_never_run(works) == {"k.py": [3, 4]}


def test_the_calls_of_an_ascend_c_file(tmp_path):
    file = tmp_path / "kernel.cpp"
    file.write_text("""\
#define TWICE(x) { \\
  Add(x, x, x, 1); }
void Mul(int n) {  // Abs(a, b, n);
  AscendC::Duplicate<half>(a,
                           0, n);
  if (n) DataCopy(a, b, n); else Exp(a, b, n);
  /* Ln(a, b, n); */ Mul(n); this->Sub(n); printf("; Add(");
}
""")
    assert instruction_spans(file) == [range(4, 6), range(6, 7), range(6, 7)]
