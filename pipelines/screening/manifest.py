"""A checkpoint's manifest: everything but the weights that decides a result."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError

from ...config.problems import explain
from ...models.errors import InputError
from ...models.folders import MANIFEST_FILE
from ...models.spec import NetworkSpec
from ..audio.settings import Kind, Segmentation
from ..fingerprint import fingerprint
from .baseline import Baseline, Rule
from .familiarity import Familiarity

Document = TypeVar("Document", bound=BaseModel)

# Counted voice. A recording of 1.5 s or of 8 s has this much, once its edges and pauses are gone.
ENOUGH_VOICE = {Kind.VOWEL: 1.4, Kind.SPEECH: 5.5}


class Calibration(BaseModel, frozen=True, extra="forbid"):
    """Where alerts begin. It holds for one model only."""

    format_version: Literal[1] = 1
    model_id: str
    source: str
    """Whose it is: `checkpoint`, or the site that made it."""
    alert_rate: float = Field(gt=0, lt=1)
    callers: int
    thresholds: dict[Rule, float]

    @cached_property
    def id(self) -> str:
        return fingerprint(self.model_id, self.source, self.thresholds)

    @classmethod
    def read(cls, path: Path) -> Self:
        return _read(cls, path)


class Manifest(BaseModel, frozen=True, extra="forbid"):
    format_version: Literal[1] = 1
    name: str
    network: NetworkSpec
    weights_sha256: str
    segmentation: Segmentation
    enough_voice: dict[Kind, float] = ENOUGH_VOICE
    baseline: Baseline
    familiarity: dict[Kind, Familiarity]
    calibration: Calibration
    control_ranges: dict[str, tuple[float, float]] = {}
    """The middle 90% of control callers, for each voice measure."""
    training: dict[str, Any] = {}
    """The recipe, seed, data and held-out figures. For people; nothing is decided by it."""

    @cached_property
    def model_id(self) -> str:
        """Scores compare only between calls with the same id.

        A field added to any of these parts must be left out of its JSON while unset, or stored ids would change.
        """
        return fingerprint(self.network, self.weights_sha256, self.segmentation, self.enough_voice, self.baseline)

    def threshold(self, rule: Rule) -> float:
        if rule not in self.calibration.thresholds:
            raise InputError(f"The calibration from '{self.calibration.source}' is not for the {rule} rule.")
        return self.calibration.thresholds[rule]

    def calibrated(self, calibration: Calibration) -> Self:
        if calibration.model_id != self.model_id:
            raise InputError(
                f"The calibration from '{calibration.source}' is for model {calibration.model_id}, but "
                f"'{self.name}' is {self.model_id}: its weights or segmentation differ. Calibrate again."
            )
        return self.model_copy(update={"calibration": calibration})

    @classmethod
    def read(cls, folder: Path) -> Self:
        manifest = _read(cls, folder / MANIFEST_FILE)
        return manifest.calibrated(manifest.calibration)

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")


def _read(shape: type[Document], path: Path) -> Document:
    try:
        return shape.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(
            f"{path} is not a {shape.__name__.lower()} that this version reads: {explain(error)}"
        ) from error
