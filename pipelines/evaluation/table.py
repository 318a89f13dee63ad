"""The one shape that every result takes, so that the report, its JSON and the model card show the same figures."""

from dataclasses import dataclass

from .intervals import Figure, Rate

Cell = str | int | Figure
Row = dict[str, Cell]

HEADINGS = {
    "auc": "AUC",
    "auprc": "AUPRC",
    "age_matched_auc": "Age-matched AUC",
    "age_on_same_pairs": "Age alone, on the same pairs",
    "model_auc": "Model's AUC",
    "confound_auc": "Confound's AUC",
    "model_lead": "Model's lead",
    "outcomes": "Calls with an outcome",
}


@dataclass(frozen=True)
class Table:
    title: str
    about: str
    rows: list[Row]
    """All with the same keys."""

    @property
    def headings(self) -> list[str]:
        return [HEADINGS.get(key, key.replace("_", " ").capitalize()) for key in self.rows[0]]


def cell_parts(cell: Cell) -> list[str]:
    """The value, then whichever of its interval and its counts there are."""
    if not isinstance(cell, Figure):
        return [str(cell)]
    counts = f"{cell.count} of {cell.calls}" if isinstance(cell, Rate) and cell.calls else ""
    return [part for part in (cell.value_text(), cell.interval_text(), counts) if part]


def cell_text(cell: Cell) -> str:
    return ", ".join([cell.text(), *cell_parts(cell)[2:]]) if isinstance(cell, Figure) else str(cell)
