import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..models.errors import InputError
from .options import Channel, Config, DataDir, Json
from .settings import read_settings

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..pipelines.screening.results import Result
    from ..pipelines.screening.site_calibration import SiteCalibration


def calibrate(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", help="Recordings, one person each. Without them, the daemon's stored calls."
        ),
    ] = None,
    data_dir: DataDir = None,
    alert_rate: Annotated[float, typer.Option(help="The share of callers who should raise an alert.")] = 0.05,
    model: Annotated[str | None, typer.Option(help="By default, the one in the daemon's settings.")] = None,
    channel: Channel = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Refit the alert threshold to a site, with no diagnoses needed. It is kept in the daemon's data folder."""
    from ..daemon.data_folder import DataFolder, write_private
    from ..models.folders import find_checkpoint
    from ..pipelines.screening.manifest import Manifest
    from ..pipelines.screening.site_calibration import calibrate_site

    settings = read_settings(config, data_dir=data_dir, model=model)
    manifest = Manifest.read(find_checkpoint(settings.model))
    results = _screened(paths, settings, channel) if paths else _stored(settings, manifest.model_id)
    fitted = calibrate_site(manifest, results, settings.rule, alert_rate, settings.site)
    path = DataFolder(settings).calibration_path(manifest.model_id)
    write_private(path, fitted.calibration.model_dump_json(indent=1) + "\n")
    if as_json:
        figures = {"threshold": fitted.calibration.thresholds[settings.rule], "rate_interval": fitted.rate_interval}
        typer.echo(json.dumps(fitted.calibration.model_dump() | figures | {"calls": fitted.calls, "path": str(path)}))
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


def _stored(settings: "Settings", model_id: str) -> list["Result"]:
    from ..daemon.data_folder import STORE_FILE, DataFolder
    from ..daemon.store.calibration import ended_results

    if not settings.database_url and not (settings.data_dir / STORE_FILE).exists():
        raise InputError(f"There is no store in {settings.data_dir}. Give the daemon's --data-dir, or recordings.")
    return ended_results(DataFolder(settings).database_url, model_id)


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
