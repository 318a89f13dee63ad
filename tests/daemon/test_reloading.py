import shutil
import signal

from tests.fixtures.kept import CALIBRATIONS, CHECKPOINT, VOICES
from tests.support.calls import stream_call
from tests.support.faults import finish, live_call, logged
from tests.support.processes import Daemon, eventually
from voxscreen.models.folders import WEIGHTS_FILE, find_checkpoint
from voxscreen.pipelines.screening.manifest import Manifest

VOICE = VOICES["clear"]


def reload(daemon, expected):
    before = daemon.metric("voxscreen_reloads_total", result=expected)
    daemon.process.send_signal(signal.SIGHUP)
    eventually(
        lambda: daemon.metric("voxscreen_reloads_total", result=expected) > before, f"the reload to be {expected}"
    )


async def screened_by(daemon):
    result = (await stream_call(daemon, VOICE))[-1]["data"]
    assert result["score"] is not None
    return result["model_id"], result["calibration"]


async def test_sighup_takes_up_only_what_it_has_verified_and_a_live_call_keeps_its_model(tmp_path):
    old, new = (Manifest.read(folder).model_id for folder in (find_checkpoint("default"), CHECKPOINT))
    folder = shutil.copytree(find_checkpoint("default"), tmp_path / "model")
    with Daemon(tmp_path, model=folder, precision="fp32", limits__silence_seconds=600) as daemon:
        undisturbed = (await stream_call(daemon, VOICE))[-1]["data"]
        async with live_call(daemon) as (_, socket):
            await socket.send_bytes(VOICE[:80_000])

            shutil.copytree(CHECKPOINT, folder, dirs_exist_ok=True)
            (folder / WEIGHTS_FILE).write_bytes((CHECKPOINT / WEIGHTS_FILE).read_bytes()[:-1])
            reload(daemon, "failed")
            assert "is not the file that its manifest describes" in daemon.log
            assert await screened_by(daemon) == (old, "checkpoint")

            shutil.copytree(CHECKPOINT, folder, dirs_exist_ok=True)
            reload(daemon, "done")
            assert await screened_by(daemon) == (new, "checkpoint")
            assert [daemon.metric("voxscreen_model_info", model_id=each) for each in (old, new)] == [0, 1]

            straddling = await finish(socket, VOICE[80_000:])
        assert straddling["model_id"] == old
        assert abs(straddling["final_score"] - undisturbed["final_score"]) < 0.01

        calibrations = shutil.copytree(CALIBRATIONS, daemon.data_dir / "calibrations")
        reload(daemon, "done")
        assert await screened_by(daemon) == (new, "site default")
        (calibrations / f"{new}.json").write_text("{")
        reload(daemon, "failed")
        assert await screened_by(daemon) == (new, "site default")
    assert sum("the present one stays" in message for message in logged(daemon)) == 2
    assert "Traceback" not in daemon.log
