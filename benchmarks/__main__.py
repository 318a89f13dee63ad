"""Every speed figure in docs/performance.md. Run it on a quiet machine with two cores or more."""

import os
import subprocess
import sys

# Each in a process of its own, so that none inherits another's threads or memory.
RUNS = {name: [] for name in ("phone_calls", "routes", "webrtc_calls", "ast_cpu", "commands", "console", "gpu")}
if corpora := os.environ.get("VOXSCREEN_CORPORA"):
    RUNS["epoch"] = ["default", f"{corpora}/uams/manifest.csv", "stages.0.epochs=15"]

for name, arguments in RUNS.items():
    subprocess.run([sys.executable, "-u", "-m", f"benchmarks.{name}", *arguments], check=True)
