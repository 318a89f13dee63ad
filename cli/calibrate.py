import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import Channel, Config, DataDir, Json
from .settings import read_settings

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..pipelines.screening.results import Result
    from ..pipelines.screening.site_calibration import SiteCalibration


def calibrate(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="PATH", hidden=True)] = None,
    data_dir: DataDir = None,
    alert_rate: Annotated[float, typer.Option(help="The share of callers who should raise an alert.")] = 0.05,
    model: Annotated[str | None, typer.Option(help="By default, the one in the daemon's settings.")] = None,
    channel: Channel = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Refit the alert threshold to a site. It needs no diagnoses, and is kept in the daemon's data folder.

    Each PATH is a recording of one person, or a folder of them. Without any, the daemon's stored calls are used.
    """
    from ..daemon.data_folder import DataFolder, write_private
    from ..daemon.store.calibration import stored_controls
    from ..models.folders import find_checkpoint
    from ..pipelines.screening.manifest import Manifest
    from ..pipelines.screening.site_calibration import calibrate_site

    settings = read_settings(config, data_dir=data_dir, model=model)
    manifest = Manifest.read(find_checkpoint(settings.model))
    folder = DataFolder(settings)
    results: Iterable[Result]
    if paths:
        results, diagnosed, site = _screened(paths, settings, channel), 0, None
    else:
        results, diagnosed, site = stored_controls(folder.existing_database_url, manifest.model_id)
    if diagnosed:
        typer.echo(f"Callers left out for a recorded diagnosis of Parkinson's: {diagnosed}.", err=True)
    fitted = calibrate_site(manifest, results, settings.rule, alert_rate, site or settings.site)
    path = folder.calibration_path(manifest.model_id)
    write_private(path, fitted.calibration.model_dump_json(indent=1) + "\n")
    if as_json:
        figures = {"threshold": fitted.calibration.thresholds[settings.rule], "rate_interval": fitted.rate_interval}
        counts = {"calls": fitted.calls, "diagnosed_callers": diagnosed}
        typer.echo(json.dumps(fitted.calibration.model_dump() | figures | counts | {"path": str(path)}))
    else:
        typer.echo(_in_words(fitted, manifest.threshold(settings.rule)))
        typer.echo(f"Wrote {path}. The daemon takes it up at its next start, or on SIGHUP.")


def _screened(paths: list[Path], settings: "Settings", channel: int | None) -> Iterator["Result"]:
    from ..pipelines.progress import track
    from ..pipelines.screening.files import find_recordings, screen_files
    from ..pipelines.screening.model import open_model

    files = find_recordings(paths)
    model = open_model(settings.model, settings.device, settings.precision)
    for file in track(screen_files(files, model, channel, settings.rule), "Screening", len(files)):
        if file.problem:
            typer.echo(f"Warning: {typer.format_filename(file.path)}: {file.problem}", err=True)
        if file.result:
            yield file.result


def _in_words(fitted: "SiteCalibration", before: float) -> str:
    calibration, (low, high) = fitted.calibration, fitted.rate_interval
    (threshold,) = calibration.thresholds.values()
    lines = [
        f"Threshold {threshold:.2f} for {100 * calibration.alert_rate:g}% alerts; the checkpoint's is {before:.2f}.",
        f"It comes from {calibration.callers} callers in {fitted.calls} calls.",
        f"At the checkpoint's threshold, {fitted.calls_above_checkpoint} of those calls would raise an alert.",
        f"With 95% confidence, {low:.1%} to {high:.1%} of future callers like these will raise an alert.",
        "Any patients among them have raised the threshold, and longer calls than these will alert more often.",
    ]
    if fitted.unidentified_calls:
        lines.append(f"{fitted.unidentified_calls} had no caller id, and were each taken for a different person.")
    return "\n".join(lines)
