"""Churns calls through a daemon and watches for leaks, then overloads it: `python -m benchmarks.soak`."""

import asyncio
import itertools
import resource
import statistics
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import psutil
import typer

from benchmarks.soak_calls import SECONDS_A_CALL, TWILIO_SETTINGS, Callers
from tests.support.faults import tracebacks
from tests.support.processes import Daemon, Mosquitto, Subscriber, eventually

SAMPLE_SECONDS = 5
PARTS = 5
CAPACITY_SECONDS, CAPACITY_CALLS = 15, 8
# From the second part of the soak to the last. The first holds the warm-up.
MOST_GROWTH = {"memory_mb": 15, "tasks": 15, "threads": 2, "files": 8}


@dataclass
class Bench:
    daemon: Daemon
    subscriber: Subscriber
    callers: Callers

    async def metric(self, name: str, **labels: str) -> float:
        return await asyncio.to_thread(self.daemon.metric, f"voxscreen_{name}", **labels)

    async def usage(self) -> dict[str, float]:
        process = psutil.Process(self.daemon.process.pid)
        held = {"threads": process.num_threads(), "files": process.num_fds()}
        return {"memory_mb": process.memory_info().rss / 1e6, "tasks": await self.metric("tasks"), **held}

    async def counts(self) -> Counter[str]:
        return Counter(
            accepted=await self.metric("calls_started_total"),
            refused=await self.metric("calls_refused_total"),
            ended=await self.metric("calls_total"),
            shed_windows=await self.metric("dropped_windows_total", reason="overload"),
            scored_windows=await self.metric("event_latency_seconds_count"),
            ended_as_overload=await self.metric("not_assessable_total", reason="overload"),
        )

    async def settle(self) -> None:
        def is_idle() -> bool:
            return not any(map(self.daemon.metric, ("voxscreen_live_calls", "voxscreen_outbox_events")))

        for _ in range(2):  # the gauges are up to a tick old
            await asyncio.to_thread(eventually, is_idle, "the calls to end", 600)
            await asyncio.sleep(1)

    async def churn(self, calls: int, seconds: float) -> list[dict[str, float]]:
        """Keep this many calls going, and sample the daemon."""
        until, samples = time.monotonic() + seconds, []

        async def line(number: int) -> None:
            await asyncio.sleep(SECONDS_A_CALL * number / calls)
            for turn in itertools.takewhile(lambda _: time.monotonic() < until, itertools.count(number)):
                await self.callers.varied(turn)

        async with asyncio.TaskGroup() as lines:
            for number in range(calls):
                lines.create_task(line(number))
            while time.monotonic() + SAMPLE_SECONDS < until:
                await asyncio.sleep(SAMPLE_SECONDS)
                samples.append(await self.usage())
        await self.settle()
        return samples

    async def capacity(self) -> float:
        """The seconds of audio screened in a second: the most live calls that the daemon could keep up with."""
        started, before = time.monotonic(), await self.counts()

        async def line() -> None:
            while time.monotonic() < started + CAPACITY_SECONDS:
                await self.callers.recording()

        await asyncio.gather(*(line() for _ in range(CAPACITY_CALLS)))
        return (await self.counts() - before)["ended"] * SECONDS_A_CALL / (time.monotonic() - started)

    async def flood(self, calls: int, seconds: float) -> None:
        """Start calls at the rate that keeps this many live, whether or not the daemon keeps up."""
        started, spacing = time.monotonic(), SECONDS_A_CALL / calls

        async def ring() -> None:
            with suppress(aiohttp.ClientError, OSError):  # a refusal closes the socket
                await self.callers.tapped()

        async with asyncio.TaskGroup() as ringing:
            for number in range(int(seconds / spacing)):
                await asyncio.sleep(started + number * spacing - time.monotonic())
                ringing.create_task(ring())


