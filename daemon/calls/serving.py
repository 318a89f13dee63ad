"""The model that new calls get."""

import asyncio
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ...config.settings import Settings
from ...models.engine import Engine
from ...pipelines.screening.manifest import Calibration, Manifest
from ...pipelines.screening.model import open_model
from .. import metrics
from ..data_folder import DataFolder
from .scorer import LocalScorer, Scorer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServedModel:
    """A call keeps the one that it started with."""

    manifest: Manifest
    scorer: Scorer

    def advertise(self, *, current: bool) -> None:
        manifest, calibration = self.manifest, self.manifest.calibration
        model = (manifest.name, manifest.model_id, manifest.network.architecture)
        labels = (*model, calibration.source, calibration.id, self.scorer.device, self.scorer.precision)
        metrics.MODEL.labels(*labels).set(current)
        if current:
            metrics.CALIBRATED_RATE.set(calibration.alert_rate)
            log.info("Serving %s (%s, %s) calibrated by %s (%s) on %s in %s", *labels)


async def load_model(settings: Settings, device_thread: ThreadPoolExecutor) -> ServedModel:
    """Verified and warmed up, with the site's calibration if it has one for this model."""
    loop = asyncio.get_running_loop()
    model = await asyncio.to_thread(open_model, settings.model, settings.device, settings.precision)
    manifest = model.manifest
    if (path := DataFolder(settings).calibration_path(manifest.model_id)).exists():
        manifest = manifest.calibrated(Calibration.read(path))
    await loop.run_in_executor(device_thread, _warm_up, model.engine, manifest)
    return ServedModel(manifest, LocalScorer(model.engine, device_thread))


def _warm_up(engine: Engine, manifest: Manifest) -> None:
    import torch

    # One core is the event loop's.
    torch.set_num_threads(max(len(os.sched_getaffinity(0)) - 1, 1))
    engine.warm_up(manifest.segmentation.window_samples())
