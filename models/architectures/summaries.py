"""FB-DNN's front end: a window summed up in a few dozen named numbers."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ..frontends import Mfcc, Spectrum
from ..measures import measure_phonation, measure_pitch, pitch_contour
from ..pitch import FRAME, HOP, analyse
from ..telephone import SAMPLE_RATE, Floats

SPECTRUM = {"sample_rate": SAMPLE_RATE, "fft_size": 256, "frame": 200, "hop": 80, "bands": 26}
MEASURES = ("pitch_hz", "pitch_spread", "jitter_percent", "shimmer_percent")
TEXTURES = ("harmonic_db", "percussive_db", "harmonic_centroid_khz", "percussive_centroid_khz")
FILTER_ORDER = 8
MEDIAN_SPAN = 9
TINY = 1e-6


class Summaries(nn.Module):
    """(batch, samples) to (batch, len(names)). A voice measure that cannot be taken is NaN."""

    taper: Tensor

    def __init__(self, spectrum: Mapping[str, Any], coefficients: int, band_hz: Sequence[float] | None) -> None:
        super().__init__()
        self.mfcc = Mfcc(Spectrum(**{**SPECTRUM, **spectrum}))
        if coefficients > self.mfcc.log_mel.spectrum.bands:
            raise ValueError("there cannot be more coefficients than bands")
        if band_hz is not None and (len(band_hz) != 2 or not 0 < band_hz[0] < band_hz[1]):  # noqa: PLR2004
            raise ValueError("band_hz must be a lower and an upper edge")
        self.coefficients = coefficients
        self.band_hz = band_hz
        self.register_buffer("taper", torch.hann_window(FRAME), persistent=False)
        contours = [*(f"mfcc_{index}" for index in range(coefficients)), *TEXTURES]
        self.names = (*(f"{name}_{moment}" for moment in ("mean", "deviation") for name in contours), *MEASURES)

    def extra_repr(self) -> str:
        return f"band_hz={self.band_hz}, names={self.names}"

    def forward(self, waveforms: Tensor) -> Tensor:
        waveforms = _band_passed(waveforms, *self.band_hz) if self.band_hz else waveforms
        contours = self.mfcc(waveforms)[:, : self.coefficients], self._textures(waveforms)
        measures = waveforms.new_tensor([_log_measures(row) for row in waveforms.cpu().numpy()])
        return torch.cat(
            [*(each.mean(dim=2) for each in contours), *(each.std(dim=2) for each in contours), measures], dim=1
        )

    def _textures(self, waveforms: Tensor) -> Tensor:
        """Harmonics are steady in time and clicks are broad in frequency, so a median along each tells them apart."""
        magnitude = torch.stft(waveforms, len(self.taper), HOP, window=self.taper, return_complex=True).abs()
        magnitude = magnitude / magnitude.mean(dim=(1, 2), keepdim=True).clamp_min(TINY)
        steady, broad = _running_median(magnitude).square(), _running_median(magnitude.mT).mT.square()
        parts = torch.stack([steady, broad], dim=1) * (magnitude.square() / (steady + broad + TINY)).unsqueeze(1)
        energy = parts.sum(dim=2) + 1
        kilohertz = torch.linspace(0, SAMPLE_RATE / 2000, parts.shape[2], device=parts.device)
        return torch.cat([10 * energy.log10(), kilohertz @ parts / energy], dim=1)


def _band_passed(waveforms: Tensor, lowest_hz: float, highest_hz: float) -> Tensor:
    """With a Butterworth filter's gain and no delay."""
    length = waveforms.shape[1]
    hertz = torch.fft.rfftfreq(length, 1 / SAMPLE_RATE, device=waveforms.device).clamp_min(1)
    gain = ((1 + (lowest_hz / hertz) ** FILTER_ORDER) * (1 + (hertz / highest_hz) ** FILTER_ORDER)).rsqrt()
    filtered: Tensor = torch.fft.irfft(torch.fft.rfft(waveforms) * gain, length)
    return filtered


def _running_median(rows: Tensor) -> Tensor:
    padded = nn.functional.pad(rows, (MEDIAN_SPAN // 2, MEDIAN_SPAN // 2), mode="reflect")
    return padded.unfold(2, MEDIAN_SPAN, 1).median(dim=3).values


def _log_measures(waveform: Floats) -> list[float]:
    waveform = waveform[: len(waveform) // HOP * HOP]
    frames = analyse(waveform)
    found = measure_pitch(pitch_contour(frames, frames.voiced)) | measure_phonation(waveform, frames)
    return [math.log(found.get(name, math.nan) + 0.01) for name in MEASURES]
