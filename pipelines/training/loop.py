"""The one training loop, for every architecture and stage."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...models.engine.cpu import has_fast_bf16
from ...models.errors import InputError
from ..progress import track
from .batches import BatchSampler, Item
from .feeds import Feed
from .loss import Targets, training_loss
from .optimiser import Optimiser
from .recipe import Recipe
from .snapshots import Snapshot, Weights
from .validation import Validator

SNAPSHOT_SECONDS = 30
AVERAGED_SHARE = 0.2
AVERAGE_EVERY = 4


@dataclass(frozen=True)
class Fit:
    """One network's training: its data, and where its state is kept."""

    name: str
    recipe: Recipe
    training: Sequence[Item]
    validation: Sequence[Item]
    snapshot_path: Path


class StageRun:
    """Takes a network from a snapshot to the end of the snapshot's stage.

    Each step's randomness depends only on the seed and the step, so a resumed run ends as an unbroken one does.
    """

    def __init__(self, fit: Fit, feed: Feed, snapshot: Snapshot) -> None:
        self._fit, self._feed, self._snapshot = fit, feed, snapshot
        self._network = feed.network
        self._stage = stage = fit.recipe.stages[snapshot.stage]
        self._trained = self._network.heads if stage.train == "heads" else self._network
        self._sampler = BatchSampler(fit.training, fit.recipe.sampling.matched_share, crop=True)
        # An epoch is as many windows as the recordings have, however many copies were made of them.
        windows = len(fit.training) / (fit.recipe.phone_line.copies + 1)
        self._epoch_steps = math.ceil(windows / stage.batch_size)
        self._steps = math.ceil(stage.epochs * self._epoch_steps)
        self._optimiser = Optimiser(self._trained, stage, self._epoch_steps)
        self._average = deepcopy(self._trained.state_dict()) if stage.average_weights else {}
        self._best: Weights = {}
        self._unread_losses: list[Tensor] = []
        validates = fit.validation and stage.train != "autoencoder"
        self._validator = Validator(fit.validation, fit.recipe, feed) if validates else None

    def run(self) -> None:
        snapshot, saved_at = self._snapshot, time.monotonic()
        if snapshot.step:
            self._resume()
        else:
            self._start()
        self._network.eval().requires_grad_(requires_grad=False)
        self._trained.train().requires_grad_()
        steps = range(snapshot.step, self._steps)
        for step in track(steps, f"{self._fit.name}, stage {snapshot.stage + 1}", len(steps)):
            self._unread_losses.append(self._step(step))
            snapshot.step = step + 1
            if (snapshot.step % self._epoch_steps == 0 or snapshot.step == self._steps) and not self._end_epoch():
                break
            if time.monotonic() - saved_at > SNAPSHOT_SECONDS:
                self._save()
                saved_at = time.monotonic()
        if kept := self._best or self._average:
            self._trained.load_state_dict(kept)
        self._network.zero_grad()

    def _step(self, step: int) -> Tensor:
        recipe, stage, feed = self._fit.recipe, self._stage, self._feed
        random = np.random.default_rng([recipe.seed, self._snapshot.stage, step])
        _generator(feed.device).manual_seed(int(random.integers(1 << 62)))
        items, length = self._sampler.draw(stage.batch_size, random)
        features = feed.varied([item.window for item in items], length, stage, random)
        loss = self._learn(features, Targets.of(items, recipe.network.kinds, feed.device), step)
        if self._average and step % AVERAGE_EVERY == 0:
            self._update_average(step)
        return loss

    def _learn(self, features: Tensor, targets: Targets, step: int) -> Tensor:
        feed = self._feed
        # Cached features feed small layers, where reduced precision gains nothing.
        reduced = feed.cache is None and (feed.device.type == "cuda" or has_fast_bf16())
        with torch.autocast(feed.device.type, torch.bfloat16, enabled=reduced):
            if self._stage.train == "autoencoder":
                loss = self._network.reconstruction_loss(features)
            else:
                loss = training_loss(feed.outputs(features), targets, self._fit.recipe.loss)
        self._optimiser.descend(loss, step)
        return loss.detach()

    def _update_average(self, step: int) -> None:
        weight = min(1, AVERAGE_EVERY / (AVERAGED_SHARE * (step + 1)))
        for name, tensor in self._trained.state_dict().items():
            if tensor.is_floating_point():
                self._average[name].lerp_(tensor, weight)

    def _end_epoch(self) -> bool:
        """Note the losses, and say whether to go on."""
        snapshot, validation = self._snapshot, self._fit.recipe.validation
        self._read_losses()
        epoch = {"stage": snapshot.stage, "training": float(np.mean(snapshot.losses))}
        snapshot.losses.clear()
        if self._validator:
            with self._as_it_would_be_kept():
                epoch["validation"] = self._validator.loss()
        if not all(map(math.isfinite, epoch.values())):
            raise InputError(f"The loss diverged in stage {snapshot.stage + 1}. Lower its learning_rate.")
        snapshot.epochs.append(epoch)
        if not validation or not self._validator:
            return True
        history = self._validated_epochs()
        best = int(np.argmin([each["validation"] for each in history]))
        if history[best] is epoch:
            self._best = deepcopy(self._average or self._trained.state_dict())
        since_best = sum(each["stage"] == snapshot.stage for each in history[best + 1 :])
        return validation.patience is None or since_best < validation.patience

    def _read_losses(self) -> None:
        """Reading a loss waits for the device, so it is not done at every step."""
        if self._unread_losses:
            self._snapshot.losses += torch.stack(self._unread_losses).tolist()
            self._unread_losses.clear()

    def _validated_epochs(self) -> list[dict[str, float]]:
        """Those that compete to be kept: of every stage since the last one that could not be validated."""
        return list(takewhile(lambda epoch: "validation" in epoch, reversed(self._snapshot.epochs)))[::-1]

    @contextmanager
    def _as_it_would_be_kept(self) -> Iterator[None]:
        live = deepcopy(self._trained.state_dict()) if self._average else None
        if live:
            self._trained.load_state_dict(self._average)
        self._trained.eval()
        yield
        self._trained.train()
        if live:
            self._trained.load_state_dict(live)

    def _save(self) -> None:
        self._read_losses()
        weights = {"trained": self._trained.state_dict(), "average": self._average, "best": self._best}
        self._snapshot.tensors |= weights | self._optimiser.moments()
        self._snapshot.write(self._fit.snapshot_path)

    def _start(self) -> None:
        if self._validator and self._validated_epochs():
            self._best = deepcopy(self._trained.state_dict())  # the stage before left its best, which may stay so

    def _resume(self) -> None:
        tensors = self._snapshot.tensors
        self._trained.load_state_dict(tensors["trained"])
        for name, tensor in self._average.items():
            tensor.copy_(tensors["average"][name])
        self._best = tensors.get("best", {})
        self._optimiser.restore(tensors)


def _generator(device: torch.device) -> torch.Generator:
    """The one that dropout and masks draw from. `torch.manual_seed` seeds every backend, and costs a small step."""
    return torch.cuda.default_generators[device.index] if device.type == "cuda" else torch.default_generator
