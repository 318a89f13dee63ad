"""Checks the CUDA engine against fp32 and times it. Needs only what `voxscreen.models` does."""

import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch

from benchmarks.timing import median_seconds
from voxscreen.models.architectures import build_network
from voxscreen.models.checkpoint import load_network
from voxscreen.models.engine import open_engine
from voxscreen.models.folders import bundled_checkpoints
from voxscreen.models.network import Network
from voxscreen.models.spec import NetworkSpec
from voxscreen.models.telephone import FULL_SCALE, SAMPLE_RATE, Pcm, to_floats, to_pcm

BATCH = 256
WINDOW_SECONDS = 3
# A tenth of the spread of the windows' own logits, which is stricter than 0.1 on the score.
TOLERANCE = 0.1


def buzzes(count: int) -> Pcm:
    """Voice-like windows that differ from each other."""
    random, times = np.random.default_rng(0), np.arange(WINDOW_SECONDS * SAMPLE_RATE) / SAMPLE_RATE
    pitch, wobble, noise = (random.uniform(low, high, (count, 1)) for low, high in ((90, 250), (1, 7), (0.001, 0.05)))
    phase = pitch * times + np.sin(2 * np.pi * wobble * times) * random.uniform(0, 3, (count, 1))
    return to_pcm(0.2 * (phase % 1 - 0.5) * (1.1 + np.sin(wobble * times)) + noise * random.normal(size=phase.shape))


def compare(name: str, network: Network) -> bool:
    """Waveforms in host memory to logits in host memory, ours beside eager fp32 at the same batch."""
    windows = np.tile(buzzes(BATCH), (8, 1))
    eager = deepcopy(network).cuda().eval()

    @torch.inference_mode()
    def stock(rows: Pcm) -> np.ndarray:
        batches = torch.from_numpy(rows).split(BATCH)
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=True):  # PyTorch's defaults, which the engine changes
            return np.concatenate([eager(batch.cuda() / FULL_SCALE).cpu().numpy() for batch in batches])

    with torch.inference_mode():
        exact = network.eval()(torch.from_numpy(to_floats(windows[:32]))).numpy()
    engine = open_engine(network, "cuda")
    engine.warm_up([windows.shape[1]])
    error = max(np.abs(engine.score(windows[:size])[:32] - exact[:size]).max() for size in (1, 5, 32, 300))
    ours, theirs = (len(windows) / median_seconds(lambda run=run: run(windows)) for run in (engine.score, stock))
    ours_one, theirs_one = (
        1000 * median_seconds(lambda run=run: run(windows[:1]), 50) for run in (engine.score, stock)
    )
    print(f"{name}: {ours:,.0f} windows/s against {theirs:,.0f} eager, {ours / theirs:.1f}x")
    print(f"  one window: {ours_one:.2f} ms against {theirs_one:.2f} ms")
    print(
        f"  largest logit error against CPU fp32: {error:.4f}, where logits deviate by {exact.std(axis=0).mean():.3f}"
    )
    return bool(error < TOLERANCE * exact.std(axis=0).mean())


def survives_running_out_of_memory(network: Network) -> bool:
    windows, engine = buzzes(BATCH), open_engine(network, "cuda")
    expected = engine.score(windows[:4])
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + (400 << 20)
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        logits = engine.score(windows)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    print(f"With 400 MiB to spare, batches of {BATCH} fell to {engine.largest_batch} and were scored")
    return engine.largest_batch < BATCH and np.allclose(logits[:4], expected, atol=0.02)


def main() -> None:
    if not torch.cuda.is_available():
        print("GPU: skipped, since there is none here")
        return
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {WINDOW_SECONDS} s windows, batches of {BATCH}")
    torch.manual_seed(0)
    ast = NetworkSpec(architecture="ast")
    passed = [
        survives_running_out_of_memory(build_network(ast)),
        compare(
            "U-lossian, bundled", load_network(Path(sys.argv[1]) if sys.argv[1:] else bundled_checkpoints()["default"])
        ),
        compare("AST, random weights", build_network(ast)),
    ]
    if not all(passed):
        sys.exit(f"A check failed: {passed}")


if __name__ == "__main__":
    main()
