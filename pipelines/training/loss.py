from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from .batches import Item
from .recipe import Loss


class Targets(NamedTuple):
    heads: Tensor
    """(batch, kinds): 1 for the head of each window's kind."""
    labels: Tensor
    matched: Tensor

    @classmethod
    def of(cls, items: Sequence[Item], kinds: Sequence[str], device: torch.device) -> Self:
        rows = [(kinds.index(item.window.kind), item.is_patient, item.is_matched) for item in items]
        kind, labels, matched = torch.tensor(rows).to(device, non_blocking=True).T
        return cls(one_hot(kind, len(kinds)).float(), labels.float(), matched.float())


def training_loss(outputs: Sequence[Tensor], targets: Targets, settings: Loss) -> Tensor:
    final, *inner = (output.float() for output in outputs)
    loss = window_losses(final, targets, settings).mean()
    for output in inner:
        loss = loss + settings.inner_weight * window_losses(output, targets, settings).mean()
    return loss + settings.corpus_alignment * _corpus_gap(final, targets) if settings.corpus_alignment else loss


def window_losses(output: Tensor, targets: Targets, settings: Loss) -> Tensor:
    """Class-weighted focal loss, each window on the head of its kind. By default it is plain cross-entropy."""
    logits, labels = (output * targets.heads).sum(dim=1), targets.labels
    smoothed = labels + settings.label_smoothing * (0.5 - labels)
    entropy = binary_cross_entropy_with_logits(logits, smoothed, reduction="none")
    wrongness = (labels - logits.sigmoid()).abs().clamp_min(1e-6)
    losses: Tensor = entropy * wrongness**settings.focal_gamma * (1 + (settings.miss_weight - 1) * labels)
    return losses


def _corpus_gap(output: Tensor, targets: Targets) -> Tensor:
    """The squared difference, per head, between controls from corpora with patients and from the others."""
    controls = targets.heads * (1 - targets.labels[:, None])
    groups = torch.stack([controls * targets.matched[:, None], controls * (1 - targets.matched[:, None])])
    counts = groups.sum(dim=1)
    matched, others = (groups * output).sum(dim=1) / counts.clamp_min(1)
    return torch.mean((matched - others).square() * (counts > 0).all(dim=0))
