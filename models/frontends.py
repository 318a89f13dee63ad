"""From telephone-band waveforms to what a network reads. These run on the network's device, in fp32."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torchaudio.functional import create_dct, melscale_fbanks
from torchaudio.transforms import Resample

from .telephone import SAMPLE_RATE


@dataclass(frozen=True, kw_only=True)
class Spectrum:
    """How a spectrogram is made. Sizes are in samples at `sample_rate`."""

    sample_rate: int
    fft_size: int
    frame: int
    hop: int
    bands: int
    taper: Literal["hann", "hamming"] = "hann"
    lowest_hz: float = 0
    highest_hz: float | None = None
    range_db: float = 80
    """Anything this far below the window's mean power reads as silence."""
    remove_mean: bool = False
    """Subtract each band's mean over the window, and the handset's colouring with it."""


def resampler(sample_rate: int) -> nn.Module:
    if sample_rate == SAMPLE_RATE:
        return nn.Identity()
    with torch.device("cpu"):  # torchaudio cannot build on the meta device, where parameters are counted
        module: nn.Module = Resample(SAMPLE_RATE, sample_rate)
    # Kept out of checkpoints: rounded to half precision, it would leak differently into the empty upper bands.
    module.register_buffer("kernel", module.get_buffer("kernel"), persistent=False)
    return module


class LogMel(nn.Module):
    """(batch, samples) to (batch, bands, frames), relative to each window's own power: gain has no say."""

    taper: Tensor
    filters: Tensor

    def __init__(self, spectrum: Spectrum) -> None:
        super().__init__()
        self.spectrum = spectrum
        self.resample = resampler(spectrum.sample_rate)
        taper = torch.hann_window if spectrum.taper == "hann" else torch.hamming_window
        # Filters are drawn on a fine grid and pooled, so that none is empty where bands are narrower than bins.
        bins, fineness = spectrum.fft_size // 2 + 1, 9
        with torch.device("cpu"):
            fine = melscale_fbanks(
                n_freqs=(bins - 1) * fineness + 1,
                f_min=spectrum.lowest_hz,
                f_max=spectrum.highest_hz or spectrum.sample_rate / 2,
                n_mels=spectrum.bands,
                sample_rate=spectrum.sample_rate,
            )
        filters = nn.functional.avg_pool1d(fine.T, fineness, padding=fineness // 2)
        self.register_buffer("taper", taper(spectrum.frame), persistent=False)
        self.register_buffer("filters", filters, persistent=False)

    def extra_repr(self) -> str:
        return repr(self.spectrum)

    def forward(self, waveforms: Tensor) -> Tensor:
        spectrum = self.spectrum
        stft = torch.stft(
            self.resample(waveforms),
            spectrum.fft_size,
            spectrum.hop,
            spectrum.frame,
            self.taper,
            return_complex=True,
        )
        power = self.filters @ (stft.real.square() + stft.imag.square())
        relative = power / power.mean(dim=(1, 2), keepdim=True).clamp_min(1e-12)
        bands = torch.log(relative + 10 ** (-spectrum.range_db / 10))
        return bands - bands.mean(dim=2, keepdim=True) if spectrum.remove_mean else bands


class MelPicture(LogMel):
    """The AST paper's spectrogram, with any `changes`, centred and at the `spread` that a backbone's inputs had."""

    PAPER = Spectrum(sample_rate=16000, fft_size=400, frame=400, hop=160, bands=128, taper="hamming")

    def __init__(self, changes: Mapping[str, Any], spread: float) -> None:
        super().__init__(replace(self.PAPER, **changes))
        self.spread = spread

    def forward(self, waveforms: Tensor) -> Tensor:
        bands = super().forward(waveforms)
        return nn.functional.layer_norm(bands, bands.shape[1:]) * self.spread


class Mfcc(nn.Module):
    """(batch, samples) to (batch, coefficients, frames), with as many coefficients as bands."""

    cosines: Tensor

    def __init__(self, spectrum: Spectrum) -> None:
        super().__init__()
        self.log_mel = LogMel(spectrum)
        cosines = create_dct(spectrum.bands, spectrum.bands, norm="ortho").T.contiguous()
        self.register_buffer("cosines", cosines, persistent=False)

    def forward(self, waveforms: Tensor) -> Tensor:
        coefficients: Tensor = self.cosines @ self.log_mel(waveforms)
        return coefficients
