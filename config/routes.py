"""Settings of the phone routes. Each route is off until its table, or its port, is given."""

from ipaddress import ip_address, ip_network
from re import Pattern
from typing import Annotated, Literal, Self

from pydantic import Field, FilePath, IPvAnyAddress, IPvAnyNetwork, SecretStr, field_validator, model_validator

from .section import Section

Leg = Literal["tapped", "other"]
Party = Literal["caller", "callee"]
ListenPort = Annotated[int, Field(ge=1, le=65535)]

PORTS_PER_CALL = 4


class PhoneRoute(Section, frozen=True):
    consent_collected: bool = False
    """The site takes consent before it starts the tap, so a call that says nothing about consent is scored."""


class NumberedRoute(PhoneRoute, frozen=True):
    number_as_caller_id: bool = False
    """Use the patient's phone number where no caller id is given. Households share phones."""
    number_region: str | None = None
    """The country of numbers that have no prefix, such as GB. Without it, only numbers with a + are used."""

    @field_validator("number_region")
    @classmethod
    def _is_a_country(cls, region: str | None) -> str | None:
        from phonenumbers import SUPPORTED_REGIONS

        if region is not None and region not in SUPPORTED_REGIONS:
            raise ValueError("must be an ISO 3166 code in capitals, such as GB")
        return region


class StreamRoute(NumberedRoute, frozen=True):
    patient: Leg
    """Whether the patient is on the leg that the stream is started on, or is the other party. Calls can differ."""


class Twilio(StreamRoute, frozen=True):
    auth_token: Annotated[SecretStr, Field(min_length=1)]
    """Of the Twilio account."""
    public_url: str = Field(pattern=r"^wss?://[^?#\s]+$")
    """Exactly as in <Stream url>, since that is what Twilio signs."""
    signature_is_enough: bool = False
    """Take calls that are neither announced nor carry a call token. A signature that has leaked can be replayed."""


class Listener(PhoneRoute, frozen=True):
    """A route with a port of its own and no authentication but the sender's address."""

    host: IPvAnyAddress = ip_address("127.0.0.1")
    allowed_sources: tuple[IPvAnyNetwork, ...] = (ip_network("127.0.0.0/8"), ip_network("::1"))
    """Addresses or networks of the phone system."""
    allow_plain_text: bool = False
    """Allows unencrypted calls beyond loopback, on a network that is trusted or has a tunnel."""

    @property
    def takes_plain_text(self) -> bool:
        return self.allow_plain_text or self.host.is_loopback

    def allows(self, source: str) -> bool:
        address = ip_address(source.removeprefix("::ffff:") if "." in source else source)
        return any(address in network for network in self.allowed_sources)


class AudioSocket(Listener, frozen=True):
    first_audio_seconds: float = Field(10, gt=0)
    """Asterisk sometimes connects and sends nothing. Such a call ends after this long."""

    @model_validator(mode="after")
    def _no_plain_text_beyond_loopback(self) -> Self:
        if not self.takes_plain_text:
            raise ValueError("host is beyond loopback and AudioSocket has no encryption: set allow_plain_text")
        return self


class Siprec(Listener, NumberedRoute, frozen=True):
    port: ListenPort | None = None
    """SIP over UDP and TCP."""
    tls_port: ListenPort | None = None
    tls_certificate: FilePath | None = None
    tls_key: FilePath | None = None
    tls_client_ca: FilePath | None = None
    """With it, the sender must show a certificate that this authority signed."""
    public_address: IPvAnyAddress | None = None
    """Where the sender is told to send, if that is not `host`."""
    rtp_ports: tuple[ListenPort, ListenPort] = (20000, 29999)
    """The first and last. A call takes four."""

    staff: tuple[Pattern[str], ...] = ()
    """Regular expressions for the site's own addresses, as user@host. The patient is the one who matches none."""
    patient: Party | None = None
    """In place of `staff`, where calls all go one way."""
    patient_label: str | None = None
    """In place of either, where the metadata does not say who sends which stream."""
    other_streams: Literal["discard", "inactive"] = "discard"
    """`inactive` asks the sender to leave out the clinician's audio, which not every sender tolerates."""
    new_ssrc_is_new_speaker: bool = False
    """Even when the metadata names the same sender. Where it names none, a new SSRC always starts a new call."""
    call_id_header: str = "X-Voxscreen-Call-Id"
    """Its value is published, so it must hold no name or number."""
    hold_seconds: float = Field(1800, gt=0)
    """How long a call on hold may send nothing."""

    @property
    def address(self) -> IPvAnyAddress:
        return self.public_address or self.host

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        first, last = self.rtp_ports
        rules = sum(map(bool, (self.staff, self.patient, self.patient_label)))
        problems = {
            "give port, tls_port or both": not (self.port or self.tls_port),
            "say which leg is the patient's with one of staff, patient and patient_label": rules != 1,
            "tls_port needs tls_certificate and tls_key": self.tls_port and not (self.tls_certificate and self.tls_key),
            "host is beyond loopback: use tls_port alone, or set allow_plain_text": self.port
            and not self.takes_plain_text,
            "host is every address, so public_address is needed": self.address.is_unspecified,
            "rtp_ports must span at least four ports": last - first < PORTS_PER_CALL - 1,
        }
        if found := [problem for problem, is_present in problems.items() if is_present]:
            raise ValueError("; ".join(found))
        return self
