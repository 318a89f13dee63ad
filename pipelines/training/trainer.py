"""Trains one recipe's network on any part of the data, and never does finished work twice."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from ...models.architectures import build_network
from ...models.architectures.classical import ClassicalHeads
from ...models.backbones import fetch_backbone
from ...models.engine import choose_device, open_engine
from ...models.errors import InputError
from ...models.network import Network
from ...models.telephone import Floats
from ..audio.windows import Window
from ..fingerprint import fingerprint
from ..screening.offline import score_windows
from .batches import Item, list_items, same_length_batches
from .classical import fit_classical
from .examples import Example
from .features import FeatureCache, audio_hash
from .feeds import Feed
from .loop import Fit, StageRun
from .recipe import Recipe
from .snapshots import Snapshot
from .splits import set_aside

SCORING_BATCH = 256


@dataclass(frozen=True)
class Trained:
    network: Network
    epochs: list[dict[str, float]]


class Trainer:
    def __init__(self, recipe: Recipe, work_folder: Path, device: str = "auto") -> None:
        self.device = choose_device(device)
        self._work_folder = work_folder
        torch.manual_seed(recipe.seed)
        self._untrained = build_network(recipe.network)
        if recipe.network.backbone:
            weights, pinned, is_refetchable = fetch_backbone(recipe.network.backbone, allow_pickle=True)
            self._untrained.carries_trunk = not is_refetchable
            self._untrained.load_backbone(weights)
            recipe = recipe.model_copy(update={"network": replace(recipe.network, backbone=pinned)})
        self._untrained.to(self.device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        self.recipe = recipe

    @property
    def trunk_is_frozen(self) -> bool:
        """Whether the trunk is as it started from first to last, so that only the heads need be kept."""
        return self._is_frozen_through(len(self.recipe.stages) - 1)

    def fit(self, name: str, examples: Sequence[Example]) -> Trained:
        fit = self._plan(name, examples)
        network, snapshot = self._fresh_network(), Snapshot.read(fit.snapshot_path)
        network.load_state_dict(snapshot.tensors.get("finished", {}), strict=False)
        while snapshot.stage < len(self.recipe.stages):
            self._run_stage(fit, network, snapshot)
            changed = network.heads.state_dict(prefix="heads.") if self.trunk_is_frozen else network.state_dict()
            snapshot = Snapshot(snapshot.stage + 1, 0, snapshot.epochs, {"finished": deepcopy(changed)})
            snapshot.write(fit.snapshot_path)
        return Trained(network.eval(), snapshot.epochs)

    @torch.no_grad()
    def score(self, network: Network, windows: Sequence[Window]) -> dict[Window, Floats]:
        """The logits that the serving engine gives."""
        if not self.trunk_is_frozen:
            return score_windows(open_engine(deepcopy(network), str(self.device)), windows)
        self._embeddings.fill(windows)
        logits: dict[Window, Floats] = {}
        for batch in same_length_batches(windows, SCORING_BATCH):
            logits.update(zip(batch, network.heads(self._embeddings.batch(batch)).cpu().numpy(), strict=True))
        return logits

    def _run_stage(self, fit: Fit, network: Network, snapshot: Snapshot) -> None:
        feed = self._feed(network, snapshot.stage, [*fit.training, *fit.validation])
        if snapshot.stage == 0 and feed.cache:
            network.adapt(lambda: feed.whole([item.window for item in fit.training]))
        if isinstance(network.heads, ClassicalHeads) and self.recipe.stages[snapshot.stage].train != "autoencoder":
            fit_classical(network.heads, fit, feed)
        else:
            StageRun(fit, feed, snapshot).run()

    def _is_frozen_through(self, stage: int) -> bool:
        stages = self.recipe.stages[: stage + 1]
        return not self._untrained.slow_frontend and all(each.train == "heads" for each in stages)

    def _plan(self, name: str, examples: Sequence[Example]) -> Fit:
        recipe = self.recipe
        _, aside = set_aside(examples, recipe.validation, recipe.seed)
        validating = {window for example in aside for window in example.training}
        # Listed together, so that the few who are set aside do not decide which kinds and corpora have patients.
        items = list_items(examples, recipe.sampling)
        training = [item for item in items if item.window not in validating]
        if not training:
            raise InputError(f"{name}: there are no patients' windows to train on.")
        # The windows themselves name the snapshot, so one from before a change to the cutter is never resumed.
        data = [(audio_hash(window), window.kind, window in validating, *labels) for window, *labels in items]
        decisive = recipe.model_dump(exclude={"name", "notes", "streams", "alert_rate", "folds"})
        path = self._work_folder / "fits" / f"{fingerprint(decisive, data)}.safetensors"
        return Fit(name, recipe, training, [item for item in items if item.window in validating], path)

    def _fresh_network(self) -> Network:
        shared = {id(self._untrained.trunk): self._untrained.trunk} if self.trunk_is_frozen else {}
        return deepcopy(self._untrained, shared)

    def _feed(self, network: Network, stage: int, items: Sequence[Item]) -> Feed:
        past_trunk = self._is_frozen_through(stage)
        if not past_trunk and not network.slow_frontend:
            return Feed(network, self.device)
        cache = self._embeddings if past_trunk else self._frontend_features
        cache.fill([item.window for item in items])
        return Feed(network, self.device, cache, past_trunk=past_trunk)

    @cached_property
    def _embeddings(self) -> FeatureCache:
        served = deepcopy(self._untrained)
        engine = open_engine(served, str(self.device))  # leaves it in the precision and layout that it is served in

        def embed(waveforms: Tensor) -> Tensor:
            embeddings: Tensor = served.trunk(served.frontend(waveforms).to(served.trunk_dtype))
            return embeddings

        network = self.recipe.network
        return self._cache(embed, network, engine.precision, None if network.backbone else self.recipe.seed)

    @cached_property
    def _frontend_features(self) -> FeatureCache:
        return self._cache(self._untrained.frontend, repr(self._untrained.frontend))

    def _cache(self, extract: Callable[[Tensor], Tensor], *decisive: object) -> FeatureCache:
        return FeatureCache(extract, self.device, self._work_folder / "features" / fingerprint(*decisive))
