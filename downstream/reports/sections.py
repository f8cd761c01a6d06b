"""A report's tables, as the terminal and the HTML page both show them."""

from collections.abc import Sequence
from dataclasses import dataclass

from koelmo.downstream.reports.report import Bounds, Comparison, Report

_NO_LABEL = "(none)"


@dataclass(frozen=True)
class Excerpt:
    """Part of a user's text, with the span in question set apart."""

    before: str
    marked: str = ""
    after: str = ""

    def __str__(self) -> str:
        return f"{self.before}[{self.marked}]{self.after}" if self.marked else self.before


class Share(float):
    def __str__(self) -> str:
        return f"{self:.1%}"


Cell = str | Share | Excerpt


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: Sequence[Sequence[Cell]]


def summary_table(report: Report) -> Table:
    corner = "Cross-validated" if report.cross_validated else "System"
    rows: list[list[Cell]] = [
        [system, *map(Share, scores.values())] for system, scores in report.summary.items()
    ]
    return Table("Scores", [corner, *report.summary["koelmo"]], rows)


def label_table(report: Report) -> Table:
    header = ["Label", "Precision", "Recall", "F1", "Support"]
    rows: list[list[Cell]] = []
    for label, counts in report.tally.by_label.items():
        shares = map(Share, (counts.precision, counts.recall, counts.f1))
        rows.append([label, *shares, f"{counts.support:,}"])
        if report.thresholds:
            rows[-1].append(f"{report.thresholds[label]:.2f}" if label in report.thresholds else "")
    return Table("Scores per label", header + ["Threshold"] * bool(report.thresholds), rows)


def confusion_table(report: Report, limit: int) -> Table:
    confusions = report.tally.confusions()
    rows = [
        [missed or _NO_LABEL, (added or _NO_LABEL) + ", other boundaries" * shifted, f"{count:,}"]
        for (missed, added, shifted), count in confusions.most_common(limit)
    ]
    title = _title("Confusions", limit, len(confusions))
    return Table(title, ["Expected", "Predicted", "Count"], rows)


def error_table(report: Report, limit: int, characters: int) -> Table:
    errors = report.tally.errors
    rows: list[list[Cell]] = [
        [
            str(error.line),
            _labels(error, error.missed, error.expected_span),
            _labels(error, error.added, error.predicted_span),
            f"{error.confidence:.2f}",
            _excerpt(error.text, characters, error.predicted_span or error.expected_span),
        ]
        for error in errors[:limit]
    ]
    # With several labels per text, a row leaves out the labels that are right.
    sides = ["Missed", "Added"] if report.thresholds else ["Expected", "Predicted"]
    header = ["Line", *sides, report.confidence_name, "Text"]
    return Table(_title("Most confident errors", limit, len(errors)), header, rows)


def conflict_table(report: Report, limit: int, characters: int) -> Table:
    rows: list[list[Cell]] = [
        [
            cell
            for one in pair
            for cell in (
                str(one.line),
                ", ".join(one.labels) or _NO_LABEL,
                _excerpt(one.text, characters),
            )
        ]
        for pair in report.conflicts[:limit]
    ]
    title = _title("Near-duplicates with different labels", limit, len(report.conflicts))
    return Table(title, ["Line", "Labels", "Text"] * 2, rows)


def _title(name: str, limit: int, count: int) -> str:
    return f"{name} ({limit} of {count:,})" if count > limit else name


def _labels(error: Comparison, labels: list[str], span: Bounds | None) -> str:
    names = ", ".join(labels) or _NO_LABEL
    if span and error.boundaries_differ:
        return f"{names}: {_cut(error.text[slice(*span)], 30)}"
    return names


def _excerpt(text: str, characters: int, span: Bounds | None = None) -> Excerpt:
    if span is None:
        return Excerpt(_cut(text, characters))
    start, end = span
    first = max(start - characters // 2, 0)
    return Excerpt(
        "…" * (first > 0) + text[first:start],
        _cut(text[start:end], characters),
        _cut(text[end:], characters - (start - first)),
    )


def _cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[:characters] + "…"
