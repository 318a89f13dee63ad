"""Settings of the phone routes. Each route is off until its table, or its port, is given."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr

from .section import Section

Leg = Literal["tapped", "other"]


class PhoneRoute(Section, frozen=True):
    consent_collected: bool = False
    """The site takes consent before it starts the tap, so a call that says nothing about consent is scored."""


class NumberedRoute(PhoneRoute, frozen=True):
    number_as_caller_id: bool = False
    """Use the patient's phone number where no caller id is given. Households share phones."""
    number_region: Annotated[str, Field(pattern=r"^[A-Z]{2}$")] | None = None
    """The country of numbers that have no prefix, such as GB. Without it, only numbers with a + are used."""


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
