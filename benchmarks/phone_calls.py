"""Phone calls on one core: ours, Pipecat's, and a bare WebSocket server's."""

import asyncio
from collections.abc import Callable
from functools import partial

import psutil

from benchmarks.load import Measured, play
from benchmarks.routes import measure
from benchmarks.servers import Peer, broker_and_daemon
from benchmarks.tracks import SECONDS, VOICES, tracks
from tests.support.calls import open_stream, receive_until
from tests.support.processes import Daemon, eventually

STEP = 1.07
# The search for the most calls starts where the CPU of a light load says that one core would be this busy.
FIRST_GUESS_BUSY = 0.85


def most_calls(name: str, run: Callable[[int], tuple[Measured, bool]], light: Measured) -> Measured:
    """Step up while calls are held, or down until they are."""

    def attempt(calls: int) -> Measured | None:
        measured, is_whole = run(calls)
        # A server that falls far behind sends too few events, and those that it never sends have no latency.
        is_held = is_whole and measured.is_in_time and measured.windows / calls > 0.9 * light.windows / light.calls
        print(f"  {name}, {measured}: {'held' if is_held else 'not held'}")
        return measured if is_held else None

    best = attempt(calls := round(1000 * FIRST_GUESS_BUSY / light.cpu_ms))
    while best and (higher := attempt(round(best.calls * STEP))):
        best = higher
    while not best and (calls := round(calls / STEP)) > light.calls:
        best = attempt(calls)
    return best or light


async def memory_over_an_hour(daemon: Daemon) -> list[float]:
    """The daemon's size in MiB, ten minutes and then an hour into one call that is sent as fast as it will go."""
    audio, sizes = b"".join(tracks()[0].mulaw), []
    async with open_stream(daemon, encoding="mulaw") as socket:
        for minutes in (10, 60):
            for _ in range(round((minutes - 10 * len(sizes)) * 60 / SECONDS)):
                await socket.send_bytes(audio)
            while (await receive_until(socket, "scored"))[-1]["data"]["window_end"] < 60 * minutes - 2 * SECONDS:
                pass
            sizes.append(psutil.Process(daemon.process.pid).memory_info().rss / 2**20)
    return sizes


def main() -> None:
    print(f"Phone calls on one core; {VOICES} speak half of the time")
    with broker_and_daemon() as (broker, daemon):
        ours = partial(measure, broker, daemon, "twilio")

        def theirs(module: str, calls: int) -> Measured:
            with Peer(module, broker.port) as peer:
                return play("twilio", calls, peer.port, peer.process.pid, broker.port)

        usual, _ = ours(300)
        bare, pipecat = theirs("bare_server", usual.calls), theirs("pipecat_server", 30)
        print(f"  twilio, {usual}\n  bare server, {bare}\n  Pipecat, {pipecat}")
        our_most = most_calls("voxscreen", ours, usual)
        their_most = most_calls("Pipecat", lambda calls: (theirs("pipecat_server", calls), True), pipecat)
        eventually(lambda: not daemon.metric("voxscreen_live_calls"))
        early, late = asyncio.run(memory_over_an_hour(daemon))
    print(
        f"Calls held: {our_most.calls} against Pipecat's {their_most.calls}, {our_most.calls / their_most.calls:.1f}x"
    )
    print(f"CPU a call-second: {usual.cpu_ms:.2f} ms against {bare.cpu_ms:.2f} bare, {usual.cpu_ms / bare.cpu_ms:.1f}x")
    print(f"Memory a call: {usual.mebibytes:.2f} MiB against Pipecat's {pipecat.mebibytes:.2f}")
    print(f"Memory in one long call: {early:.0f} MiB after ten minutes, {late:.0f} MiB after an hour")


if __name__ == "__main__":
    main()
