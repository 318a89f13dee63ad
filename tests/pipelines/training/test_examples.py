import shutil
from dataclasses import replace

import numpy as np
import pytest

from tests.support.checkpoints import small_recipe
from tests.support.voices import LIVELY, write_wav
from voxscreen.models.errors import InputError
from voxscreen.pipelines.corpora.manifests import read_corpora
from voxscreen.pipelines.training.examples import prepare_examples


@pytest.fixture
def prepare(tmp_path):
    shutil.copy(write_wav(tmp_path / "a.wav", LIVELY.speech(2)), tmp_path / "copy.wav")
    write_wav(tmp_path / "stereo.wav", np.stack([replace(LIVELY, seed=seed).speech(2) for seed in (1, 2)], axis=1))
    (tmp_path / "empty.wav").touch()

    def run(*rows):
        (tmp_path / "manifest.csv").write_text("\n".join(["path,speaker,label,channel", *rows]))
        return prepare_examples(read_corpora([tmp_path]), small_recipe("fbdnn"))

    return run


def test_a_speakers_recording_counts_once_and_each_channel_is_its_own(prepare):
    examples = prepare("a.wav,s1,pd", "a.wav,s1,pd,1", "copy.wav,S01,pd", "stereo.wav,s2,pd,1", "stereo.wav,s3,hc,2")
    assert [example.recording.speaker for example in examples] == ["s1", "s2", "s3"]


def test_every_unusable_recording_is_named_at_once(prepare):
    with pytest.raises(InputError) as error:
        prepare("a.wav,s1,pd", "empty.wav,s2,pd", "stereo.wav,s3,pd", "copy.wav,s4,hc")
    count, empty, stereo, duplicate = str(error.value).splitlines()
    assert count == "3 of the 4 recordings cannot be used."
    assert empty.endswith("line 3: the recording is empty.")
    assert "line 4: the recording has channels that differ; say which is the patient's with a channel column" in stereo
    assert 'line 5: the recording is given to speaker "s4", but is a duplicate of that of "s1"' in duplicate
