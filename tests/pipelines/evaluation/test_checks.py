"""Each check passes what is sound and fails what is not."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.support.voices import LIVELY, silence
from voxscreen.models.pitch import HOP, analyse
from voxscreen.models.telephone import SAMPLE_RATE, to_floats
from voxscreen.pipelines.audio.cutter import cut_recording
from voxscreen.pipelines.audio.gate import Drop
from voxscreen.pipelines.audio.settings import Kind, Segmentation
from voxscreen.pipelines.audio.windows import Dropped
from voxscreen.pipelines.corpora.recording import Recording
from voxscreen.pipelines.evaluation import confounds, fillers, goals
from voxscreen.pipelines.evaluation.breakdowns import breakdowns
from voxscreen.pipelines.evaluation.cases import Case, Cases
from voxscreen.pipelines.evaluation.clinic import at_least_once, per_thousand
from voxscreen.pipelines.evaluation.conditions import QUIETER, other_lines
from voxscreen.pipelines.evaluation.credits import credits_table
from voxscreen.pipelines.evaluation.intervals import Figure
from voxscreen.pipelines.evaluation.robustness import has_enough_voice
from voxscreen.pipelines.evaluation.shuffling import permute_labels, shuffle_labels
from voxscreen.pipelines.screening.results import Outcome, Result
from voxscreen.pipelines.training.examples import Example
from voxscreen.pipelines.training.phone_line import at_level
from voxscreen.pipelines.training.recipe import Sampling, Subset

THRESHOLD = 1.5


def case(speaker, score, samples=None, **fields):
    """A call that was given `score`, or no outcome for None."""
    defaults = {"corpus": "clinic", "is_patient": False, "task": "vowel", "source_rate": 8000}
    recording = Recording(path=Path("unread.wav"), speaker=str(speaker), **defaults | fields)
    outcome = Outcome.NOT_ASSESSABLE if score is None else Outcome.REVIEW if score > THRESHOLD else Outcome.NO_FLAG
    result = Result.model_construct(outcome=outcome, score=score, threshold=THRESHOLD)
    return Case(Example(recording, silence(1) if samples is None else samples, "", [], []), result, None)


def cohort(age_gap, separation):
    random = np.random.default_rng(0)
    return Cases(
        case(number, random.normal(separation * ill), is_patient=bool(ill), age=random.normal(55 + age_gap * ill, 8))
        for number, ill in enumerate([0, 1] * 60)
    )


@pytest.mark.parametrize(
    ("age_gap", "separation", "verdict"),
    [(0, 1, confounds.ABSENT), (20, 1, confounds.UNBEATEN), (8, 4, confounds.BEATEN)],
)
def test_a_confound_is_weighed_against_the_model(age_gap, separation, verdict):
    row = confounds.against_confound(cohort(age_gap, separation), confounds.CONFOUNDS["age and sex"])
    assert row["verdict"] == verdict


def test_a_confound_that_the_data_lack_is_not_called_absent():
    assert confounds.against_confound(cohort(0, 1), confounds.CONFOUNDS["silence"])["verdict"] == confounds.UNTESTED


def test_sample_rates_that_differ_by_class_are_found():
    cases = Cases(case(n, n % 3, is_patient=n < 10, source_rate=44100 if n < 10 else 16000) for n in range(20))
    row = confounds.against_confound(cases, confounds.CONFOUNDS["duration and sample rate"])
    assert (row["confound_auc"].value, row["verdict"]) == (1, confounds.UNBEATEN)


def test_shuffling_keeps_each_speaker_whole_and_each_corpus_its_patients():
    recordings = [case(n // 2, 0, is_patient=n < 8, corpus="ab"[n >= 20]).recording for n in range(30)]
    labels = shuffle_labels(recordings, 50, seed=0)
    assert (labels[:, ::2] == labels[:, 1::2]).all()
    assert (labels[:, :20].sum(axis=1) == 8).all()
    assert not labels[:, 20:].any()
    assert len(np.unique(labels, axis=0)) > 30


@pytest.mark.parametrize(("separation", "is_luck"), [(0, True), (2, False)])
def test_fixed_scores_are_judged_against_shuffles(separation, is_luck):
    shuffle = permute_labels(cohort(0, separation))
    assert shuffle.auc.value == pytest.approx(0.5, abs=0.01)
    assert shuffle.finding.is_worrying == is_luck


def test_syllables_and_set_aside_subsets_are_shown_but_not_pooled():
    cases = Cases([case(1, 0), case(2, 9, task="ddk"), case(3, 9, corpus="odd"), case(4, None)])
    sampling = Sampling(leave_out=(Subset(corpus="odd", kind=Kind.VOWEL),))
    headline = cases.headline(sampling)
    assert (headline.false_alerts.count, headline.false_alerts.calls, headline.outcomes.value) == (0, 1, 0.5)
    apart = breakdowns(cases, headline)["apart"].rows
    assert {row["group"]: row["false_alerts"].count for row in apart} == {"clinic (ddk)": 1, "odd (vowel)": 1}
    assert len(Cases(cases[2:3]).headline(sampling)) == 1


def test_older_controls_are_counted_by_sex_and_diagnosis():
    hoarse = [case(n, 2 * (n < 2), age=60, sex="F", diagnosis=f"Laryngitis, other {n}") for n in range(5)]
    cases = Cases([*hoarse, case(5, 0, age=80, sex="M", diagnosis="Cyst"), case(6, 9, age=59), case(7, 9)])
    rows = breakdowns(cases, cases)["older_controls"].rows
    assert {row["group"]: (row["false_alerts"].count, row["false_alerts"].calls) for row in rows} == {
        "all": (2, 6),
        "task: vowel": (2, 6),
        "sex: female": (2, 5),
        "sex: male": (0, 1),
        "diagnosis: laryngitis": (2, 5),
        "diagnosis: rarer diagnoses": (0, 1),
    }


def test_half_of_patients_and_one_control_in_twenty_make_mostly_false_alerts():
    patients = [case(f"p{n}", 2 * (n % 2), is_patient=True) for n in range(20)]
    row = per_thousand(Cases([*patients, *(case(n, 2 * (n == 0)) for n in range(20))]), 0.01).rows[0]
    assert (row["true_alerts"].value, row["false_alerts"].value, row["patients_missed"].value) == (5, 49.5, 5)
    assert row["alerts_that_are_true"].value == pytest.approx(5 / 54.5, abs=1e-5)


def test_risk_over_repeated_calls_agrees_with_simulation():
    random = np.random.default_rng(0)
    scores = 0.7**0.5 * random.normal(size=(100_000, 1)) + 0.3**0.5 * random.normal(size=(100_000, 5))
    assert at_least_once(np.array([0.05]), 5, 0.7) == pytest.approx((scores > 1.645).any(axis=1).mean(), abs=0.004)
    assert at_least_once(np.array([0, 0.05, 1]), 5, 0) == pytest.approx([0, 1 - 0.95**5, 1])


@pytest.mark.parametrize(
    ("goal", "figure", "verdict"),
    [
        (goals.SENSITIVITY, Figure.of(0.6, 0.4, 0.8), goals.MET),
        (goals.SENSITIVITY, Figure.of(0.6, 0.3, 0.8), goals.UNSURE),
        (goals.SENSITIVITY, Figure.of(0.39, 0.2, 0.8), goals.MISSED),
        (goals.FALSE_ALERTS, Figure.of(0.05, 0.02, 0.09), goals.UNSURE),
        (goals.FALSE_ALERTS, Figure.of(0.08, 0.02, 0.2), goals.MISSED),
        (goals.FALSE_ALERTS, Figure(), goals.UNMEASURED),
    ],
)
def test_a_goal_is_judged_with_its_interval(goal, figure, verdict):
    assert goal.judge("check", figure)["verdict"] == verdict


@pytest.mark.parametrize(
    ("task", "seconds", "enough"), [("vowel", 1.6, True), ("vowel", 1.3, False), ("speech", 7, False)]
)
def test_enough_voice_goes_by_the_sound_and_not_by_the_pipeline(task, seconds, enough):
    samples = np.concatenate([silence(4), LIVELY.vowel(seconds), silence(4)])
    assert has_enough_voice(case(1, None, samples, task=task)) == enough


@pytest.mark.parametrize(("before", "after"), [(-15, -35), (-30, -40), (-45, -45)])
def test_a_quieter_call_stops_at_the_floor(before, after):
    call = case(1, 0, at_level(to_floats(LIVELY.vowel(1)), before))
    quieter = other_lines(Cases([call]))[QUIETER][call.example](call.example.samples)
    assert 20 * np.log10(to_floats(quieter).std()) == pytest.approx(after, abs=0.3)


@pytest.mark.parametrize("has_vowel", [True, False])
def test_fillers_are_voice_at_the_speakers_own_pitch(has_vowel):
    voice = replace(LIVELY, pitch_hz=210, intonation=1)
    speech, vowel = voice.speech(12), voice.vowel(2) if has_vowel else None
    inside, alone = (
        fillers.with_fillers(speech, vowel, np.random.default_rng(2), alone=each) for each in (False, True)
    )
    count = (len(alone) - len(inside)) / (2 * fillers.PAUSE)
    assert count == 3
    assert 0.4 <= (len(inside) - len(speech)) / SAMPLE_RATE / count <= 2
    first = analyse(to_floats(inside[: 20 * HOP]))
    assert np.median(first.pitch_hz[first.voiced]) == pytest.approx(210, rel=0.15)
    # A filler that the gate took for a tone would test nothing.
    dropped = {cut.reason for cut in cut_recording(alone, Segmentation()) if isinstance(cut, Dropped)}
    assert dropped == {Drop.HESITATION}


def test_known_corpora_are_credited_with_their_caveat_and_others_are_named():
    table = credits_table(Cases([case(1, 0, corpus="VOICED"), case(2, 0, corpus="librispeech"), case(3, 0)]))
    licences = {row["corpus"]: row["licence"] for row in table.rows}
    assert licences == {"VOICED": "ODC-By 1.0", "clinic": "unknown", "librispeech": "CC BY 4.0"}
    assert "The licences of VOICED are as third parties report them" in table.about
