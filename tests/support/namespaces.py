"""Linux namespaces, for tests that need a disk or a network of their own."""

import os
import subprocess

import pytest


def unshared(namespaces, set_up):
    """What to put before a command, to run it after a line of shell in new namespaces. Skips where that cannot be."""
    as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    prefix = ["unshare", *as_user, *namespaces.split(), "sh", "-c", f'{set_up} && exec "$@"', "sh"]
    try:
        subprocess.run([*prefix, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        pytest.skip(f"`unshare {namespaces}` does not work here: {getattr(error, 'stderr', error)}")
    return prefix
