import asyncio
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from tests.support.calls import new_id, stream_call
from tests.support.processes import Daemon, eventually, kinds
from tests.support.staff import ALERTING, QUIET, Staff, audit_of, form
from tests.support.voices import write_wav


@pytest.fixture
def wav(tmp_path):
    return lambda samples: write_wav(tmp_path / "recording.wav", samples).read_bytes()


async def test_upload_scores_as_the_same_audio_streamed(daemon, staff, subscriber, wav):
    streamed = (await stream_call(daemon, ALERTING))[-1]["data"]

    status, uploaded = staff.upload(wav(ALERTING), consent=True, caller_id=new_id(), reference="R")

    result = uploaded["result"]
    assert (status, uploaded["warnings"], result["outcome"], result["reference"]) == (201, [], "review", "R")
    assert result["score"] == pytest.approx(streamed["score"], abs=0.05)
    assert "raised" in kinds(subscriber.whole_call(result["call_id"]))
    assert [(each["action"], each["call_id"]) for each in audit_of(daemon, staff.name)] == [
        ("uploaded", result["call_id"])
    ]


def test_upload_without_consent_is_not_scored(staff, wav):
    result = staff.upload(wav(ALERTING))[1]["result"]
    assert (result["reason"], result["score"]) == ("no_consent", None)


def test_channels_that_differ_need_choosing(staff, wav):
    both = wav(np.stack([ALERTING, QUIET], axis=1))

    status, refusal = staff.upload(both, consent=True)

    assert (status, "the channel field" in refusal["error"]) == (400, True)
    outcomes = [staff.upload(both, consent=True, channel=channel)[1]["result"]["outcome"] for channel in (1, 2)]
    assert outcomes == ["review", "no_flag"]


def test_malformed_uploads_are_refused(staff):
    whole, headers = form(facts=b"{}", audio=b"x" * 100)
    for body in (whole, whole[:-40], b"", b"junk", form(audio=b"", facts=b"{}")[0], form(facts=b"[", audio=b"")[0]):
        assert staff.request("POST", "/v1/uploads", body, headers)[0] == 400
    assert staff.upload(b"")[0] == 400
    assert staff.request("POST", "/v1/uploads", whole, {"Content-Type": "multipart/form-data"})[0] == 400
    assert staff.request("POST", "/v1/uploads", b"{}")[0] == 415


def open_files(daemon):
    """From /proc, since psutil leaves out a temporary file, which has no name."""
    files = set()
    for descriptor in Path(f"/proc/{daemon.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            files.add(descriptor.readlink())
    return {file for file in files if file.is_absolute() and not file.is_relative_to(daemon.data_dir)}


async def test_uploads_are_limited_in_size_and_number_and_open_no_file(tmp_path, wav):
    with Daemon(tmp_path, limits__upload_bytes=3 << 20) as daemon:
        staff, files_before = Staff(daemon), open_files(daemon)
        assert staff.upload(bytes((3 << 20) + 1), consent=True)[0] == 413

        body, headers = form(facts=b"{}", audio=bytes(2 << 20))
        lines = {"Host": "localhost", "Content-Length": len(body), **headers, **staff.headers}
        head = "POST /v1/uploads HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in lines.items())
        stalled = [await asyncio.open_connection("127.0.0.1", daemon.port) for _ in range(3)]
        for _, writer in stalled:
            writer.write(f"{head}\r\n".encode() + body[:-100])
            await writer.drain()
        replies = [asyncio.create_task(reader.readline()) for reader, _ in stalled]
        assert b" 429 " in await next(asyncio.as_completed(replies))
        assert open_files(daemon) <= files_before

        for _, writer in stalled:
            writer.close()
        await asyncio.wait(replies)
        await asyncio.to_thread(eventually, lambda: staff.upload(b"")[0] == 400)
        assert staff.upload(wav(QUIET), consent=True)[0] == 201
    assert "Traceback" not in daemon.log
