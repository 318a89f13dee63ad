"""From held-out logits to a calibrated manifest."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
from scipy.stats import t as student

from ...models.errors import InputError
from ...models.telephone import Floats
from ..audio.settings import Kind
from ..audio.windows import Window
from ..screening.baseline import Rule
from ..screening.evidence import Stream
from ..screening.familiarity import Familiarity
from ..screening.manifest import ENOUGH_VOICE, Calibration, Manifest
from ..screening.offline import replay
from ..screening.results import Result
from ..screening.thresholds import conformal_threshold, fewest_callers, peak_if_longer
from .examples import Example
from .fit_baseline import Series, fit_baseline
from .recipe import Recipe

Logits = Mapping[Window, Floats]

RULES: tuple[Rule, ...] = get_args(Rule)
LONG_CALL_SECONDS = 15 * 60
FEWEST_SPEAKERS = 3


def assessable_windows(example: Example, kind: Kind, recipe: Recipe) -> list[Window]:
    """The call's windows of one kind, if they are enough for an outcome and the recipe uses them."""
    windows = [window for window in example.windows if window.kind is kind]
    is_enough = sum(window.seconds for window in windows) >= ENOUGH_VOICE[kind]
    return windows if is_enough and recipe.sampling.uses(example.recording, kind) else []


def learnable_kinds(examples: Sequence[Example], recipe: Recipe) -> list[Kind]:
    """The kinds of utterance that enough patients and controls gave. A model scores no others."""
    speakers = defaultdict(set)
    kinds = [kind for kind in Kind if any(stream.kind is kind for stream in recipe.streams)]
    for example in examples:
        for kind in kinds:
            if assessable_windows(example, kind, recipe):
                speakers[kind, example.recording.is_patient].add(example.recording.speaker)
    counts = {kind: (len(speakers[kind, True]), len(speakers[kind, False])) for kind in kinds}
    if learnable := [kind for kind in kinds if min(counts[kind]) >= FEWEST_SPEAKERS]:
        return learnable
    found = "; ".join(
        f"{kind}: {patients} patients, {controls} controls" for kind, (patients, controls) in counts.items()
    )
    raise InputError(
        f"Too few speakers with enough usable voice ({found}). The training part of every fold needs "
        f"{FEWEST_SPEAKERS} of each, with a held vowel of 1.5 s or 8 s of speech in one recording."
    )


def calibrate(recipe: Recipe, examples: Sequence[Example], logits: Logits, weights_sha256: str = "") -> Manifest:
    """`logits` must come from networks that were not trained on the speakers that they score."""
    kinds = learnable_kinds(examples, recipe)
    controls = [
        example
        for example in examples
        if not example.recording.is_patient and any(assessable_windows(example, kind, recipe) for kind in kinds)
    ]
    streams = [stream for stream in recipe.streams if stream.kind in kinds]
    draft = Manifest(
        name=recipe.name,
        network=recipe.network,
        weights_sha256=weights_sha256,
        segmentation=recipe.segmentation,
        baseline=fit_baseline({stream: _series(stream, controls, logits, recipe) for stream in streams}),
        familiarity={kind: Familiarity.fit(_profiles(examples, kind)) for kind in kinds},
        calibration=Calibration(
            model_id="",
            source="checkpoint",
            alert_rate=recipe.alert_rate,
            callers=0,
            thresholds=dict.fromkeys(RULES, math.inf),
        ),
    )
    results = {rule: _assessed(draft, controls, logits, rule) for rule in RULES}
    calibration = Calibration(
        model_id=draft.model_id,
        source="checkpoint",
        alert_rate=recipe.alert_rate,
        callers=len({result.call_id for result in results["running"]}),
        thresholds={rule: _threshold(draft, results[rule], recipe) for rule in RULES},
    )
    return draft.model_copy(update={"calibration": calibration, "control_ranges": _ranges(results["running"])})


def long_call_peak(manifest: Manifest, result: Result, random: np.random.Generator) -> float:
    windows = round(LONG_CALL_SECONDS / manifest.segmentation.hop)
    later = peak_if_longer(manifest.baseline, result.evidence, result.rule, windows, random)
    return later if result.score is None else max(result.score, later)


def _series(stream: Stream, controls: Sequence[Example], logits: Logits, recipe: Recipe) -> Series:
    head, series = recipe.network.kinds.index(stream.kind), {}
    for example in controls:
        windows = assessable_windows(example, stream.kind, recipe)
        read = (stream.read(window, float(logits[window][head])) for window in windows)
        if values := [value for value in read if value is not None]:
            series[example.recording.speaker, example.sha256] = np.array(values)
    if not series:
        raise InputError(f"No control has any values for the stream {stream.name}.")
    return series


def _profiles(examples: Sequence[Example], kind: Kind) -> list[Floats]:
    by_speaker: dict[str, list[Floats]] = defaultdict(list)
    for example in examples:
        windows = example.training + example.windows
        by_speaker[example.recording.speaker] += [window.profile for window in windows if window.kind is kind]
    return [np.stack(profiles) for profiles in by_speaker.values() if profiles]


def _assessed(draft: Manifest, controls: Sequence[Example], logits: Logits, rule: Rule) -> list[Result]:
    """Each control's results, with the speaker as their call id."""
    results = (replay(draft, each.call, logits, rule).result(each.recording.speaker) for each in controls)
    return [result for result in results if result.score is not None]


def _threshold(draft: Manifest, results: Sequence[Result], recipe: Recipe) -> float:
    random, peaks = np.random.default_rng(recipe.seed), defaultdict(list)
    for result in results:
        peaks[result.call_id].append(long_call_peak(draft, result, random))
    threshold = conformal_threshold(peaks, recipe.alert_rate)
    if len(peaks) >= fewest_callers(recipe.alert_rate):
        return threshold
    # Too few to show the rate without assumptions, so also keep above what a normal spread predicts.
    return max(threshold, float(student.isf(recipe.alert_rate, len(peaks) - 1)) * math.sqrt(1 + 1 / len(peaks)))


def _ranges(results: Sequence[Result]) -> dict[str, tuple[float, float]]:
    values = defaultdict(list)
    for result in results:
        for name, value in result.measures.flattened().items():
            values[name].append(value)
    quantiles = {name: np.quantile(found, [0.05, 0.95]).round(2).tolist() for name, found in values.items()}
    return {name: (low, high) for name, (low, high) in quantiles.items()}
