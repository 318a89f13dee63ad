"""A stage's optimiser with its schedule, and its moments as a snapshot keeps them."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from .recipe import Stage
from .snapshots import Weights

GROUP = "optimizer/"


class Optimiser:
    def __init__(self, module: nn.Module, stage: Stage, epoch_steps: int) -> None:
        self._stage, self._epoch_steps = stage, epoch_steps
        self._inner = _build(module, stage)

    def descend(self, loss: Tensor, step: int) -> None:
        for group in self._inner.param_groups:
            group["lr"] = self._learning_rate(step)
        self._inner.zero_grad()
        loss.backward()
        self._inner.step()

    def moments(self) -> dict[str, Weights]:
        return {f"{GROUP}{index}": state for index, state in self._inner.state_dict()["state"].items()}

    def restore(self, saved: Mapping[str, Weights]) -> None:
        moments = {int(name.removeprefix(GROUP)): state for name, state in saved.items() if name.startswith(GROUP)}
        self._inner.load_state_dict(self._inner.state_dict() | {"state": moments})
        # A file holds tensors contiguously, but a fused optimiser takes moments to be laid out as their parameter is.
        for parameter, state in self._inner.state.items():
            state.update({name: torch.empty_like(parameter).copy_(each) for name, each in state.items() if each.dim()})

    def _learning_rate(self, step: int) -> float:
        stage, epoch = self._stage, step / self._epoch_steps
        warmth = min(1, (step + 1) / (stage.warm_up_epochs * self._epoch_steps + 1))
        final = stage.learning_rate if stage.final_learning_rate is None else stage.final_learning_rate
        progress = epoch / (stage.restart_epochs or stage.epochs) % 1
        return warmth * (final + (stage.learning_rate - final) * (1 + math.cos(math.pi * progress)) / 2)


def _build(module: nn.Module, stage: Stage) -> torch.optim.Optimizer:
    parameters, rate, decay = module.parameters(), stage.learning_rate, stage.weight_decay
    if stage.optimizer == "sgd":
        return torch.optim.SGD(parameters, rate, momentum=0.9, nesterov=True, weight_decay=decay)
    adam = torch.optim.AdamW if stage.optimizer == "adamw" else torch.optim.Adam
    return adam(parameters, rate, weight_decay=decay, fused=True)
