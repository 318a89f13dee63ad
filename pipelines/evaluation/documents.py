"""Writes a report as HTML, as JSON and as a model card."""

import re
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from pydantic_core import to_json

from .confounds import UNBEATEN
from .goals import MET, MISSED, UNSURE
from .limits import untested
from .metrics import plain_metrics
from .plots import plots
from .report import Report
from .table import cell_parts, cell_text

REPORT_FILE, FIGURES_FILE, CARD_FILE = "report.html", "report.json", "card.md"
TONES = {MET: "good", UNSURE: "unsure", MISSED: "bad", UNBEATEN: "bad"}


def write_report(report: Report, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    images = {plot.caption: b64encode(plot.svg.encode()).decode() for plot in plots(report.study, report.headline)}
    _render(REPORT_FILE, report, folder, images=images, tones=TONES)
    (folder / FIGURES_FILE).write_bytes(to_json(_figures(report), indent=1) + b"\n")


def write_card(report: Report, folder: Path) -> None:
    backbone = report.study.manifest.network.backbone
    source = backbone.source if backbone else ""
    # A card is passed on, and where a folder lay is nobody else's business.
    _render(CARD_FILE, report, folder, backbone_name=Path(source).name if Path(source).is_dir() else source)


def remove_documents(folder: Path) -> None:
    """So that an earlier model's figures are never left beside new weights."""
    for name in (REPORT_FILE, FIGURES_FILE, CARD_FILE):
        (folder / name).unlink(missing_ok=True)


def _figures(report: Report) -> dict[str, Any]:
    manifest = report.study.manifest
    return {
        "model": manifest.name,
        "model_id": manifest.model_id,
        "threshold": manifest.calibration.thresholds["running"],
        "method": report.study.method,
        "summary": [finding._asdict() for finding in report.summary],
        "audit": [finding._asdict() for finding in report.findings],
        "metrics": plain_metrics(report.headline.metrics),
        "tables": {name: table for name, table in report.tables.items() if name != "metrics"},
    }


def _render(name: str, report: Report, folder: Path, **extras: object) -> None:
    templates = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0]),
        autoescape=select_autoescape(["html.j2"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"parts": cell_parts, "text": cell_text, "markdown": _as_markdown}
    text = templates.get_template(f"{name}.j2").render(
        report=report,
        tables=report.tables,
        manifest=report.study.manifest,
        untested=untested(report.headline),
        **extras,
    )
    (folder / name).write_text(text, encoding="utf-8")


def _as_markdown(text: str) -> str:
    """On one line, with nothing that would end a table's cell or start a tag or a link."""
    return re.sub(r"([\\|<>\[\]*`])", r"\\\1", " ".join(text.split()))
