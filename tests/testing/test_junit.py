from xml.etree import ElementTree

from opbuild.reports.junit import junit_xml


def case(status, **more):
    return {
        "op": "Op",
        "soc": "s",
        "name": "a<b",
        "variant": {},
        "status": status,
        "findings": [],
    } | more


def test_users_text_stays_text():
    hostile = ']]></failure>&"\x1b\x00'
    finding = {"code": "crash", "severity": "error", "file": "k.py", "line": 3, "message": hostile}
    xml = junit_xml("ut", [case("failed", findings=[finding], output=hostile)], strict=False)
    element = ElementTree.fromstring(xml).find("testsuite/testcase")
    assert element.get("name") == "a<b"
    assert element.find("failure").get("message") == ']]></failure>&"\ufffd\ufffd'


def test_totals_follow_the_exit_status():
    cases = [case(status) for status in ("passed", "failed", "unsupported", "unchecked", "skipped")]
    for strict, expected in ((False, ["1", "1", "2"]), (True, ["3", "1", "0"])):
        root = ElementTree.fromstring(junit_xml("ut", cases, strict=strict))
        assert [root.get(key) for key in ("failures", "errors", "skipped")] == expected
