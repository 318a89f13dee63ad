import asyncio
import time
from contextlib import asynccontextmanager

import numpy as np

from voxscreen.config.settings import Batching
from voxscreen.daemon.calls.batcher import Batcher, Job
from voxscreen.pipelines.audio.gate import Drop


class EchoScorer:
    """Gives each window its first sample back, and fails on a negative one."""

    largest_batch = 4

    def __init__(self):
        self.batches = []

    async def score(self, windows):
        self.batches.append(windows[:, 0].tolist())
        if (windows < 0).any():
            raise RuntimeError("broken")
        return np.where(windows[:, :1] == 99, np.nan, windows[:, :1])


@asynccontextmanager
async def scored(jobs, **settings):
    batcher = Batcher(Batching(**{"wait_seconds": 0.01} | settings))
    for job in jobs:
        batcher.submit(job)
    running = asyncio.create_task(batcher.run())
    yield await asyncio.gather(*(job.answer for job in jobs))
    running.cancel()


def job(scorer, mark, length=8, turn=None, can_wait=False, age=0):
    return Job(
        scorer, np.full(length, mark, np.int16), mark if turn is None else turn, can_wait, time.monotonic() - age
    )


async def test_batches_hold_one_length_and_each_window_gets_its_own_logits():
    scorer = EchoScorer()
    async with scored([job(scorer, mark, length=8 + mark % 2) for mark in range(11)]) as answers:
        assert [answer[0] for answer in answers] == list(range(11))
    assert scorer.batches == [[0, 2, 4, 6], [1, 3, 5, 7], [8, 10], [9]]


async def test_a_live_caller_goes_ahead_of_a_bulk_senders_backlog():
    scorer = EchoScorer()
    async with scored([*(job(scorer, mark) for mark in range(12)), job(scorer, 50, turn=0.5)]):
        assert 50 in scorer.batches[0]


async def test_models_never_share_a_batch():
    old, new = EchoScorer(), EchoScorer()
    async with scored([job(old, 1), job(new, 2), job(old, 3)]):
        assert (old.batches, new.batches) == ([[1, 3]], [[2]])


async def test_stale_windows_are_shed_unless_their_sender_can_wait():
    scorer = EchoScorer()
    async with scored([job(scorer, 1, age=60), job(scorer, 2, age=60, can_wait=True)]) as answers:
        assert answers[0] is Drop.OVERLOAD
    assert scorer.batches == [[2]]


async def test_a_failing_model_costs_only_its_batch():
    scorer = EchoScorer()
    async with scored([job(scorer, -1), job(scorer, 99, length=9), job(scorer, 5, length=9)]) as answers:
        assert answers[:2] == [Drop.MODEL_ERROR, Drop.MODEL_ERROR]
        assert answers[2][0] == 5


async def test_a_model_that_hangs_is_given_up_on(monkeypatch):
    monkeypatch.setattr("voxscreen.daemon.calls.batcher.LONGEST_BATCH_SECONDS", 0.01)
    scorer = EchoScorer()
    scorer.score = lambda _: asyncio.Event().wait()
    async with scored([job(scorer, 1, can_wait=True)]) as answers:
        assert answers == [Drop.MODEL_ERROR]
