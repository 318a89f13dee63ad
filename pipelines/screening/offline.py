"""Screening recordings that are already whole."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ...models.engine import Engine
from ...models.telephone import Floats
from ..audio.cutter import Cut
from ..audio.windows import Window
from .baseline import Rule
from .manifest import Manifest
from .screening import Screening


def score_windows(engine: Engine, windows: Sequence[Window]) -> dict[Window, Floats]:
    """Each window's logits. Windows of one length are batched together, so none is padded."""
    by_length = defaultdict(list)
    for window in windows:
        by_length[len(window.samples)].append(window)
    logits: dict[Window, Floats] = {}
    for batch in by_length.values():
        logits.update(zip(batch, engine.score(np.stack([window.samples for window in batch])), strict=True))
    return logits


def replay(manifest: Manifest, cuts: Sequence[Cut], logits: Mapping[Window, Floats], rule: Rule) -> Screening:
    """Go through a call in the order that it would have happened live."""
    screening = Screening(manifest, rule)
    for cut in map(screening.vet, cuts):
        if isinstance(cut, Window):
            screening.record(cut, logits[cut])
        else:
            screening.drop(cut)
    return screening


def screen_calls(
    manifest: Manifest, engine: Engine, calls: Sequence[Sequence[Cut]], rule: Rule = "running"
) -> list[Screening]:
    logits = score_windows(engine, [cut for cuts in calls for cut in cuts if isinstance(cut, Window)])
    return [replay(manifest, cuts, logits, rule) for cuts in calls]
