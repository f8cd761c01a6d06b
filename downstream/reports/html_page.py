"""A report as one self-contained HTML page, with no script and nothing to fetch."""

import math
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from koelmo.downstream.reports import sections
from koelmo.downstream.reports.learning_curve import LearningCurve
from koelmo.downstream.reports.report import Report


def html_page(report: Report, title: str) -> str:
    templates = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,  # users' text is never markup
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.tests["a"] = isinstance
    axes = _axes(report.curve) if report.curve else {}
    page = templates.get_template("page.html")
    return page.render(title=title, report=report, tables=sections, **axes)


def _axes(curve: LearningCurve) -> dict[str, Any]:
    """The chart's ticks, and where each size and score lies along its axis, from 0 to 1."""
    first, last = min(curve.points), max(curve.points)
    percents = [100 * score for scores in curve.points.values() for score in scores.values()]
    step = 5 if max(percents) - min(percents) < 25 else 10
    low = min(step * math.floor(min(percents) / step), 100 - step)
    high = max(step * math.ceil(max(percents) / step), low + step)
    return {
        "ticks": range(low, high + 1, step),
        "across": lambda size: math.log(size / first, last / first) if last > first else 0.5,
        "up": lambda percent: (percent - low) / (high - low),
    }
