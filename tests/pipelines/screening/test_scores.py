import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxscreen.pipelines.screening.baseline import Baseline, StreamBaseline
from voxscreen.pipelines.screening.evidence import Stream, Tally
from voxscreen.pipelines.screening.familiarity import Familiarity
from voxscreen.pipelines.screening.thresholds import conformal_threshold, fewest_callers, peak_if_longer
from voxscreen.pipelines.training.fit_baseline import fit_baseline

STREAM = StreamBaseline(kind="speech", mean=-1, between=0.5, within=2, lag_correlation=0.4)
BASELINE = Baseline(streams=[STREAM], correlation=[[1]])


def controls(callers, windows, seed=0):
    """Each row is one caller's windows: a fixed offset, plus correlated noise."""
    random, r = np.random.default_rng(seed), STREAM.lag_correlation
    noise = random.normal(0, math.sqrt(STREAM.within), (callers, windows))
    for column in range(1, windows):
        noise[:, column] = r * noise[:, column - 1] + math.sqrt(1 - r * r) * noise[:, column]
    return random.normal(STREAM.mean, math.sqrt(STREAM.between), (callers, 1)) + noise


def tallies(values):
    return {STREAM.name: Tally(len(values), values.mean(), values.max())}


def peak(values):
    return max(BASELINE.score_call(tallies(values[:count])).score for count in range(1, len(values) + 1))


@pytest.mark.parametrize("windows", [1, 5, 200])
def test_controls_deviate_by_one_however_long_the_call(windows):
    scores = [BASELINE.score_call(tallies(row)).score for row in controls(3000, windows)]
    assert (np.mean(scores), np.std(scores)) == pytest.approx((0, 1), abs=0.06)


def test_the_variances_are_recovered_from_short_calls():
    series = {(str(caller), "call"): row for caller, row in enumerate(controls(3000, 8))}
    (fitted,) = fit_baseline({Stream(kind="speech"): series}).streams
    assert (fitted.mean, fitted.between, fitted.within, fitted.lag_correlation) == pytest.approx(
        (-1, 0.5, 2, 0.4), abs=0.1
    )


def test_a_skewed_stream_passes_a_normal_threshold_as_often_as_a_normal_one():
    rows = np.square(controls(3000, 1) + 1)
    baseline = fit_baseline({Stream(kind="speech"): {(str(caller), "call"): row for caller, row in enumerate(rows)}})
    assert np.mean([baseline.score_call(tallies(row)).score > 1.645 for row in rows]) == pytest.approx(0.05, abs=0.005)


def test_a_few_long_and_restless_calls_do_not_shrink_the_scores_of_short_ones():
    short = np.random.default_rng(0).normal(0, 0.5, (3000, 1))
    restless = 3 * (controls(5, 200) - controls(5, 200).mean(axis=1, keepdims=True))
    series = {(str(caller), "call"): row for caller, row in enumerate([*short, *restless])}
    baseline = fit_baseline({Stream(kind="speech"): series})
    assert np.std([baseline.score_call(tallies(row)).score for row in short]) == pytest.approx(1, abs=0.06)


def test_the_threshold_holds_its_rate_on_new_callers():
    peaks = np.array([peak(row) for row in controls(2000, 20)])
    threshold = conformal_threshold({str(caller): [value] for caller, value in enumerate(peaks[:1000])}, 0.05)
    assert np.mean(peaks[1000:] > threshold) == pytest.approx(0.05, abs=0.02)


def test_simulating_the_rest_of_a_call_matches_calls_that_were_that_long():
    rows, random = controls(1200, 30), np.random.default_rng(1)
    simulated = [max(peak(row[:4]), peak_if_longer(BASELINE, tallies(row[:4]), "running", 30, random)) for row in rows]
    assert np.quantile(simulated, 0.9) == pytest.approx(np.quantile([peak(row) for row in rows], 0.9), abs=0.15)


@given(st.lists(st.floats(-9, 9), min_size=19, max_size=80), st.integers(1, 9))
def test_the_threshold_is_the_conformal_rank_however_often_one_caller_rings(values, repeats):
    peaks = {str(caller): [value] * (repeats if caller == 0 else 1) for caller, value in enumerate(values)}
    assert conformal_threshold(peaks, 0.05) == sorted(values)[-(-(len(values) + 1) * 19 // 20) - 1]


def test_five_percent_needs_nineteen_callers():
    assert (fewest_callers(0.05), fewest_callers(0.01), fewest_callers(0.03)) == (19, 99, 33)


def test_one_call_scores_the_same_as_a_caller_with_only_that_call():
    call = tallies(controls(1, 7)[0])
    assert BASELINE.score_caller([call]).score == pytest.approx(BASELINE.score_call(call).score)


def test_ringing_again_and_again_never_makes_a_voice_certain():
    call = {STREAM.name: Tally(50, STREAM.mean + math.sqrt(STREAM.between), 0)}
    assert BASELINE.score_caller([call]).score < BASELINE.score_caller([call] * 1000).score < 1.2


def test_a_stream_counts_for_no_more_than_its_ceiling():
    capped = Baseline(streams=[STREAM.model_copy(update={"ceiling": 3})], correlation=[[1]])
    low, high = (tallies(np.full(9, value)) for value in (0.0, 50.0))
    assert capped.score_call(low) == BASELINE.score_call(low)
    assert capped.score_call(high).score == 3


def test_two_copies_of_a_stream_say_no_more_than_one():
    twin = STREAM.model_copy(update={"source": "pitch_spread"})
    call = tallies(controls(1, 7)[0])
    both = Baseline(streams=[STREAM, twin], correlation=[[1, 1], [1, 1]]).score_call(
        call | {twin.name: call[STREAM.name]}
    )
    assert both.score == pytest.approx(BASELINE.score_call(call).score)


def test_new_speakers_are_familiar_to_a_model_that_heard_only_a_few():
    random = np.random.default_rng(0)
    speakers = random.normal(size=(520, 1, 11)) + 0.3 * random.normal(size=(520, 30, 11))
    familiarity = Familiarity.fit(list(speakers[:20]))
    assert np.mean([familiarity.admits(profiles[0]) for profiles in speakers[20:]]) > 0.95
    assert not familiarity.admits(np.full(11, 5))