async def soak(bench: Bench, calls: int, seconds: float) -> dict[str, bool]:
    samples = await bench.churn(calls, seconds)
    size, counts, checks = len(samples) // PARTS, await bench.counts(), {}
    print(f"{seconds / 60:g} minutes of {calls} calls at once: {_listed(counts)}\nMedians of {PARTS} equal parts:")
    for name, most in MOST_GROWTH.items():
        medians = [statistics.median(each[name] for each in samples[n * size : (n + 1) * size]) for n in range(PARTS)]
        print(f"  {name:10}", *(f"{median:8.1f}" for median in medians))
        checks[f"{name} grew by at most {most}"] = medians[-1] - medians[1] <= most
    print(f"Idle: {_listed(await bench.usage())}")
    return checks


async def overload(bench: Bench, calls: int, times: float, seconds: float) -> dict[str, bool]:
    idle, capacity = await bench.usage(), await bench.capacity()
    before, started = await bench.counts(), time.monotonic()
    await bench.flood(round(times * capacity), seconds)
    await bench.settle()
    after = await bench.counts()
    print(f"Capacity {capacity:.0f} live calls. {times:g} times that for {seconds:g} s: {_listed(after - before)}")
    # Read in this order, a tick between the two cannot pass for a late one.
    late = await bench.metric("loop_lag_seconds_count") - await bench.metric("loop_lag_seconds_bucket", le="10.0")
    print(f"Idle {time.monotonic() - started - seconds - SECONDS_A_CALL:.0f} s after the last call was due to end")
    await bench.churn(calls, 3 * SECONDS_A_CALL)
    later, usage = await bench.counts() - after, await bench.usage()
    print(f"Then {calls} calls at once: {_listed(later)}\nIdle: {_listed(usage)}")
    return {
        "overload shed work": (after - before)["shed_windows"] > 0,
        "no timer was more than 10 s late": late <= 0,
        "nothing was shed or refused afterwards": not (later["shed_windows"] or later["refused"]),
        "tasks and files came back": all(usage[name] - idle[name] <= MOST_GROWTH[name] for name in ("tasks", "files")),
    }


async def accounted_for(bench: Bench) -> dict[str, bool]:
    events = [event for event in bench.subscriber.events() if event["topic"].startswith("voxscreen/v1/")]
    ended = {event["subject"] for event in events if event["type"].endswith("ended")}
    accepted = (await bench.counts())["accepted"]
    return {
        f"all {accepted:.0f} accepted calls ended at the subscriber": len(ended) == accepted,
        "the log has no traceback": not tracebacks(bench.daemon),
    }


def _listed(figures: Counter[str] | dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.0f}" for name, value in figures.items())


def main(minutes: float = 20, calls: int = 20, times: float = 10, overload_seconds: float = 30) -> None:
    """Exits with 1 if a check fails."""

    async def run(daemon: Daemon, subscriber: Subscriber) -> dict[str, bool]:
        async with aiohttp.ClientSession(headers=daemon.headers, connector=aiohttp.TCPConnector(limit=0)) as http:
            bench = Bench(daemon, subscriber, Callers(daemon.url, http))
            await bench.callers.prepare()
            checks = await soak(bench, calls, 60 * minutes) if minutes else {}
            return checks | await overload(bench, calls, times, overload_seconds) | await accounted_for(bench)

    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with (
        tempfile.TemporaryDirectory() as folder,
        Mosquitto(Path(folder)) as broker,
        Subscriber(broker.port) as subscriber,
        Daemon(Path(folder), mqtt_url=broker.url, probe_seconds=60, **TWILIO_SETTINGS) as daemon,
    ):
        checks = asyncio.run(run(daemon, subscriber))
        print(*[line for line in daemon.log.splitlines() if '"level": "error"' in line][:10], sep="\n")
    for check, passed in checks.items():
        print("ok    " if passed else "FAILED", check)
    raise typer.Exit(not all(checks.values()))


if __name__ == "__main__":
    typer.run(main)
