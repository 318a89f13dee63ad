"""WebRTC calls on one core: ours beside bare aiortc, and what they do to phone calls."""

import asyncio
import multiprocessing
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import psutil
from aiohttp import ClientSession

from benchmarks.load import cpu_seconds, play
from benchmarks.servers import Peer, broker_and_daemon
from benchmarks.tracks import tracks
from tests.support.processes import TOKEN, Daemon
from voxscreen.config.settings import Settings
from voxscreen.daemon.messages import CallFacts
from voxscreen.daemon.players import whip
from voxscreen.daemon.players.playback import Playback

CALLS = 12
PHONE_CALLS = 150
SETTLE_SECONDS, MEASURED_SECONDS = 4, 16


async def _call_forever(url: str) -> None:
    async def one(samples: np.ndarray, http: ClientSession) -> None:
        facts = CallFacts(call_id=str(uuid.uuid4()), consent=True)
        playback = Playback(samples=np.tile(samples, 10), facts=facts, url=url, http=http, settings=Settings())
        await playback.announce()
        await whip.publish(playback, "audio/opus")

    async with ClientSession(headers={"Authorization": f"Bearer {TOKEN}"}) as http:
        await asyncio.gather(*(one(track.samples, http) for track in tracks()[:: len(tracks()) // CALLS][:CALLS]))


@contextmanager
def calling(url: str) -> Iterator[None]:
    tracks()
    callers = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(_call_forever(url)))
    callers.start()
    try:
        time.sleep(SETTLE_SECONDS)
        yield
        if not callers.is_alive():
            raise RuntimeError("The WebRTC callers stopped early.")
    finally:
        callers.kill()


def cpu_ms(server: Peer | Daemon) -> float:
    process = psutil.Process(server.process.pid)
    before = cpu_seconds(process)
    time.sleep(MEASURED_SECONDS)
    return 1000 * (cpu_seconds(process) - before) / CALLS / MEASURED_SECONDS


def main() -> None:
    with broker_and_daemon() as (broker, daemon):
        with Peer("bare_server") as peer, calling(peer.url):
            bare = cpu_ms(peer)
        with calling(daemon.url):
            ours, voice = cpu_ms(daemon), daemon.metric("voxscreen_voice_seconds_total")
            beside = play("twilio", PHONE_CALLS, daemon.port, daemon.process.pid, broker.port)
    print(f"WebRTC, {CALLS} Opus calls ({voice:.0f} s of voice scored):")
    print(f"  {ours:.1f} ms of CPU a call-second against bare aiortc's {bare:.1f}, {ours / bare:.2f}x")
    print(f"  with phone calls too, and the CPU of both, {beside}")


if __name__ == "__main__":
    main()
