"""The report's plots, as SVG."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from io import StringIO
from typing import NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from .cases import Cases
from .study import Study

STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    # A corpus's name is text, whatever signs it has in it, and the browser has more glyphs than we do.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "same figures, same file",
}
GUIDE = "#999999"


class Plot(NamedTuple):
    caption: str
    svg: str


def plots(study: Study, headline: Cases) -> list[Plot]:
    drawings: dict[str, Callable[[Axes], None]] = {}
    if headline.has_both_classes:
        groups = {name: cases for name, cases in headline.subsets.items() if cases.has_both_classes}
        groups |= {"pooled": headline} if len(headline.subsets) > 1 else {}
        drawings["ROC. The diagonal is chance."] = partial(_roc, groups)
        drawings["Precision and recall, at this data's share of patients."] = partial(_precision_recall, groups)
    if headline.assessed:
        drawings["The pooled calls at each threshold. Grey lines are those in use."] = partial(_thresholds, headline)
        drawings["Each call's score. Grey lines are the thresholds."] = partial(_scores, headline)
    drawings["What became of the pooled calls."] = partial(_confusion, headline)
    if study.losses:
        drawings["Training loss. A dashed line is validation loss."] = partial(_losses, study.losses)
    return [Plot(caption, _svg(draw)) for caption, draw in drawings.items()]


def _svg(draw: Callable[[Axes], None]) -> str:
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        figure, text = Figure(figsize=(4.8, 3.4), layout="constrained"), StringIO()
        draw(figure.subplots())
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return text.getvalue()


def _roc(groups: Mapping[str, Cases], axes: Axes) -> None:
    for name, cases in groups.items():
        false_alerts, sensitivity, _ = roc_curve(*cases.labelled_scores[:2])
        axes.plot(false_alerts, sensitivity, label=f"AUC {cases.auc.value_text()}: {name}")
    axes.plot([0, 1], [0, 1], ":", color=GUIDE)
    axes.set(xlabel="False alerts", ylabel="Sensitivity")
    axes.legend(loc="lower right")


def _precision_recall(groups: Mapping[str, Cases], axes: Axes) -> None:
    for name, cases in groups.items():
        precision, recall, _ = precision_recall_curve(*cases.labelled_scores[:2])
        axes.step(recall, precision, where="post", label=name)
    axes.set(xlabel="Sensitivity (recall)", ylabel="Precision", ylim=(0, 1.03))
    axes.legend(axes.lines, list(groups), loc="lower left")


def _thresholds(cases: Cases, axes: Axes) -> None:
    is_patient, scores, _ = cases.labelled_scores
    if is_patient.any():
        axes.ecdf(scores[is_patient], complementary=True, label="Sensitivity", color="C1")
    if not is_patient.all():
        axes.ecdf(scores[~is_patient], label="Specificity", color="C0")
    _mark_thresholds(cases, axes)
    axes.set(xlabel="Threshold, in standard deviations above controls", ylabel="Share of calls")
    axes.legend(loc="center right")


def _scores(cases: Cases, axes: Axes) -> None:
    subsets, random = cases.assessed.subsets, np.random.default_rng(0)
    rows = np.array([list(subsets).index(case.subset) for case in cases.assessed])
    is_patient, scores, _ = cases.labelled_scores
    heights = rows + np.where(is_patient, -0.18, 0.18) + random.uniform(-0.12, 0.12, len(rows))
    for name, side in {"Controls": ~is_patient, "Patients": is_patient}.items():
        axes.plot(scores[side], heights[side], ".", markersize=4, alpha=0.7, label=name)
    _mark_thresholds(cases, axes)
    axes.set_yticks(range(len(subsets)), list(subsets))
    axes.set(xlabel="Standard deviations above controls", ylim=(len(subsets) - 0.5, -0.5))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)


def _mark_thresholds(cases: Cases, axes: Axes) -> None:
    for threshold in sorted({case.result.threshold for case in cases}):
        axes.axvline(threshold, color=GUIDE, linewidth=0.7, zorder=0)


def _confusion(cases: Cases, axes: Axes) -> None:
    sides = [(cases.patients, cases.sensitivity), (cases.controls, cases.false_alerts)]
    counts = np.array([[rate.count, rate.calls - rate.count, len(side) - rate.calls] for side, rate in sides])
    axes.pcolormesh(counts / counts.sum(axis=1, keepdims=True).clip(1), cmap="Blues", vmin=0, vmax=1.8)
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column + 0.5, row + 0.5, str(count), ha="center", va="center", fontsize=14)
    axes.set_xticks([0.5, 1.5, 2.5], ["Review", "No flag", "Not assessable"])
    axes.set_yticks([0.5, 1.5], ["Patients", "Controls"])
    axes.invert_yaxis()


def _losses(losses: Mapping[str, Sequence[Mapping[str, float]]], axes: Axes) -> None:
    for name, epochs in losses.items():
        numbers = np.arange(1, len(epochs) + 1)
        (line,) = axes.plot(numbers, [epoch["training"] for epoch in epochs], ".-", markersize=3, label=name)
        axes.plot(numbers, [epoch.get("validation", np.nan) for epoch in epochs], "--", color=line.get_color())
    axes.set(xlabel="Epoch, over all stages", ylabel="Loss")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
