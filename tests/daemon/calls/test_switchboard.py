"""Calls on a switchboard with no route, under what a real daemon cannot be made to do on cue."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.stores import empty_store, owed_ending, started_supervisor
from tests.support.voices import LIVELY, talk
from voxscreen.config.settings import Settings
from voxscreen.daemon.calls import budget
from voxscreen.daemon.calls.batcher import Batcher
from voxscreen.daemon.calls.scorer import LocalScorer
from voxscreen.daemon.calls.serving import ServedModel
from voxscreen.daemon.calls.switchboard import Switchboard
from voxscreen.daemon.messages import CallFacts, CallRefusedError
from voxscreen.daemon.store.records import find_record
from voxscreen.pipelines.audio.decoding import AudioFormat
from voxscreen.pipelines.screening.results import Reason

AUDIO = talk(LIVELY, 3).tobytes()


def test_work_spends_the_budget_and_a_pause_does_not(monkeypatch):
    monkeypatch.setattr(budget, "MOST_SECONDS", 0.1)
    loop_budget = budget.LoopBudget()
    time.sleep(0.2)
    assert not loop_budget.is_spent
    until = time.thread_time() + 0.11
    while time.thread_time() < until:
        pass
    assert loop_budget.is_spent
    loop_budget.renew()
    assert not loop_budget.is_spent


@pytest.fixture
async def switchboard(tmp_path, model):
    settings = Settings(batching={"shed_after_seconds": 600})
    async with empty_store(tmp_path) as database:
        supervisor = await started_supervisor(database, settings)
        scoring = asyncio.create_task((batcher := Batcher(settings.batching)).run())
        with ThreadPoolExecutor(1) as thread:
            yield Switchboard(
                settings, ServedModel(model.manifest, LocalScorer(model.engine, thread)), batcher, supervisor
            )
        scoring.cancel()


def ring(switchboard):
    return switchboard.open("tap", CallFacts(consent=True), AudioFormat())


@pytest.mark.parametrize(("shed_bytes", "reason"), [(16_001, None), (len(AUDIO), "overload")])
async def test_shed_audio_is_accounted_for_and_what_follows_is_heard(switchboard, monkeypatch, shed_bytes, reason):
    call = await ring(switchboard)
    for most_seconds, payload in ((-1, AUDIO[:shed_bytes]), (600, AUDIO[shed_bytes:])):
        monkeypatch.setattr(budget, "MOST_SECONDS", most_seconds)
        call.push(payload)
    call.end()
    await call.finished.wait()
    assert call.result.reason == reason
    assert call.result.dropped_seconds["overload"] == pytest.approx(shed_bytes / 16_000, abs=0.01)


async def test_behind_a_slow_store_new_calls_are_refused_and_one_whose_route_gave_up_is_ended(switchboard):
    switchboard.settings = Settings(batching={"shed_after_seconds": 0.01})
    database, free = switchboard.supervisor.database, threading.Event()
    slow = asyncio.create_task(database.write(lambda _: free.wait(60)))
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(ring(switchboard), 0.2)
    await asyncio.sleep(0.02)
    with pytest.raises(CallRefusedError, match="overloaded"):
        await ring(switchboard)
    free.set()
    await slow
    assert (await owed_ending(database))["reason"] == "interrupted"


async def test_a_live_call_that_its_route_excludes_is_not_shown_as_waiting_for_voice(switchboard):
    supervisor, call = switchboard.supervisor, await ring(switchboard)
    call.exclude(Reason.MIXED_AUDIO)
    await supervisor._tick()  # noqa: SLF001
    shown = await supervisor.database.read(find_record, call.call_id)
    call.end()
    await call.finished.wait()
    assert (shown.live, shown.reason) == (True, "mixed_audio")
