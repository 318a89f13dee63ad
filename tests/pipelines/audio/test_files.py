import io
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from tests.support.voices import LIVELY, write_wav
from voxscreen.models.errors import InputError
from voxscreen.models.telephone import SAMPLE_RATE
from voxscreen.pipelines.audio import files
from voxscreen.pipelines.audio.files import BREAK, read_recording
from voxscreen.pipelines.audio.synthetic import SyntheticVoice

PATIENT = LIVELY.speech(4)
CLINICIAN = SyntheticVoice(pitch_hz=210, seed=1).speech(4)
WAV_CODECS = "pcm_mulaw pcm_alaw adpcm_ima_wav adpcm_ms libgsm_ms g726 pcm_u8 pcm_s24le pcm_s32le pcm_f32le pcm_f64le"
COMPRESSED = ["mp3", "m4a", "flac", "ogg", "opus", "webm", "aac", "wma"]
FORMATS = {
    **{f"{codec}.wav": f"-c:a {codec}" for codec in WAV_CODECS.split()},
    **{f"{rate}.wav": f"-ar {rate}" for rate in (6000, 11025, 44100, 47999, 192000)},
    **{f"mono.{suffix}": "-ar 48000" for suffix in COMPRESSED},
    **{f"stereo.{suffix}": "-ar 48000 -ac 2" for suffix in COMPRESSED},
    "g722.wav": "-ar 16000 -c:a g722",
    "rf64.wav": "-rf64 always",
    "16000.mp3": "-ar 16000",
    "16000.aac": "-ar 16000",
}


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *arguments], check=True)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A folder with the patient's voice in every format."""
    folder = tmp_path_factory.mktemp("saved")
    inputs = ["-i", write_wav(folder / "patient.wav", PATIENT), "-i", write_wav(folder / "clinician.wav", CLINICIAN)]
    formats = FORMATS | {"tracks.m4a": "-map 1 -map 0"}
    ffmpeg(*inputs, *(word for name, options in formats.items() for word in (*options.split(), folder / name)))
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:d=1", folder / "video.mp4")
    return folder


def likeness(samples, original=PATIENT):
    """The best correlation at any delay, since codecs add some."""
    samples, original = samples.astype(float), original.astype(float)
    return correlate(samples, original).max() / np.linalg.norm(samples) / np.linalg.norm(original)


def read_with_warnings(source, channel=None):
    warnings = []
    return read_recording(source, channel, warnings.append), warnings


@pytest.mark.parametrize("name", FORMATS)
def test_read_recording_in_any_format(saved, name):
    samples, warnings = read_with_warnings(saved / name)
    assert len(samples) == pytest.approx(len(PATIENT), abs=0.3 * SAMPLE_RATE)
    assert likeness(samples) > 0.9
    assert not warnings


@pytest.mark.parametrize("name", ["patient.wav", "pcm_s24le.wav", "pcm_s32le.wav", "pcm_f32le.wav", "rf64.wav"])
def test_read_recording_loses_nothing_of_a_lossless_file(saved, name):
    assert np.array_equal(read_recording(saved / name), PATIENT)


def test_read_recording_takes_an_extensible_header(saved):
    content = (saved / "pcm_f32le.wav").read_bytes()
    assert content[20:22] == b"\xfe\xff"
    assert np.array_equal(read_recording(io.BytesIO(content)), PATIENT)


@pytest.mark.parametrize("name", ["Zoë Müller 1.WAV", "concat:10:30.wav", "100%d.wav", "caf\udce9.wav", "a.mp3", "a"])
def test_read_recording_under_any_name(tmp_path, name):
    assert np.array_equal(read_recording(write_wav(tmp_path / name, PATIENT)), PATIENT)


@pytest.mark.parametrize(
    ("other", "hint"), [(CLINICIAN, "1 is the left"), (np.zeros_like(PATIENT), "only channel 2 has sound")]
)
def test_read_recording_asks_which_channel_and_never_mixes(tmp_path, other, hint):
    path = write_wav(tmp_path / "call.wav", np.stack([other, PATIENT], axis=1))
    with pytest.raises(InputError, match=rf"--channel \({hint}\)"):
        read_recording(path)
    assert np.array_equal(read_recording(path, 2), PATIENT)
    with pytest.raises(InputError, match="has no channel 3, only 2"):
        read_recording(path, 3)


@pytest.mark.parametrize("channels", [2, 8])
def test_read_recording_takes_identical_channels_as_mono(tmp_path, channels):
    path = write_wav(tmp_path / "call.wav", np.stack([PATIENT] * channels, axis=1))
    assert np.array_equal(read_recording(path), PATIENT)


