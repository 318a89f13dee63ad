"""The model that new calls get."""

import asyncio
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from aiohttp import ClientSession

from ...config.settings import Settings
from ...models.engine import Engine
from ...models.errors import InputError
from ...models.folders import find_checkpoint
from ...pipelines.screening.manifest import Calibration, Manifest
from ...pipelines.screening.model import open_model
from .. import metrics
from ..data_folder import DataFolder
from .remote import RemoteScorer, ScoringFailedError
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


class ModelLoader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._device_thread = ThreadPoolExecutor(1, "scoring")
        self._http = ClientSession()

    async def load(self) -> ServedModel:
        """Verified and warmed up, with the site's calibration if it has one for this model."""
        settings = self._settings
        if settings.scoring_url:
            manifest = Manifest.read(find_checkpoint(settings.model))
            scorer: Scorer = RemoteScorer(self._http, str(settings.scoring_url), manifest.weights_sha256)
        else:
            model = await asyncio.to_thread(open_model, settings.model, settings.device, settings.precision)
            manifest, scorer = model.manifest, LocalScorer(model.engine, self._device_thread)
            await asyncio.get_running_loop().run_in_executor(self._device_thread, self._warm_up, model.engine, manifest)
        await _try_out(scorer, manifest)
        return ServedModel(with_site_calibration(manifest, settings), scorer)

    async def aclose(self) -> None:
        await self._http.close()
        self._device_thread.shutdown()

    def _warm_up(self, engine: Engine, manifest: Manifest) -> None:
        import torch

        # Each worker's event loop has a core of its own.
        torch.set_num_threads(max(len(os.sched_getaffinity(0)) // self._settings.workers - 1, 1))
        engine.warm_up(manifest.segmentation.window_samples())


def with_site_calibration(manifest: Manifest, settings: Settings) -> Manifest:
    if (path := DataFolder(settings).calibration_path(manifest.model_id)).exists():
        manifest = manifest.calibrated(Calibration.read(path))
    manifest.threshold(settings.rule)
    return manifest


async def _try_out(scorer: Scorer, manifest: Manifest) -> None:
    noise = np.random.default_rng(0).integers(-999, 999, (1, manifest.segmentation.window_samples()[0]), np.int16)
    try:
        logits = await scorer.score(noise)
    except ScoringFailedError as error:
        raise InputError(f"The model cannot be used: {error}.") from error
    if not np.isfinite(logits).all():
        raise InputError(f"The model '{manifest.name}' gives scores that are not numbers.")
