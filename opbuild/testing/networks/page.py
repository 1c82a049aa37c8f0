"""A network's JSON report as an HTML page of its own, or as a part of another page."""

from html import escape

from opbuild.reports.networks.fragment import network_fragment
from opbuild.reports.networks.results import NetworkResult

__all__ = ["network_fragment", "network_page"]


def network_page(result: NetworkResult) -> str:
    style = "body{font-family:sans-serif;margin:2em}td,th{padding:2px 10px;text-align:left}"
    head = f'<meta charset="utf-8"><title>{escape(result["name"])}</title><style>{style}</style>'
    return f'<!doctype html>\n<html lang="en">{head}\n{network_fragment(result)}</html>\n'
