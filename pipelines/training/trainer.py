"""Trains one recipe's network on any part of the data, and never does finished work twice."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from ...models.architectures import build_network
from ...models.backbones import fetch_backbone
from ...models.engine import choose_device, open_engine
from ...models.network import Network
from ...models.telephone import Floats
from ..audio.windows import Window
from ..fingerprint import fingerprint
from ..screening.offline import score_windows
from .batches import Item, list_items, same_length_batches
from .examples import Example
from .features import FeatureCache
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
            weights, pinned = fetch_backbone(recipe.network.backbone)
            self._untrained.load_backbone(weights)
            recipe = recipe.model_copy(update={"network": replace(recipe.network, backbone=pinned)})
        self._untrained.to(self.device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        self.recipe = recipe

    @property
    def trunk_is_frozen(self) -> bool:
        return all(stage.train == "heads" for stage in self.recipe.stages)

    def fit(self, name: str, examples: Sequence[Example]) -> Trained:
        fit = self._plan(name, examples)
        network, snapshot = self._fresh_network(), Snapshot.read(fit.snapshot_path)
        network.load_state_dict(snapshot.tensors.get("finished", {}), strict=False)
        while snapshot.stage < len(self.recipe.stages):
            StageRun(fit, self._feed(network, snapshot.stage, [*fit.training, *fit.validation]), snapshot).run()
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

    def _plan(self, name: str, examples: Sequence[Example]) -> Fit:
        recipe = self.recipe
        training, validation = set_aside(examples, recipe.validation, recipe.seed)
        data = [(example.sha256, example.recording.speaker, example.recording.is_patient) for example in examples]
        decisive = recipe.model_dump(exclude={"name", "streams", "alert_rate"})
        path = self._work_folder / "fits" / f"{fingerprint(decisive, data)}.safetensors"
        return Fit(name, recipe, list_items(training, recipe.sampling), list_items(validation, recipe.sampling), path)

    def _fresh_network(self) -> Network:
        shared = {id(self._untrained.trunk): self._untrained.trunk} if self.trunk_is_frozen else {}
        return deepcopy(self._untrained, shared)

    def _feed(self, network: Network, stage: int, items: Sequence[Item]) -> Feed:
        past_trunk = all(earlier.train == "heads" for earlier in self.recipe.stages[: stage + 1])
        if not past_trunk and network.graphable:
            return Feed(network, self.device)
        cache = self._embeddings if past_trunk else self._frontend_features
        cache.fill([item.window for item in items])
        return Feed(network, self.device, cache, past_trunk=past_trunk)

    @cached_property
    def _embeddings(self) -> FeatureCache:
        served = deepcopy(self._untrained)
        open_engine(served, str(self.device))  # leaves it in the precision and layout that it will be served in

        def embed(waveforms: Tensor) -> Tensor:
            embeddings: Tensor = served.trunk(served.frontend(waveforms).to(served.trunk_dtype))
            return embeddings

        return self._cache("trunk", embed)

    @cached_property
    def _frontend_features(self) -> FeatureCache:
        return self._cache("frontend", self._untrained.frontend)

    def _cache(self, part: str, extract: Callable[[Tensor], Tensor]) -> FeatureCache:
        network = self.recipe.network
        seed = None if network.backbone else self.recipe.seed
        return FeatureCache(extract, self.device, self._work_folder / "features" / fingerprint(part, network, seed))
