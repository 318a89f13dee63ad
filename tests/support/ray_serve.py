"""A local Ray cluster that serves `deploy/ray.yaml` on the CPU. Run as a script, this is its driver."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import yaml

DEPLOY = Path(__file__).parents[2] / "deploy"
REPLICAS = 2


@contextmanager
def serving(folder, port):
    """The driver's process. Only for a network namespace that has nothing but loopback."""
    assert [name for name, interface in psutil.net_if_stats().items() if interface.isup] == ["lo"]
    config = yaml.safe_load((DEPLOY / "ray.yaml").read_text())
    (application,) = config["applications"]
    config["http_options"]["port"] = port
    application["args"] |= {"device": "cpu", "precision": "fp32"}
    application["deployments"][0]["ray_actor_options"]["num_gpus"] = 0
    (folder / "ray.yaml").write_text(yaml.safe_dump(config))
    command = [DEPLOY / "without-telemetry.sh", sys.executable, "-P", __file__, folder / "ray.yaml"]
    # Not pytest's folder: Ray's sockets need a short path.
    with (
        tempfile.TemporaryDirectory(prefix="ray-", ignore_cleanup_errors=True) as scratch,
        (folder / "ray.log").open("w") as log,
        subprocess.Popen([*command, scratch], env=os.environ | {"HOME": str(folder)}, stdout=log, stderr=log) as driver,
    ):
        try:
            yield driver
        finally:
            for process in (*psutil.Process(driver.pid).children(recursive=True), driver):
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def replicas(driver):
    family = psutil.Process(driver.pid).children(recursive=True)
    return [each for each in family if "ServeReplica" in str(each.as_dict(["cmdline"]))]


if __name__ == "__main__":
    import ray
    from ray.serve.scripts import cli

    small = {"num_cpus": REPLICAS, "num_gpus": 0, "object_store_memory": 100 << 20, "include_dashboard": False}
    ray.init("local", namespace="serve", _temp_dir=sys.argv[2], **small)
    cli(["run", sys.argv[1]])
