"""The daemon's settings. Each is a TOML key and a `VOXSCREEN_` variable; nested names join with `__`."""

from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, FilePath, HttpUrl, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from .addresses import is_loopback
from .console import Console, Retention
from .routes import AudioSocket, ListenPort, Siprec, StreamRoute, Twilio
from .section import Section

Port = Annotated[int, Field(ge=0, le=65535)]
TopicLevel = Annotated[str, Field(pattern=r"^[\w.-]{1,64}$")]
Secret = Annotated[SecretStr, Field(min_length=1)]

DEFAULT_DATA_DIR = Path("voxscreen-data")
SHORTEST_TOKEN = 16


class Limits(Section, frozen=True):
    calls: int = Field(1000, ge=1)
    """At once, for each worker."""
    new_calls_per_second: float = Field(200, gt=0)
    """For each worker. Five seconds' worth may come at once."""
    call_seconds: float = Field(4 * 3600, gt=0)
    silence_seconds: float = Field(60, gt=0)
    """A call that sends nothing for this long is ended."""
    frame_bytes: int = Field(16 << 20, ge=1024)
    upload_bytes: int = Field(256 << 20, ge=1024)


class Batching(Section, frozen=True):
    wait_seconds: float = Field(0.08, ge=0)
    """How long a window waits for others to share a batch with."""
    shed_after_seconds: float = Field(5, gt=0)
    """A window that has waited this long is dropped, unless its route can slow the sender instead."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="VOXSCREEN_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
    )

    host: str = "127.0.0.1"
    port: Port = 8750
    data_dir: Path = DEFAULT_DATA_DIR
    site: TopicLevel = "default"
    node: TopicLevel | None = None
    """This daemon's name among those that share a database. One is made at first start."""
    token: Secret | None = None
    """The admin token. One is made at first start."""
    pseudonym_key: Secret | None = None
    """Turns caller ids into pseudonyms; the same on every node. One is made at first start."""
    database_url: Secret | None = None
    """SQLite in the data folder, unless this is a postgresql:// address."""

    tls_certificate: FilePath | None = None
    tls_key: FilePath | None = None
    tls_ends_at_proxy: bool = False
    """Allows listening in plain text beyond loopback."""

    mqtt_url: Secret | None = None
    """mqtt:// or mqtts://, with user:password@ if needed. Without it, a broker for trials is embedded."""
    mqtt_ca_file: FilePath | None = None
    mqtt_certificate: FilePath | None = None
    mqtt_key: FilePath | None = None
    mqtt_tls_at_proxy: bool = False
    """Allows mqtt:// to a host beyond loopback."""
    broker_port: Port = 18830
    """Of the embedded broker."""

    model: str = "default"
    device: str = "auto"
    precision: Literal["auto", "fp32"] = "auto"
    scoring_url: HttpUrl | None = None
    """A Ray Serve deployment of `model`, to score on instead of this machine."""
    scoring_tls_at_proxy: bool = False
    """Allows an http:// scoring_url beyond loopback."""
    rule: Literal["running", "mean", "max", "vote"] = "running"
    """How a call's windows are combined."""
    shadow: bool = False
    """Score and store, but raise no alerts."""

    workers: int = Field(1, ge=1, le=256)
    """Processes that share the ports and the store. More than the cores gain nothing."""
    drain_seconds: float = Field(20, ge=0)
    """How long live calls may go on after SIGTERM."""
    lease_seconds: float = Field(30, ge=1)
    """A node that is silent for this long has its calls ended by the others."""
    probe_seconds: float = Field(300, ge=0)
    """How often a synthetic call tests the whole path. 0 is never."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    limits: Limits = Limits()
    batching: Batching = Batching()
    console: Console = Console()
    retention: Retention = Retention()

    audiosocket_port: ListenPort | None = None
    audiosocket: AudioSocket = AudioSocket()
    asterisk: StreamRoute | None = None
    freeswitch: StreamRoute | None = None
    jambonz: StreamRoute | None = None
    twilio: Twilio | None = None
    siprec: Siprec | None = None

    @field_validator("mqtt_url")
    @classmethod
    def _names_a_broker(cls, url: SecretStr | None) -> SecretStr | None:
        if url:
            try:
                parts = urlsplit(url.get_secret_value())
                is_sound = bool(parts.scheme in {"mqtt", "mqtts"} and parts.hostname and parts.port != 0)
            except ValueError:  # its message would quote the part of a password that it took for the port
                is_sound = False
            if not is_sound:
                raise ValueError("must look like mqtt://host:1883 or mqtts://user:password@host:8883")
        return url

    @model_validator(mode="after")
    def _no_plain_text_beyond_loopback(self) -> Self:
        if bool(self.tls_certificate) != bool(self.tls_key):
            raise ValueError("tls_certificate and tls_key go together")
        if not (is_loopback(self.host) or self.tls_certificate or self.tls_ends_at_proxy):
            raise ValueError("host is beyond loopback: set tls_certificate and tls_key, or tls_ends_at_proxy")
        broker = urlsplit(self.mqtt_url.get_secret_value() if self.mqtt_url else "")
        if broker.scheme == "mqtt" and not (is_loopback(broker.hostname or "") or self.mqtt_tls_at_proxy):
            raise ValueError("mqtt_url is beyond loopback: use mqtts://, or set mqtt_tls_at_proxy")
        if broker.scheme != "mqtts" and (self.mqtt_ca_file or self.mqtt_certificate):
            raise ValueError("mqtt_ca_file and mqtt_certificate need an mqtts:// mqtt_url")
        scoring = urlsplit(str(self.scoring_url or ""))
        if scoring.scheme == "http" and not (is_loopback(scoring.hostname or "") or self.scoring_tls_at_proxy):
            raise ValueError("scoring_url is beyond loopback: use https://, or set scoring_tls_at_proxy")
        return self

    @model_validator(mode="after")
    def _no_short_token_beyond_loopback(self) -> Self:
        if self.token and len(self.token) < SHORTEST_TOKEN and not is_loopback(self.host):
            raise ValueError(f"host is beyond loopback, so token needs at least {SHORTEST_TOKEN} characters")
        return self

    @model_validator(mode="after")
    def _workers_share_a_port(self) -> Self:
        if self.workers > 1 and not self.port:
            raise ValueError("workers share one port, so port cannot be 0")
        return self
