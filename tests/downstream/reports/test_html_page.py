import html
import re

from koelmo.downstream.reports.html_page import html_page
from koelmo.downstream.reports.learning_curve import LearningCurve
from koelmo.downstream.reports.report import Comparison, Report, Tally
from koelmo.formats.labelled_texts import LabelledRow

MARKUP = '</td></style><script src="x.js"></script><img src=x>&amp;'


def test_users_text_stays_text_and_nothing_is_fetched():
    row = LabelledRow(7, MARKUP, (MARKUP,))
    report = Report(
        MARKUP,
        Tally([Comparison(7, MARKUP, (MARKUP,), ("b",), 0.9, (3, 20), (5, 25))]),
        {"koelmo": {"F1": 0.0}},
        conflicts=[(row, row)],
        curve=LearningCurve("F1", {5: {"koelmo": 1.0}, 10: {"koelmo": 1.0}}, 10),
    )
    page = html_page(report, MARKUP)
    tags = " ".join(re.findall(r"<[^>]*>", page))
    assert not re.search(r"script|img src|src=|href=", tags)
    assert "<svg" in tags
    assert MARKUP not in page
    assert MARKUP in html.unescape(page)
