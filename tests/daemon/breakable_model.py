"""`python breakable_model.py FLAG voxscreen ARGUMENTS` runs voxscreen with a model that fails while FLAG exists."""

import sys
from pathlib import Path

import torch

from voxscreen.cli.main import app


def fail_while_flagged(*_):
    if Path(sys.argv[1]).exists():
        raise RuntimeError("the device is lost")


torch.nn.modules.module.register_module_forward_pre_hook(fail_while_flagged)
app(sys.argv[3:])