def test_read_recording_counts_channels_through_tracks(saved):
    with pytest.raises(InputError, match=r"has 2 audio tracks.*--channel"):
        read_recording(saved / "tracks.m4a")
    assert likeness(read_recording(saved / "tracks.m4a", 1), CLINICIAN) > 0.9
    assert likeness(read_recording(saved / "tracks.m4a", 2)) > 0.9


@pytest.mark.parametrize("names", [("16000.mp3", "mono.mp3"), ("16000.aac", "mono.aac"), ("mono.aac", "stereo.aac")])
def test_read_recording_follows_a_change_of_format(saved, names):
    samples, _ = read_with_warnings(io.BytesIO(b"".join((saved / name).read_bytes() for name in names)))
    assert min(map(likeness, np.array_split(samples, 2))) > 0.9


@pytest.mark.parametrize(
    "name", ["pcm_s24le.wav", "libgsm_ms.wav", "adpcm_ms.wav", "mono.mp3", "mono.flac", "mono.webm"]
)
def test_read_recording_warns_of_a_truncated_file(saved, name):
    content = (saved / name).read_bytes()
    samples, warnings = read_with_warnings(io.BytesIO(content[: len(content) // 2 + 1]))
    assert len(samples) == pytest.approx(len(PATIENT) / 2, rel=0.25)
    assert likeness(samples, PATIENT[: len(samples)]) > 0.9
    assert len(warnings) == 1


def test_read_recording_never_splices_across_damage(saved, tmp_path, caplog):
    content = bytearray((saved / "mono.m4a").read_bytes())
    content[len(content) // 2 : len(content) // 2 + 2000] = b"\xff" * 2000
    (tmp_path / "call.m4a").write_bytes(content)
    sounds = np.flatnonzero(read_recording(tmp_path / "call.m4a"))
    assert np.diff(sounds).max() > len(BREAK)
    assert caplog.messages == ["call.m4a is damaged or cut short; using what could be read"]


def test_read_recording_silences_samples_that_are_not_numbers(saved):
    content = (saved / "pcm_f32le.wav").read_bytes()[:-12] + np.array([np.nan, np.inf, -np.inf], "<f4").tobytes()
    assert np.array_equal(read_recording(io.BytesIO(content)), [*PATIENT[:-3], 0, 0, 0])


@pytest.mark.parametrize("channel", [None, 1])
@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("patient.wav", lambda _: b"", "is empty"),
        ("patient.wav", lambda _: b"Dear Dr Smith,\n", "is not audio"),
        ("patient.wav", lambda _: b"ffconcat version 1.0\nfile patient.wav\n", "is not audio"),
        ("patient.wav", lambda wav: wav[:44], "holds no audio"),
        ("patient.wav", lambda wav: wav[:20] + b"\x99\x77" + wav[22:], "encoding that cannot be decoded"),
        ("patient.wav", lambda wav: wav[:24] + b"\x01\0\0\0" + wav[28:], "sample rate of 1 Hz"),
        ("mono.m4a", lambda m4a: m4a[: len(m4a) // 2], "cut short"),
        ("video.mp4", bytes, "has no audio track"),
    ],
)
def test_read_recording_names_the_cause(saved, name, spoil, cause, channel):
    path = saved / f"spoiled-{name}"
    path.write_bytes(spoil((saved / name).read_bytes()))
    with pytest.raises(InputError, match=cause):
        read_recording(path, channel)


def test_read_recording_names_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_recording(tmp_path / "call.wav")


def test_read_recording_stops_at_the_longest(saved, monkeypatch):
    monkeypatch.setattr(files, "LONGEST_HOURS", 0.001)
    with pytest.raises(InputError, match="longer than the limit"):
        read_recording(saved / "patient.wav")


@given(
    name=st.sampled_from(sorted(FORMATS)),
    changes=st.dictionaries(st.integers(0, 150) | st.integers(0, 5000), st.integers(0, 255), max_size=8),
    kept=st.floats(0, 1),
)
def test_read_recording_gives_audio_or_a_cause_for_any_corruption(saved, name, changes, kept):
    content = bytearray((saved / name).read_bytes())
    for position, byte in changes.items():
        content[position % len(content)] = byte
    try:
        outcome = read_with_warnings(io.BytesIO(content[: round(kept * len(content))]))[0]
    except InputError as error:
        outcome = str(error)
    assert len(outcome) > 0


def test_read_recording_passes_over_tags_that_are_not_utf8(tmp_path):
    path = write_wav(tmp_path / "call.wav", PATIENT)
    plain, tags = path.read_bytes(), b"LIST\x12\0\0\0INFOINAM\6\0\0\0" + "Étude\0".encode("cp1252")
    path.write_bytes(plain[:36] + tags + plain[36:])
    assert np.array_equal(read_recording(path), PATIENT)
