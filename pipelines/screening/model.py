"""Opening a checkpoint to screen with."""

from dataclasses import dataclass
from pathlib import Path

from ...models.engine import Engine, Precision, open_engine
from ...models.folders import find_checkpoint
from .manifest import Calibration, Manifest


@dataclass(frozen=True, eq=False)
class Model:
    manifest: Manifest
    engine: Engine


def open_model(
    name_or_folder: str | Path, device: str = "auto", precision: Precision = "auto", calibration: Path | None = None
) -> Model:
    from ...models.checkpoint import load_weights

    folder = find_checkpoint(name_or_folder)
    manifest = Manifest.read(folder)
    if calibration:
        manifest = manifest.calibrated(Calibration.read(calibration))
    network = load_weights(manifest.network, folder, manifest.weights_sha256)
    return Model(manifest, open_engine(network, device, precision))
