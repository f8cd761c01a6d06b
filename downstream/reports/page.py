"""A report as one self-contained HTML page, with no script and nothing to fetch.

The page is built as a tree of elements, so users' text is always escaped when it is written.
"""

from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from koelmo.downstream.reports import tables
from koelmo.downstream.reports.chart import chart
from koelmo.downstream.reports.elements import element
from koelmo.downstream.reports.report import Report

_ROWS, _CHARACTERS = 50, 400
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def html_page(report: Report, title: str) -> str:
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", (files(__package__) / "page.css").read_text("utf-8")),
    )
    body = element(
        "body",
        element("h1", title),
        element("p", report.method),
        _section(tables.summary_table(report)),
        _curve_section(report),
        _section(tables.label_table(report)),
        _section(tables.confusion_table(report, _ROWS)),
        _section(
            tables.error_table(report, _ROWS, _CHARACTERS),
            "Check these lines first: a confident error is often a wrong label in the file.",
        ),
    )
    if report.conflicts:
        body.append(_section(tables.conflict_table(report, _ROWS, _CHARACTERS)))
    page = tostring(element("html", head, body, lang="en"), encoding="unicode", method="html")
    return f"<!doctype html>\n{page}\n"


def _curve_section(report: Report) -> Element:
    section = element("section", element("h2", "Learning curve"))
    if report.curve is None:
        section.append(element("p", f"No curve was drawn: {report.no_curve_reason}"))
    else:
        note = "Each point is a new fit on part of this file, scored on examples held out from it."
        section.append(element("p", report.curve.advice()))
        section.append(element("figure", chart(report.curve), element("figcaption", note)))
    return section


def _section(table: tables.Table, note: str = "") -> Element:
    section = element("section", element("h2", table.title))
    if not table.rows:
        section.append(element("p", "None."))
        return section
    if note:
        section.append(element("p", note))
    header = element("tr", *(element("th", name, scope="col") for name in table.header))
    rows = (element("tr", *map(_cell, row)) for row in table.rows)
    section.append(element("table", element("thead", header), element("tbody", *rows)))
    return section


def _cell(cell: tables.Cell) -> Element:
    if isinstance(cell, tables.Share):
        return element("td", str(cell), class_="share", style=f"--share: {cell}")
    if isinstance(cell, tables.Excerpt):
        marked = [element("mark", cell.marked)] if cell.marked else []
        return element("td", cell.before, *marked, cell.after, class_="text", lang="ko")
    return element("td", cell)
