"""The page, as a browser shows it."""

import json
import shutil

import pytest

from opbuild.cli.main import main
from opbuild.reports.page import write_page
from tests.projects import Workspace
from tests.reports import browser as chromium
from tests.reports.rows import GOLDEN, KERNEL, STORE_LINE, line_of, rows_project

PAGE = "build/reports/index.html"
MARKUP = "</pre></script><img src=x onerror=alert(1)><b>&amp;"
COMPLAINTS = ("Log.entryAdded", "Runtime.exceptionThrown", "Page.javascriptDialogOpening")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = rows_project(tmp_path_factory.mktemp("page"))
    project.add_operator("fine")
    project.replace("operators/rows/op.yaml", "Doubles x.", json.dumps(f"doc {MARKUP}"))
    project.replace(KERNEL, "ub, 0, 1, 4, 0, 0)\n", f"ub, 0, 1, 4, 0, 0)  # source {MARKUP}\n")
    project.append(GOLDEN, f"print('printed {MARKUP}')\n")
    spare = "- {mode: tik, file: rows.py, entry: spare, when: R > 999}"
    project.replace("operators/rows/op.yaml", "kernel: {", f"kernel:\n{spare}\n- {{")
    project.append(KERNEL, "def spare(x, y, lanes, bad_row, kernel_name='spare'): pass\n")
    project.replace("operators/rows/tests.yaml", "short_mask", "a_short_mask")
    assert project.doit("report").status != 0
    return project


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    if chromium.PROGRAM is None:
        pytest.skip("there is no chromium on the PATH")
    with chromium.browser(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


def cells(tab, selector):
    rows = f"[...document.querySelectorAll('{selector} tr')].filter(row => row.offsetHeight)"
    return tab.value(f"{rows}.map(row => [...row.cells].map(cell => cell.innerText.trim()))")


def test_the_overview_leads_to_the_fault(built, tab):
    tab.open(built.root / PAGE)
    assert "1 of 2 operators fails" in tab.visible_text
    assert cells(tab, "#matrix") == [
        ["operator", "ascend910b"],
        ["Rows", "failed"],
        ["FineOp", "float16"],
    ]
    assert "Lines never run" not in tab.visible_text

    tab.value("document.querySelector('#faults a').click()")
    tab.until("document.querySelector('.operator.current')")
    text = tab.visible_text
    assert "1 of 2 operators" not in text
    assert "they lie in the last 5 elements of each row" in text
    assert "doit ut:rows soc=ascend910b case=a_short_mask" in text
    marked = tab.value("document.querySelector('.marked').innerText")
    assert marked.startswith(f"{STORE_LINE}") and "t.data_move(target" in marked
    box = "document.querySelector('.map path').getBBox()"
    assert [tab.value(f"{box}.{side}") for side in ("x", "y", "width", "height")] == [59, 0, 5, 4]


def test_an_operators_page_has_its_counts_and_reference(built, tab):
    tab.open(built.root / PAGE, "#op-Rows")
    counts = {row[0]: row[-1] for row in cells(tab, ".counts")}
    assert counts["peak UB"] == "128 B of 192 KiB"
    # 11 rows of 128 bytes, in each of two stages.
    assert counts["GM → UB"] == counts["UB → GM"] == "2.8 KiB"
    assert counts["vmuls"] == "22"
    assert counts["instructions per core"].startswith("3 to 4 on each of 5 cores")
    never_run = tab.visible_text.partition("Lines never run")[2].partition("Reference")[0]
    assert str(line_of("t.vec_abs")) in never_run and "vec_relu" in never_run
    assert "vec_adds" not in never_run
    assert "No case ran the kernel spare" in tab.visible_text
    assert "Not counted" not in tab.visible_text
    assert ["x", "required", "float16", "ND", "[R, 64]"] in cells(tab, ".reference")


def test_a_dsl_kernel_shows_its_calls_and_says_what_is_not_counted(built, tab):
    tab.open(built.root / PAGE, "#op-FineOp")
    # 15 elements, in each of two stages.
    assert cells(tab, ".counts")[1:] == [
        ["Size of the tensors"],
        ["inputs", "60 B"],
        ["outputs", "60 B"],
        ["DSL calls"],
        ["vmuls", "2"],
        ["Elements computed"],
        ["vmuls", "30"],
    ]
    assert "Not counted" in tab.visible_text and "Lines never run" not in tab.visible_text


def test_an_ai_cpu_kernel_shows_the_bytes_that_it_wrote(tmp_path, tab):
    project = Workspace(tmp_path)
    project.add_example("unique_custom")
    case = "cases:\n  one: {inputs: {x: {value: [7, 3, 7, 1]}}}\n"
    project.write("operators/unique_custom/tests.yaml", case)
    project.build("report", "case=one", "variant=float32")
    tab.open(project.root / PAGE, "#op-UniqueCustom")
    rows = cells(tab, ".counts")
    assert rows[1][1].startswith("28 on 1 block")
    # 3 and 4 elements, in each of two stages.
    assert rows[2:] == [["Bytes written"], ["output 1", "32 B"], ["output 0", "24 B"]]
    assert "Not counted" in tab.visible_text and "Lines never run" not in tab.visible_text


def test_users_text_stays_text_and_nothing_is_fetched(built, tab):
    tab.open(built.root / PAGE, "#op-Rows")
    tab.value("document.querySelectorAll('details').forEach(each => each.open = true)")
    for origin in ("doc", "source", "printed"):
        assert f"{origin} {MARKUP}" in tab.visible_text
    assert tab.value("document.querySelectorAll('img').length") == 0
    assert len(tab.events("Network.requestWillBeSent")) == 1
    assert not tab.events(*COMPLAINTS)


def test_the_page_follows_the_colour_scheme(built, tab):
    tab.open(built.root / PAGE)
    reds = []
    for scheme in ("light", "dark"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        tab.call("Emulation.setEmulatedMedia", features=features)
        colour = tab.value("getComputedStyle(document.body).backgroundColor")
        reds.append(int(colour.removeprefix("rgb(").split(",")[0]))
    assert reds[0] > 200 > 50 > reds[1]


def test_a_thousand_operators(built, tab, tmp_path):
    report = json.loads(built.read("build/reports/ut.json"))
    names = [f"Op{number}" for number in range(1000)] + [f'a "b" 50% #{MARKUP}']
    for key in ("cases", "kernels"):
        own = [each for each in report[key] if each["op"] == "Rows"]
        report[key] = [each | {"op": name} for name in names for each in own]
    write_page(tmp_path, {"ut": report}, None)
    assert (tmp_path / "index.html").stat().st_size < 500_000

    tab.open(tmp_path / "index.html")
    tab.value("document.getElementById('filter').focus()")
    tab.call("Input.insertText", text="50%")
    assert [row[0] for row in cells(tab, "#matrix tbody")] == [names[-1]]
    tab.value("document.querySelector('#matrix tr:not([hidden]) a').click()")
    tab.until("document.querySelector('.operator.current')")
    assert names[-1] in tab.visible_text and "peak UB" in tab.visible_text
    assert not tab.events(*COMPLAINTS)


def test_many_socs_get_a_count_of_variants(tab, tmp_path):
    statuses = {"int8": "passed", "float16": "failed", "float32": "failed"}
    error = {"code": "crash", "severity": "error", "file": "k.py", "line": 1, "message": "m"}
    cases = [
        {"op": "Wide", "soc": f"soc{soc}", "name": "n", "variant": {"T": dtype}}
        | {"status": "passed" if soc else status, "findings": [error]}
        for soc in range(8)
        for dtype, status in statuses.items()
    ]
    write_page(tmp_path, {"ut": {"cases": cases, "kernels": [], "sources": {}}}, None)
    tab.open(tmp_path / "index.html")
    assert cells(tab, "#matrix tbody") == [["Wide", "2", *"3333333"]]
    assert tab.value("document.querySelectorAll('#matrix .failed').length") == 1


def test_shards_merge_into_the_same_page(built, tmp_path):
    copy = rows_project(tmp_path / "copy")
    shutil.copytree(built.root / "operators", copy.root / "operators", dirs_exist_ok=True)
    for index in (1, 2):
        copy.doit(f"shard={index}/2")
        assert f"Only a part of the cases ran: shard={index}/2" in copy.read(PAGE)
        shutil.copytree(copy.root / "build/reports", tmp_path / f"shard{index}")
    shards = [str(tmp_path / "shard2"), str(tmp_path / "shard1")]
    status = main(["merge-reports", *shards, "--into", str(tmp_path), "--project", str(copy.root)])
    assert status == 1
    assert (tmp_path / "index.html").read_text() == built.read(PAGE)
