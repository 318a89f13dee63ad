import json

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as reference

from voxscreen.pipelines.evaluation.bootstrap import median, ratio
from voxscreen.pipelines.evaluation.intervals import Figure, change_in_rate, rate
from voxscreen.pipelines.evaluation.metrics import NAMES, diagnostic_metrics, plain_metrics
from voxscreen.pipelines.evaluation.ranking import age_matched_auc, auc, auc_lead, auprc

COUNTS = st.integers(0, 30)
# Few distinct scores, so that there are ties.
CALLS = st.lists(st.tuples(st.booleans(), st.integers(-4, 4)), min_size=2, max_size=40)


def metrics_of(tp, fn, fp, tn, calls_each=1):
    counts = np.array([tp, fn, fp, tn]) * calls_each
    is_patient, flagged = np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)
    return diagnostic_metrics(is_patient, flagged, flagged, np.arange(counts.sum()) // calls_each)


def clustered_scores(random, speakers, separation):
    """Five calls each, which are much alike. The true AUC is the normal integral at `separation` / sqrt(2)."""
    owner = np.repeat(np.arange(speakers), 5)
    is_patient = owner % 2 == 1
    voice = random.normal(0, 0.8**0.5, speakers)[owner]
    return is_patient, separation * is_patient + voice + random.normal(0, 0.2**0.5, len(owner)), owner


@given(COUNTS, COUNTS, COUNTS, COUNTS)
def test_any_table_gives_valid_json_with_each_value_inside_its_interval(tp, fn, fp, tn):
    figures = metrics_of(tp, fn, fp, tn)
    assert list(json.loads(json.dumps(plain_metrics(figures), allow_nan=False))) == list(NAMES)
    for figure in figures.values():
        known = [part for part in (figure.low, figure.value, figure.high) if part is not None]
        assert known == sorted(known)


@settings(max_examples=20)
@given(*[st.integers(1, 30)] * 4)
def test_values_agree_with_scikit_learn(tp, fn, fp, tn):
    truth, said = np.repeat([1, 1, 0, 0], [tp, fn, fp, tn]), np.repeat([1, 0, 1, 0], [tp, fn, fp, tn])
    plr, nlr = reference.class_likelihood_ratios(truth, said)
    expected = {
        "ppv": reference.precision_score(truth, said),
        "npv": reference.precision_score(truth, said, pos_label=0),
        "f1": reference.f1_score(truth, said),
        "csi": reference.jaccard_score(truth, said),
        "mcc": reference.matthews_corrcoef(truth, said),
        "kappa": reference.cohen_kappa_score(truth, said),
        "balanced_accuracy": reference.balanced_accuracy_score(truth, said),
        "plr": plr,
        "nlr": nlr,
    }
    figures = metrics_of(tp, fn, fp, tn)
    assert {name: figures[name].value for name in expected} == pytest.approx(expected, abs=1e-5)


def test_no_false_alerts_leave_a_ratio_unbounded_and_nothing_certain():
    figures = metrics_of(8, 2, 0, 10)
    assert (figures["plr"].value, figures["plr"].high) == (None, None)
    assert figures["plr"].low > 1
    assert figures["ppv"].value == 1
    assert figures["ppv"].low < 0.7


def test_a_perfect_score_on_few_speakers_is_not_certain():
    figures = metrics_of(5, 0, 0, 5)
    assert all(figures[name].low < 0.8 for name in ("auc", "auprc", "mcc", "kappa", "f1", "sensitivity"))


def test_repeating_each_speakers_call_narrows_no_interval():
    once, often = metrics_of(12, 6, 4, 20), metrics_of(12, 6, 4, 20, calls_each=7)
    for name in NAMES:
        assert often[name].numbers == pytest.approx(once[name].numbers, abs=1e-5, nan_ok=True), name


@given(COUNTS, st.integers(1, 30))
def test_a_rate_with_a_call_each_is_clopper_pearson(hits, misses):
    figure = rate([True] * hits + [False] * misses, range(hits + misses))
    assert (figure.low, figure.high) == pytest.approx(binomtest(hits, hits + misses).proportion_ci(), abs=1e-5)


def test_intervals_cover_the_truth_when_a_speakers_calls_are_alike():
    random, covered = np.random.default_rng(1), []
    for _ in range(100):
        is_patient, scores, speakers = clustered_scores(random, 40, separation=1)
        flagged = scores[is_patient] > 1
        figures = [
            (auc(is_patient, scores, speakers), 0.7602),
            (rate(flagged, speakers[is_patient]), 0.5),
            (rate(flagged, range(len(flagged))), 0.5),
        ]
        covered.append([figure.low <= truth <= figure.high for figure, truth in figures])
    by_bootstrap, by_speaker, as_if_independent = np.mean(covered, axis=0)
    assert min(by_bootstrap, by_speaker) >= 0.9 > as_if_independent


@given(CALLS)
def test_areas_agree_with_scikit_learn(calls):
    is_patient, scores = np.array(calls).T
    assume(0 < is_patient.sum() < len(calls))
    speakers = range(len(calls))
    expected = reference.roc_auc_score(is_patient, scores)
    assert auc(is_patient, scores, speakers).value == pytest.approx(expected, abs=1e-5)
    assert age_matched_auc(is_patient, scores, speakers, [60] * len(calls)).value == pytest.approx(expected, abs=1e-5)
    precision = reference.average_precision_score(is_patient, scores)
    assert auprc(is_patient, scores, speakers).value == pytest.approx(precision, abs=1e-5)


def test_matching_ages_takes_most_of_an_age_detectors_auc():
    random, is_patient = np.random.default_rng(0), np.arange(200) % 2 == 1
    ages = random.normal(50 + 20 * is_patient, 10)
    scores = ages + random.normal(0, 8, 200)
    assert auc(is_patient, scores, range(200)).low > 0.75
    assert age_matched_auc(is_patient, scores, range(200), ages).value < 0.65


@pytest.mark.parametrize("ages", [[70, 70, 30, 30], [None] * 4])
def test_with_no_pairs_of_like_age_there_is_no_matched_auc(ages):
    assert age_matched_auc([1, 1, 0, 0], [3, 2, 1, 0], range(4), ages) == Figure()


def test_one_patient_gives_a_value_but_no_interval():
    assert auc([1, 1, 0, 0], [3, 0, 1, 2], ["a", "a", "b", "c"]) == Figure(value=0.5)


def test_a_lead_is_sure_only_over_a_worse_rival():
    is_patient, scores, speakers = clustered_scores(np.random.default_rng(0), 60, separation=2)
    assert auc_lead(is_patient, scores, scores - 2 * is_patient, speakers).low > 0
    assert auc_lead(is_patient, scores, 3 * scores, speakers).numbers.tolist() == [0, 0, 0]


@given(st.lists(st.floats(0, 10), min_size=1, max_size=20))
def test_median_and_ratio_agree_with_numpy(values):
    speakers = range(len(values))
    assert median(values, speakers).value == pytest.approx(np.median(values), abs=1e-5)
    assert ratio(values, [2] * len(values), speakers).value == pytest.approx(np.mean(values) / 2, abs=1e-5)


def test_a_change_in_rate_is_signed_and_never_certain():
    quiet, three = np.zeros(30, bool), np.arange(30) < 3
    assert change_in_rate(quiet, three, range(30)).value == -change_in_rate(three, quiet, range(30)).value == 0.1
    unchanged = change_in_rate(three, three, range(30))
    assert unchanged.low < -0.1 < unchanged.value < 0.1 < unchanged.high


def test_a_nearly_perfect_ranking_is_no_surer_than_a_perfect_one():
    is_patient, scores = np.arange(40) >= 20, np.arange(40.0)
    perfect = auc(is_patient, scores, range(40))
    scores[19] = 20.5
    assert auc(is_patient, scores, range(40)).low == perfect.low == pytest.approx(0.025 ** (1 / 20), abs=1e-6)
