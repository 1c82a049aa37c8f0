from xml.etree import ElementTree

from opbuild.testing.networks.page import network_fragment
from tests.networks.models import CHAIN

HOSTILE = "<script>'&"


def test_the_fragment_plots_each_taken_node_and_keeps_names_as_text(project):
    project.replace("operators/erf_custom/erf_custom.py", "SCALE = 0.3275911", "SCALE = 0.4")
    project.model(CHAIN.replace("[erf]", f'["{HOSTILE}"]'))
    section = ElementTree.fromstring(network_fragment(project.verify("--dim", "rows=4")[1]))

    assert section.find(".//script") is None
    assert f"First divergence at {HOSTILE}" in "".join(section.itertext())
    heights = {
        circle.findtext("title").partition(":")[0]: float(circle.get("cy"))
        for circle in section.findall("svg/circle[title]")
    }
    assert heights[HOSTILE] < heights["first"] == heights["last"]
