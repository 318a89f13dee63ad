"""A periodic synthetic call, which proves the path from audio to the broker while no patient is ringing."""

import asyncio
import logging
import time

from ..pipelines.audio.decoding import AudioFormat
from ..pipelines.audio.synthetic import SyntheticVoice, synthetic_call
from . import metrics
from .calls.switchboard import Switchboard
from .messages import PROBE_ROUTE, CallFacts, CallRefusedError
from .store import probes
from .store.database import StoreUnavailableError

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 30
POLL_SECONDS = 0.2


async def probe_periodically(switchboard: Switchboard) -> None:
    seconds, supervisor = switchboard.settings.probe_seconds, switchboard.supervisor
    if not seconds:
        return
    metrics.PROBE_PASSED_AT.set(time.time())  # so that the rule on its age also covers one that never passes
    await asyncio.sleep(seconds)
    audio = (await asyncio.to_thread(synthetic_call, SyntheticVoice())).tobytes()
    while True:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                failure = await _probe(switchboard, audio)
        except (CallRefusedError, StoreUnavailableError) as error:
            failure = str(error)
        except TimeoutError:
            failure = f"its events had not reached the broker after {PATIENCE_SECONDS} s"
        metrics.PROBES.labels("failed" if failure else "passed").inc()
        if failure:
            log.error("The probe call on %s failed: %s", supervisor.node, failure)
        else:
            metrics.PROBE_PASSED_AT.set(time.time())
        await asyncio.sleep(seconds)


async def _probe(switchboard: Switchboard, audio: bytes) -> str | None:
    """What went wrong, if anything."""
    database = switchboard.supervisor.database
    call = await switchboard.open(
        PROBE_ROUTE, CallFacts(consent=True, reference=PROBE_ROUTE, synthetic=True), AudioFormat()
    )
    try:
        await call.send(audio)
    finally:
        call.end()
    await call.finished.wait()
    while await database.read(probes.is_owed, call.key):  # noqa: ASYNC110
        await asyncio.sleep(POLL_SECONDS)
    await database.write(probes.remove_delivered)
    return None if call.result and call.result.score is not None else "it got no score"
