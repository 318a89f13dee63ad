"""A recipe is all that decides a training run, apart from the data."""

import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, model_validator

from ... import config
from ...config.problems import explain
from ...models.errors import InputError
from ...models.spec import NetworkSpec
from ..audio.codecs import Codec
from ..audio.settings import Kind, Segmentation
from ..corpora.recording import Recording
from ..screening.evidence import Stream

Probability = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel, frozen=True, extra="forbid"):
    pass


class PhoneLine(Section, frozen=True):
    """What happens to the training copies of each recording, whatever its class. Numbers are probabilities."""

    copies: int = Field(4, ge=0)
    codecs: tuple[Codec, ...] = Field(("mulaw", "alaw", "g722", "g726", "opus"), min_length=1)
    speed_change: Probability = 0.0
    echo: Probability = 0.3
    handset: Probability = 0.8
    coloured_noise: Probability = 0.3
    background_noise: Probability = 0.5
    """From the pauses in other speakers' recordings, so that a room no longer gives a class away."""
    snr_db: tuple[float, float] = (15, 40)
    shift: Probability = 0.5
    polarity: Probability = 0.5
    packet_loss: Probability = 0.2


class Subset(Section, frozen=True):
    corpus: str
    kind: Kind
    patients_only: bool = False

    def holds(self, recording: Recording, kind: Kind) -> bool:
        return (self.corpus, self.kind) == (recording.corpus, kind) and (recording.is_patient or not self.patients_only)


class Sampling(Section, frozen=True):
    matched_share: float = Field(0.6, ge=0, le=1)
    """Of controls, those drawn from corpora that also have patients. Only they teach voice rather than room."""
    leave_out: tuple[Subset, ...] = ()
    """Evaluated, but neither trained nor calibrated on."""
    most_windows: int | None = Field(None, ge=1)
    """Of each kind, to train on from each copy of a recording. Speakers count equally, so more adds mostly cost."""

    def uses(self, recording: Recording, kind: Kind) -> bool:
        return not any(subset.holds(recording, kind) for subset in self.leave_out)


class Loss(Section, frozen=True):
    focal_gamma: float = Field(0.0, ge=0)
    miss_weight: float = Field(1.0, gt=0)
    inner_weight: float = Field(0.3, ge=0)
    label_smoothing: float = Field(0.0, ge=0, lt=1)
    corpus_alignment: float = Field(0.0, ge=0)
    """Penalises controls scoring higher for coming from a corpus that has patients."""


class Stage(Section, frozen=True):
    train: Literal["heads", "all", "autoencoder"] = "all"
    epochs: float = Field(gt=0)
    batch_size: int = Field(32, ge=2)
    optimizer: Literal["adamw", "adam", "sgd"] = "adamw"
    learning_rate: float = Field(gt=0)
    final_learning_rate: float | None = Field(None, ge=0)
    """Reached along a cosine. Without it the rate stays as it is."""
    restart_epochs: float | None = Field(None, gt=0)
    warm_up_epochs: float = Field(0, ge=0)
    weight_decay: float = Field(0.0, ge=0)
    time_mask: float = Field(0.0, ge=0, lt=1)
    """The largest share of a window to hide."""
    frequency_mask: float = Field(0.0, ge=0, lt=1)
    average_weights: bool = False
    """Keep a moving average of the weights, whose scores vary far less from run to run."""


class Validation(Section, frozen=True):
    """Keeps the epoch with the lowest loss on a part of the training data that is set aside."""

    share: float = Field(0.15, gt=0, lt=1)
    by: Literal["speaker", "recording"] = "speaker"
    patience: int | None = Field(None, ge=1)


class Recipe(Section, frozen=True):
    name: str
    notes: str = ""
    seed: int = Field(0, ge=0)
    folds: int = Field(5, ge=2)
    alert_rate: float = Field(0.05, gt=0, lt=1)
    network: NetworkSpec
    segmentation: Segmentation = Segmentation()
    streams: tuple[Stream, ...] = (Stream(kind=Kind.VOWEL), Stream(kind=Kind.SPEECH))
    phone_line: PhoneLine = PhoneLine()
    sampling: Sampling = Sampling()
    loss: Loss = Loss()
    validation: Validation | None = None
    stages: tuple[Stage, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _can_give_a_score(self) -> Self:
        if self.stages[-1].train == "autoencoder":
            raise ValueError("the last stage must train on labels, not the autoencoder")
        if headless := {stream.kind.value for stream in self.streams} - set(self.network.kinds):
            raise ValueError(f"network.kinds lacks {', '.join(sorted(headless))}, which streams use")
        return self


def bundled_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(files(config) / "recipes")).glob("*.toml"))}


def read_recipe(name_or_file: str, overrides: Iterable[str] = ()) -> Recipe:
    """Each override is `key=value` in TOML, such as `stages.0.epochs=5`, or the name of one of the recipe's presets.

    `key=none` removes a key.
    """
    bundled = bundled_recipes()
    path = bundled.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        raise InputError(f"'{name_or_file}' is neither a recipe file nor one of {', '.join(bundled)}.")
    try:
        fields = {"name": path.stem} | tomllib.loads(path.read_text(encoding="utf-8-sig"))
        for override in _expanded(overrides, fields.pop("presets", {})):
            _apply(override, fields)
        return Recipe.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"Recipe {name_or_file}: {explain(error)}") from error
    except ValueError as error:
        raise InputError(f"Recipe {name_or_file}: {error}") from error


def _expanded(overrides: Iterable[str], presets_table: object) -> Iterator[str]:
    presets = TypeAdapter(dict[str, list[str]]).validate_python(presets_table)
    for override in overrides:
        if "=" not in override and override not in presets:
            known = f" nor one of its presets ({', '.join(presets)})" if presets else " nor a preset: it has none"
            raise ValueError(f"'{override}' is neither of the form key=value{known}")
        yield from presets.get(override, [override])


def _apply(override: str, fields: dict[str, Any]) -> None:
    dotted, _, text = (part.strip() for part in override.partition("="))
    *parents, last = (int(key) if key.removeprefix("-").isdecimal() else key for key in dotted.split("."))
    try:
        section: Any = fields
        for key in parents:
            section = section[key] if isinstance(key, int) else section.setdefault(key, {})
        if text == "none":
            del section[last]
        else:
            section[last] = _toml_value(text)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"there is no {dotted} to change") from error


def _toml_value(text: str) -> object:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text  # a shell has usually taken the quotes off a string
