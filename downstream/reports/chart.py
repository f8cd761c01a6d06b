"""A learning curve as an inline SVG. Its horizontal axis is logarithmic."""

import math
from xml.etree.ElementTree import Element

from koelmo.downstream.reports.elements import element
from koelmo.downstream.reports.learning_curve import LearningCurve

_WIDTH, _HEIGHT = 640, 320
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 620, 44, 270  # the edges of the plot
_INSET = 30  # between those edges and the first and last points


def chart(curve: LearningCurve) -> Element:
    sizes = list(curve.points)
    percents = [100 * score for scores in curve.points.values() for score in scores.values()]
    step = 5 if max(percents) - min(percents) < 25 else 10
    low = min(step * math.floor(min(percents) / step), 100 - step)
    high = max(step * math.ceil(max(percents) / step), low + step)

    def x(size: int) -> int:
        along = math.log(size / sizes[0]) / math.log(sizes[-1] / sizes[0]) if sizes[1:] else 0.5
        return round(_LEFT + _INSET + along * (_RIGHT - _LEFT - 2 * _INSET))

    def y(percent: float) -> int:
        return round(_BOTTOM - (percent - low) / (high - low) * (_BOTTOM - _TOP))

    svg = element("svg", viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=curve.advice())
    for tick in range(low, high + 1, step):
        svg.append(element("line", x1=_LEFT, x2=_RIGHT, y1=y(tick), y2=y(tick)))
        svg.append(element("text", f"{tick}%", x=_LEFT - 8, y=y(tick) + 4, text_anchor="end"))
    for size in sizes:
        svg.append(element("text", f"{size:,}", x=x(size), y=_BOTTOM + 20, text_anchor="middle"))
    caption = f"Held-out {curve.measure}, by the number of examples fitted on"
    svg.append(element("text", caption, x=_WIDTH // 2, y=_HEIGHT - 6, text_anchor="middle"))

    for number, system in enumerate(curve.points[sizes[0]]):
        scores = {size: scores[system] for size, scores in curve.points.items()}
        path = " ".join(f"{x(size)},{y(100 * score)}" for size, score in scores.items())
        series = element("g", element("polyline", points=path), class_=f"series{number}")
        series.append(element("text", f"● {system}", x=_LEFT + 90 * number, y=16))
        for size, score in scores.items():
            tip = element("title", f"{system}: {score:.1%} from {size:,} examples")
            series.append(element("circle", tip, cx=x(size), cy=y(100 * score), r=4))
            if number == 0:
                above = y(100 * score) - 10
                series.append(
                    element("text", f"{score:.1%}", x=x(size), y=above, text_anchor="middle")
                )
        svg.append(series)
    return svg
