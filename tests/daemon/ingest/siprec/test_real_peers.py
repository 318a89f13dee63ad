"""SIP from SIPp and RTP from ffmpeg, in real time, with a different voice on each leg."""

import asyncio
import base64
import re
from pathlib import Path
from string import Template
from subprocess import DEVNULL, PIPE

from tests.support.calls import new_id
from tests.support.phones import assert_heard, over_stream, result, voices
from tests.support.processes import PATIENCE_SECONDS, free_port
from tests.support.sip import CLINICIAN, PATIENT, metadata, multipart, offer
from tests.support.voices import write_wav

SCENARIO = Template(Path(__file__).with_name("sipp_scenario.xml").read_text())
SUITE, KEY = "AES_CM_128_HMAC_SHA1_80", base64.b64encode(bytes(range(30))).decode()
END_OF_COMMAND = b"\x1b"
ENCODERS = {
    "PCMU": "-c:a pcm_mulaw -af asetnsamples=160",
    "PCMA": "-c:a pcm_alaw",  # in ffmpeg's own packet sizes
    "G722": "-c:a g722 -ar 16000",
    "opus": "-c:a libopus -ar 48000 -b:a 32k -payload_type 111",
}
INBOUND, OUTBOUND = ((PATIENT, "1"), (CLINICIAN, "2")), ((CLINICIAN, "1"), (PATIENT, "2"))


async def run(*command, folder):
    process = await asyncio.create_subprocess_exec(*command, cwd=folder, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE)
    try:
        _, errors = await asyncio.wait_for(process.communicate(), 2 * PATIENCE_SECONDS)
    finally:
        if process.returncode is None:
            process.kill()
    assert process.returncode == 0, errors.decode()


async def ffmpeg(path, codec, port, secure):
    keys = f"-srtp_out_suite {SUITE} -srtp_out_params {KEY}" if secure else ""
    url = f"{'s' if secure else ''}rtp://127.0.0.1:{port}"
    await run(*f"ffmpeg -v error -re -i {path.name} {ENCODERS[codec]} -f rtp {keys} {url}".split(), folder=path.parent)


async def record(phones, folder, transport, senders, codec, secure):
    call_id, links = new_id(), asyncio.Queue()
    sdp = offer(crypto=f"a=crypto:1 {SUITE} inline:{KEY}" if secure else None)
    (folder / call_id).write_text(SCENARIO.safe_substitute(body=multipart(sdp, metadata(call_id, senders))))
    async with await asyncio.start_server(lambda *link: links.put_nowait(link), "127.0.0.1") as server:
        local = f"-i 127.0.0.1 -bind_local -mi 127.0.0.1 -ci 127.0.0.1 -p {free_port()}"
        options = f"-sf {call_id} -t {transport} -m 1 -nostdin -3pcc 127.0.0.1:{server.sockets[0].getsockname()[1]}"
        command = f"sipp 127.0.0.1:{phones.settings['siprec__port']} {local} {options}"
        async with asyncio.TaskGroup() as tasks:
            sipp = tasks.create_task(run(*command.split(), folder=folder))
            reader, writer = await links.get()
            told = await reader.readuntil(END_OF_COMMAND)
            legs = zip(senders, re.search(rb"Ports: (\d+) (\d+)", told).groups(), strict=True)
            await asyncio.gather(*(ffmpeg(folder / f"{who}.wav", codec, int(port), secure) for (who, _), port in legs))
            writer.write(told)
            await sipp
            writer.close()
    return await result(phones, call_id)


async def test_the_result_is_the_patients_on_either_leg_in_every_codec(phones, tmp_path):
    patient, clinician = voices()
    write_wav(tmp_path / f"{PATIENT}.wav", patient)
    write_wav(tmp_path / f"{CLINICIAN}.wav", clinician)
    calls = [
        ("u1", INBOUND, "PCMU", False),
        ("t1", OUTBOUND, "PCMA", False),
        ("u1", OUTBOUND, "G722", False),
        ("t1", INBOUND, "opus", False),
        ("t1", OUTBOUND, "PCMU", True),
    ]
    outcomes = await asyncio.gather(*(record(phones, tmp_path, *call) for call in calls))
    other = await over_stream(phones, clinician)
    for outcome in outcomes:
        await assert_heard(phones, outcome, patient)
        assert abs(outcome["score"] - other["score"]) > 0.3, "the model cannot tell the two legs apart"
