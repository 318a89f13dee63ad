"""AST on 3 s windows, beside the stock transformers pipeline. Weights are random: they do not change the time."""

import numpy as np
import soxr
import torch
from transformers import ASTConfig, ASTFeatureExtractor, ASTForAudioClassification, pipeline

from benchmarks.timing import median_seconds
from benchmarks.tracks import tracks
from voxscreen.models.architectures import build_network
from voxscreen.models.engine import open_engine
from voxscreen.models.spec import NetworkSpec
from voxscreen.models.telephone import samples_in, to_floats

BATCH = 8
PADDED_FRAMES, TRUE_FRAMES = 1024, 301


def stock_ms(clips: list[np.ndarray], frames: int) -> float:
    model = ASTForAudioClassification(ASTConfig(max_length=frames, num_labels=1)).eval()
    classify = pipeline(
        "audio-classification", model, feature_extractor=ASTFeatureExtractor(max_length=frames), device="cpu"
    )
    return 1000 * median_seconds(lambda: classify(clips, batch_size=len(clips)), 3) / len(clips)


def main() -> None:
    windows = np.stack([track.samples[: samples_in(3)] for track in tracks()[:BATCH]])
    clips = [soxr.resample(to_floats(window), 8000, 16000) for window in windows]
    engine = open_engine(build_network(NetworkSpec(architecture="ast")), "cpu")
    alone, batched = (1000 * median_seconds(lambda n=n: engine.score(windows[:n]), 5) / n for n in (1, BATCH))
    padded, equal = stock_ms(clips[:1], PADDED_FRAMES), stock_ms(clips, TRUE_FRAMES)
    print(f"AST on {torch.get_num_threads()} threads, ours in {engine.precision}, ms a window:")
    print(
        f"  one at a time: {alone:.0f} against {padded:.0f} for the stock pipeline, which pads, {padded / alone:.1f}x"
    )
    print(f"  batches of {BATCH}: {batched:.0f} against {equal:.0f} for it at the same length, {equal / batched:.1f}x")


if __name__ == "__main__":
    main()
