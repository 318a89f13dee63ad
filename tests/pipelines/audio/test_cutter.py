from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.voices import LIVELY, silence
from voxscreen.models.telephone import SAMPLE_RATE, samples_in
from voxscreen.pipelines.audio.cutter import Cutter, cut_recording
from voxscreen.pipelines.audio.decoding import AudioFormat
from voxscreen.pipelines.audio.settings import Segmentation
from voxscreen.pipelines.audio.stream import StreamCutter
from voxscreen.pipelines.audio.synthetic import synthetic_call
from voxscreen.pipelines.audio.windows import Window

SEGMENTATION = Segmentation()
CALL = synthetic_call(LIVELY)
PAUSE = silence(0.8)


def seconds_by_verdict(*parts, **options):
    seconds = Counter()
    for cut in cut_recording(np.concatenate(parts), SEGMENTATION, **options):
        seconds[cut.kind if isinstance(cut, Window) else cut.reason] += cut.seconds
    return seconds


def outline(cuts):
    return [(cut.kind, cut.end, cut.seconds, cut.samples.tobytes()) if isinstance(cut, Window) else cut for cut in cuts]


@settings(max_examples=20)
@given(st.lists(st.integers(21, 30000), min_size=1, max_size=6), st.sampled_from([8000, 16000]))
def test_packets_of_any_size_give_the_same_windows(sizes, rate):
    payload = (CALL if rate == SAMPLE_RATE else np.repeat(CALL, 2)).tobytes()
    whole, stream = (StreamCutter(SEGMENTATION, AudioFormat(sample_rate=rate)) for _ in range(2))
    ends = np.cumsum(np.resize(sizes, len(payload) // min(sizes) + 1))
    ends = [*ends[ends < len(payload)], len(payload)]
    cuts = [cut for start, end in zip([0, *ends], ends, strict=False) for cut in stream.write(payload[start:end])]
    assert outline(cuts + stream.flush()) == outline(whole.write(payload) + whole.flush())
    assert len(cuts) >= 5


def test_holding_packets_back_delays_no_window():
    lazy, eager = StreamCutter(SEGMENTATION, AudioFormat()), Cutter(SEGMENTATION)
    packets = CALL[: len(CALL) // 160 * 160].reshape(-1, 160)
    assert [len(lazy.write(packet.tobytes())) for packet in packets] == [len(eager.feed(packet)) for packet in packets]


def test_a_long_utterance_is_cut_while_it_goes_on():
    cuts = Cutter(SEGMENTATION).feed(LIVELY.speech(7))
    assert [round(cut.end) for cut in cuts] == [2, 4, 6]


def test_windows_have_only_the_declared_lengths():
    parts = [piece for seconds in np.arange(0.5, 5, 0.35) for piece in (LIVELY.speech(seconds), PAUSE)]
    windows = [cut for cut in cut_recording(np.concatenate(parts), SEGMENTATION) if isinstance(cut, Window)]
    assert {len(window.samples) for window in windows} == set(SEGMENTATION.window_samples())


@pytest.mark.parametrize("gain", [1, 0.1])
def test_a_long_soft_vowel_is_kept_whole(gain):
    assert seconds_by_verdict(PAUSE, (LIVELY.vowel(12) * gain).astype(np.int16), PAUSE)["vowel"] > 11.5


def test_a_vowel_of_a_second_and_a_half_counts_on_its_own():
    assert seconds_by_verdict(PAUSE, LIVELY.vowel(1.5), PAUSE).keys() == {"vowel"}


def test_an_errr_is_not_a_vowel_test():
    errr, words = LIVELY.vowel(2.2), LIVELY.speech(4)
    assert "vowel" not in seconds_by_verdict(errr, words)
    assert "vowel" not in seconds_by_verdict(words, PAUSE, errr, PAUSE, words)
    assert "vowel" not in seconds_by_verdict(LIVELY.vowel(1.1), PAUSE, LIVELY.vowel(1.1))


def test_after_talk_a_vowel_counts_if_it_is_long_or_was_prompted():
    words = LIVELY.speech(4)
    assert seconds_by_verdict(words, PAUSE, LIVELY.vowel(3), PAUSE)["vowel"] > 2.8
    assert seconds_by_verdict(words, PAUSE, LIVELY.vowel(1.8), PAUSE, vowel_prompted=True)["vowel"] > 1.6


def test_an_errr_inside_a_sentence_does_not_flatten_its_pitch():
    words = LIVELY.speech(1.4)
    (plain,), (filled,) = (cut_recording(x, SEGMENTATION) for x in (words, np.concatenate([words, LIVELY.vowel(0.55)])))
    assert filled.measures["pitch_spread"] == pytest.approx(plain.measures["pitch_spread"], rel=0.25)


@given(st.integers(1, 40000), st.integers(801, 20000))
def test_no_window_reaches_across_a_long_gap(position, length):
    cutter, words = Cutter(SEGMENTATION), CALL[samples_in(4.6) :]
    cuts = cutter.feed(words[:position]) + cutter.gap(length) + cutter.feed(words[position:]) + cutter.flush()
    assert cutter.position == len(words) + length
    for window in (cut for cut in cuts if isinstance(cut, Window)):
        end = samples_in(window.end)
        assert end <= position or end - len(window.samples) > position + length - 160


def test_a_lost_packet_keeps_its_place_in_time():
    words = LIVELY.speech(2.1)
    (whole,), (holed,) = (cut_recording(words, SEGMENTATION, lost_packets=lost) for lost in ([], [40]))
    differing = np.flatnonzero(whole.samples != holed.samples)
    assert 0 < differing[-1] - differing[0] < 160


def test_heavy_loss_is_a_reason_of_its_own():
    assert seconds_by_verdict(LIVELY.speech(6), lost_packets=range(0, 300, 4)).keys() == {"packet_loss"}


def test_one_channel_is_taken_from_interleaved_audio():
    stream = StreamCutter(SEGMENTATION, AudioFormat(channels=2, channel=2))
    cuts = stream.write(np.column_stack([CALL[::-1], CALL]).tobytes()) + stream.flush()
    assert outline(cuts) == outline(cut_recording(CALL, SEGMENTATION))
