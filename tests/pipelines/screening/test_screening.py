import json
import shutil

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from tests.support.voices import LIVELY, MONOTONE, talk
from voxscreen.models.errors import InputError
from voxscreen.models.folders import find_checkpoint
from voxscreen.pipelines.audio.cutter import cut_recording
from voxscreen.pipelines.audio.files import read_recording
from voxscreen.pipelines.audio.gate import Drop
from voxscreen.pipelines.audio.synthetic import SyntheticVoice, synthetic_call
from voxscreen.pipelines.audio.windows import Dropped
from voxscreen.pipelines.screening.aggregate import aggregate_caller
from voxscreen.pipelines.screening.model import open_model
from voxscreen.pipelines.screening.offline import score_windows, screen_calls
from voxscreen.pipelines.screening.results import Reason
from voxscreen.pipelines.screening.screening import Screening


def screen(model, samples, more=(), rule="running"):
    cuts = [*cut_recording(samples, model.manifest.segmentation), *more]
    return screen_calls(model.manifest, model.engine, [cuts], rule)[0]


def test_the_demo_voice_earns_a_score_for_both_kinds(model):
    result = screen(model, synthetic_call(SyntheticVoice())).result("demo")
    assert {name.partition(".")[0] for name in result.evidence} == {"vowel", "speech"}
    assert result.score >= result.final_score
    assert result.measures.phonation_seconds == pytest.approx(3, abs=0.2)


def test_too_little_speech_never_alerts_however_flat(model):
    result = screen(model, MONOTONE.speech(4)).result("short")
    assert (result.outcome, result.reason, result.score) == ("not_assessable", "too_little_voice", None)
    assert screen(model, MONOTONE.speech(8)).result("enough").outcome == "review"


def test_a_call_cut_short_is_review_exactly_when_its_alert_stands(model):
    assert screen(model, talk(MONOTONE)).result("a", Reason.INTERRUPTED).outcome == "review"
    assert screen(model, talk(LIVELY)).result("b", Reason.INTERRUPTED).reason == "interrupted"


def test_shed_work_shows_and_too_much_of_it_withholds_the_outcome(model):
    some, most = (screen(model, talk(LIVELY), [Dropped(Drop.OVERLOAD, seconds)]).result("call") for seconds in (2, 60))
    assert (some.outcome, some.dropped_seconds["overload"]) == ("no_flag", 2)
    assert (most.outcome, most.reason) == ("not_assessable", "overload")


def test_a_callers_aggregate_leaves_out_calls_whose_voice_is_in_doubt(model):
    own = screen(model, talk(LIVELY)).result("own", Reason.INTERRUPTED)
    mixed = screen(model, talk(LIVELY)).result("mixed", Reason.MIXED_AUDIO)
    strange = screen(model, talk(LIVELY), [Dropped(Drop.UNFAMILIAR, 60)]).result("strange")
    assert all(result.evidence for result in (own, mixed, strange))
    assert aggregate_caller(model.manifest.baseline, [own, mixed, strange]).calls == 1


def test_shadow_mode_scores_but_neither_alerts_nor_reassures(model):
    windows = cut_recording(talk(MONOTONE), model.manifest.segmentation)
    screening = Screening(model.manifest, shadow=True)
    for window, logits in sorted(score_windows(model.engine, windows).items(), key=lambda item: item[0].end):
        screening.record(window, logits)
    result = screening.result("call")
    assert result.score > result.threshold
    assert (screening.alerted, result.shadow, result.outcome, result.reason) == (
        False,
        True,
        "not_assessable",
        "shadow_mode",
    )


@pytest.mark.parametrize("rule", ["mean", "max", "vote"])
def test_each_rule_has_its_own_threshold_and_ranks_alike(model, rule):
    flat, lively = (screen(model, talk(voice), rule=rule).result("call") for voice in (MONOTONE, LIVELY))
    assert flat.threshold == model.manifest.calibration.thresholds[rule]
    assert flat.score > lively.score


def test_speech_without_its_lower_band_is_not_assessed(model, corpora):
    recordings = [read_recording(path) for path in sorted((corpora / "librispeech").glob("*.flac"))[:20]]
    high_pass = butter(6, 1200, "highpass", fs=8000, output="sos")
    reasons = [screen(model, sosfilt(high_pass, each).astype(np.int16)).result("thin").reason for each in recordings]
    assert np.mean([screen(model, samples).result("plain").reason is None for samples in recordings]) >= 0.9
    assert np.mean([reason is not None for reason in reasons]) >= 0.9
    assert "unfamiliar_audio" in reasons


@pytest.fixture
def checkpoint(tmp_path):
    return shutil.copytree(find_checkpoint("default"), tmp_path / "copy")


def test_altered_weights_are_refused(checkpoint):
    with (checkpoint / "weights.safetensors").open("ab") as file:
        file.write(b"\0")
    with pytest.raises(InputError, match="not the file that its manifest describes"):
        open_model(checkpoint)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"segmentation": {"hop": 1}}, "Calibrate again"), ({"format_version": 2}, "format_version")],
)
def test_an_altered_manifest_is_refused(checkpoint, change, message):
    path = checkpoint / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        open_model(checkpoint)
