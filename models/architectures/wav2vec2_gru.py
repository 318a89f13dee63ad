"""After "Parkinson's disease diagnostics using AI and natural language knowledge transfer".

The GRU counts as part of the heads, so that a frozen stage trains it on the encoder's cached frames.
"""

from torch import Tensor, nn
from transformers import Wav2Vec2Config
from transformers.models.wav2vec2.modeling_wav2vec2 import Wav2Vec2FeatureEncoder

from ..frontends import resampler
from ..network import Network

ENCODER_LAYERS = 7


class PeakNormalised(nn.Module):
    def __init__(self, sample_rate: int) -> None:
        super().__init__()
        self.resample = resampler(sample_rate)

    def forward(self, waveforms: Tensor) -> Tensor:
        resampled: Tensor = self.resample(waveforms)
        return resampled / resampled.abs().amax(dim=1, keepdim=True).clamp_min(1e-6)


class ConvolutionalEncoder(nn.Module):
    """(batch, samples) to (batch, frames, channels), at 50 frames a second."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.feature_extractor = Wav2Vec2FeatureEncoder(Wav2Vec2Config(conv_dim=(channels,) * ENCODER_LAYERS))
        for layer in self.modules():
            if isinstance(layer, nn.Conv1d):
                nn.init.kaiming_normal_(layer.weight)  # torch's default lets the signal die out over seven layers

    def forward(self, waveforms: Tensor) -> Tensor:
        maps: Tensor = self.feature_extractor(waveforms)
        return maps.transpose(1, 2)


class RecurrentHeads(nn.Module):
    def __init__(self, channels: int, state: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)  # as wav2vec 2.0 itself reads these frames
        self.gru = nn.GRU(channels, state, batch_first=True, bidirectional=True)
        self.classifier = nn.Sequential(
            nn.Linear(2 * state, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, outputs)
        )

    def forward(self, frames: Tensor) -> Tensor:
        _, last_states = self.gru(self.norm(frames))
        logits: Tensor = self.classifier(last_states.transpose(0, 1).flatten(1))
        return logits


class Wav2Vec2Gru(Network):
    def __init__(
        self, outputs: int, *, sample_rate: int = 16000, channels: int = 512, state: int = 256, hidden: int = 128
    ) -> None:
        heads = RecurrentHeads(channels, state, hidden, outputs)
        super().__init__(PeakNormalised(sample_rate), ConvolutionalEncoder(channels), heads)

    def load_backbone(self, weights: dict[str, Tensor]) -> None:
        super().load_backbone({name.removeprefix("wav2vec2."): tensor for name, tensor in weights.items()})
