"""The loss on the windows that were set aside, weighted as training batches are drawn."""

from collections.abc import Sequence

import torch

from .batches import Item, balancing_weights, same_length_batches
from .feeds import Feed
from .loss import Targets, window_losses
from .recipe import Recipe

BATCH = 64


class Validator:
    def __init__(self, items: Sequence[Item], recipe: Recipe, feed: Feed) -> None:
        self._feed, self._loss = feed, recipe.loss
        # As in an epoch, copies add variety and not length.
        items = items[:: recipe.phone_line.copies + 1]
        by_window = {item.window: item for item in items}
        weights = dict(zip(by_window, balancing_weights(items, recipe.sampling.matched_share), strict=True))
        self._batches = [
            (
                windows,
                Targets.of([by_window[window] for window in windows], recipe.network.kinds, feed.device),
                torch.tensor([float(weights[window]) for window in windows], device=feed.device),
            )
            for windows in same_length_batches(list(by_window), BATCH)
        ]

    @torch.no_grad()
    def loss(self) -> float:
        feed = self._feed
        return float(
            sum(
                window_losses(feed.outputs(feed.whole(windows))[0], targets, self._loss) @ weights
                for windows, targets, weights in self._batches
            )
        )
