from collections import Counter
from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from voxscreen.pipelines.corpora.recording import Recording
from voxscreen.pipelines.training.examples import Example
from voxscreen.pipelines.training.recipe import Validation
from voxscreen.pipelines.training.splits import assign_folds, set_aside

SPEAKERS, SEEDS = st.integers(2, 30), st.integers(0, 99)


def cohort(patients, controls, takes=3):
    return [
        Example(
            Recording(
                path=Path(f"{number}-{take}.wav"), corpus="c", speaker=f"s{number}", is_patient=number < patients
            ),
            samples=None,
            sha256=f"{number}-{take}",
            call=[],
            training=[],
        )
        for number in range(patients + controls)
        for take in range(takes)
    ]


def speakers(examples):
    return {example.recording.speaker for example in examples}


@given(SPEAKERS, SPEAKERS, st.integers(2, 6), SEEDS)
def test_folds_are_even_in_each_class_whatever_the_order(patients, controls, folds, seed):
    recordings = [example.recording for example in cohort(patients, controls, takes=1)]
    fold_of = assign_folds(recordings, folds, seed)
    assert fold_of == assign_folds(recordings[::-1] * 2, folds, seed)
    for group in (recordings[:patients], recordings[patients:], recordings):
        counts = Counter(fold_of[recording.speaker] for recording in group)
        assert max(counts.values()) - min(counts[fold] for fold in range(folds)) <= 1


def test_seed_changes_the_folds():
    recordings = [example.recording for example in cohort(10, 10)]
    assert assign_folds(recordings, 5, 0) != assign_folds(recordings, 5, 1)


@given(SPEAKERS, SPEAKERS, st.floats(0.01, 0.99), SEEDS)
def test_validation_has_both_classes_and_no_training_speaker(patients, controls, share, seed):
    examples = cohort(patients, controls)
    training, aside = set_aside(examples, Validation(share=share), seed)
    assert len(training) + len(aside) == len(examples)
    assert not speakers(training) & speakers(aside)
    assert abs(len(speakers(aside)) - share * (patients + controls)) <= 2
    for part in (training, aside):
        assert {example.recording.is_patient for example in part} == {False, True}


def test_record_wise_validation_shares_speakers_but_no_recording():
    examples = cohort(10, 10)
    training, aside = set_aside([*examples, *map(replace, examples)], Validation(by="recording"), 0)
    assert speakers(training) & speakers(aside)
    assert not {example.sha256 for example in training} & {example.sha256 for example in aside}
