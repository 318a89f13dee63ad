"""How much of a training epoch is the model's own steps: forward, loss, backward and the optimiser.

    python -m benchmarks.epoch RECIPE MANIFEST [OVERRIDE...]

Features that are cached, and the final snapshot, are paid for once and not in each epoch, so they are left out.
"""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from voxscreen.pipelines.corpora.manifests import read_corpora
from voxscreen.pipelines.training.examples import prepare_examples
from voxscreen.pipelines.training.feeds import Feed
from voxscreen.pipelines.training.loop import StageRun
from voxscreen.pipelines.training.recipe import read_recipe
from voxscreen.pipelines.training.trainer import Trainer

PARTS = {
    "all": (StageRun, "run"),
    "model steps": (StageRun, "_learn"),
    "batches and front end": (Feed, "varied"),
    "validation": (StageRun, "_end_epoch"),
    "snapshots": (StageRun, "_save"),
}


def timed(function: Callable[..., Any], part: str, seconds: Counter[str]) -> Callable[..., Any]:
    def run(*arguments: object) -> object:
        started = time.process_time()
        try:
            return function(*arguments)
        finally:
            seconds[part] += time.process_time() - started

    return run


def main(recipe_name: str, manifest: str, *overrides: str) -> None:
    recipe, seconds = read_recipe(recipe_name, overrides), Counter[str]()
    for part, (owner, name) in PARTS.items():
        setattr(owner, name, timed(getattr(owner, name), part, seconds))
    with tempfile.TemporaryDirectory() as work:
        Trainer(recipe, Path(work), "cpu").fit("Timed", prepare_examples(read_corpora([Path(manifest)]), recipe))
    whole = seconds.pop("all")
    print(f"{recipe_name}: {whole:.1f} s of CPU;", ", ".join(f"{part} {s / whole:.0%}" for part, s in seconds.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
