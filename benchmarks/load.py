"""Plays calls in real time into a server on another core, and measures what comes out of the broker."""

import json
import socket
import time
import uuid
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache

import numpy as np
import psutil

from benchmarks.tracks import SECONDS, tracks
from benchmarks.wire import WIRES
from tests.support.processes import Subscriber

PACKET_MS = 20
# Calls begin at scattered moments in this time, and nothing is measured until all have.
RAMP_MS = 4000
LATENCY_GOAL_MS = 250
# A generator later than this for 1% of its ticks was not playing in real time.
MOST_LATE_MS = 20


@dataclass(frozen=True)
class Measured:
    calls: int
    cpu_ms: float
    """For each second of each call."""
    mebibytes: float
    """Added for each call."""
    windows: int
    p99_ms: float
    """From sending the packet that completes a window to receiving its event from the broker."""
    generator_late_ms: float

    @property
    def is_in_time(self) -> bool:
        return self.p99_ms <= LATENCY_GOAL_MS and self.generator_late_ms <= MOST_LATE_MS

    def __str__(self) -> str:
        latency = f", p99 {self.p99_ms:.0f} ms over {self.windows} windows" if self.windows else ""
        late = self.generator_late_ms
        behind = f"; THE GENERATOR FELL BEHIND by {late:.0f} ms" if late > MOST_LATE_MS else ""
        return f"{self.calls} calls: {self.cpu_ms:.2f} ms of CPU a call-second{latency}{behind}"


@cache
def _frames(route: str) -> list[list[bytes]]:
    return [WIRES[route].frames(track) for track in tracks()]


def cpu_seconds(server: psutil.Process) -> float:
    return sum(server.cpu_times()[:2])


def play(route: str, calls: int, port: int, pid: int, broker_port: int) -> Measured:
    server, frames = psutil.Process(pid), _frames(route)
    offsets = dict(
        zip(
            (str(uuid.uuid4()) for _ in range(calls)),
            np.random.default_rng(0).integers(RAMP_MS, size=calls).tolist(),
            strict=True,
        )
    )
    slots: list[list] = [[] for _ in range(PACKET_MS)]
    memory_before = server.memory_info().rss
    with Subscriber(broker_port) as subscriber, ExitStack() as links:
        for index, (call_id, offset) in enumerate(offsets.items()):
            link = links.enter_context(socket.create_connection(("127.0.0.1", port)))
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            send = links.enter_context(WIRES[route].call(link, call_id))
            slots[offset % PACKET_MS].append((send, frames[index % len(frames)], offset // PACKET_MS))
        time.sleep(1 + calls / 200)  # until the calls are stored
        started = time.monotonic()
        lateness = _send(slots, started, range(RAMP_MS))
        cpu_before = cpu_seconds(server)
        lateness += _send(slots, started, range(RAMP_MS, 1000 * SECONDS))
        cpu, memory = cpu_seconds(server) - cpu_before, server.memory_info().rss - memory_before
        time.sleep(1)
        latencies = _latencies(subscriber, offsets, started)
    return Measured(
        calls=calls,
        cpu_ms=1000 * cpu / calls / (SECONDS - RAMP_MS / 1000),
        mebibytes=memory / calls / 2**20,
        windows=len(latencies),
        p99_ms=1000 * np.quantile(latencies, 0.99) if latencies else np.inf,
        generator_late_ms=1000 * np.quantile(lateness, 0.99),
    )


def _send(slots: list[list], started: float, milliseconds: range) -> list[float]:
    """Each millisecond has its share of the calls, as real ones do not arrive in step."""
    lateness = []
    for now in milliseconds:
        lateness.append(time.monotonic() - started - now / 1000)
        if lateness[-1] < 0:
            time.sleep(-lateness[-1])
        packet = now // PACKET_MS
        for send, frames, first in slots[now % PACKET_MS]:
            if packet >= first:
                send(frames[packet - first])
    return lateness


def _latencies(subscriber: Subscriber, offsets: dict[str, int], started: float) -> list[float]:
    track_of = {call_id: tracks()[index % len(tracks())] for index, call_id in enumerate(offsets)}
    latencies = []
    for message in list(subscriber.messages):
        if message.topic.endswith("/scores") and (event := json.loads(message.payload))["subject"] in offsets:
            call_id, data = event["subject"], event["data"]
            packet = data.get("packet") or track_of[call_id].completing_packet.get(data["window_end"], np.inf)
            # A route that notices the end of the load scores what is left, which no packet completed.
            if (sent := (offsets[call_id] + (packet - 1) * PACKET_MS) / 1000) < SECONDS:
                latencies.append(message.timestamp - started - sent)
    return latencies
