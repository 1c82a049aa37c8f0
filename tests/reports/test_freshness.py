"""When the reports are written again."""

from tests.projects import Workspace

PAGE = "build/reports/index.html"
HEAVY = {"numpy", "jinja2", "msgspec", "yaml", "xml", "opbuild.reports.stages"}


def test_reports_are_written_only_when_they_would_differ(tmp_path):
    project = Workspace(tmp_path, "first")
    project.build()
    page = project.read(PAGE)

    idle, imported = project.traced_build()
    assert "opbuild.tasks.reporting" in imported
    assert not imported & HEAVY
    assert f"st: 1 passed\nreport: {PAGE}" in idle.output

    project.write(PAGE, "damaged")
    (project.root / "build/reports/st.xml").unlink()
    assert project.build("report").ran == []
    assert project.read(PAGE) == page
    assert "testcase" in project.read("build/reports/st.xml")

    project.append("operators/first/op.yaml", "doc: Newly described.\n")
    project.build("report")
    assert "Newly described." in project.read(PAGE)
