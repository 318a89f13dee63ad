"""A call's facts, from the loose names and values that a phone system can attach to a stream."""

from collections.abc import Mapping
from typing import TypeVar

import msgspec
import phonenumbers
from pydantic import BaseModel, ValidationError

from ...config.problems import explain
from ...config.routes import NumberedRoute
from ...models.errors import InputError
from ..messages import CallFacts

Model = TypeVar("Model", bound=BaseModel)

# What carriers send in place of a withheld number: ANONYMOUS, RESTRICTED, UNAVAILABLE and so on, on a keypad.
WITHHELD = frozenset({"266696687", "7378742833", "86282452253", "2562533", "8656696"})


class Stated(BaseModel, frozen=True, coerce_numbers_to_str=True):
    """A dialplan has only text, so "true", "yes" and "1" all count."""

    call_id: str | None = None
    consent: bool | None = None
    caller_id: str | None = None
    reference: str | None = None
    known_diagnosis: bool = False
    under_18: bool = False
    synthetic: bool = False
    patient_number: str | None = None

    def facts(self, route: NumberedRoute, *, call_id: str | None = None, number: str | None = None) -> CallFacts:
        """`call_id` and `number` are the phone system's own, and stand in for any that were not stated."""
        number = self.patient_number or number
        by_number = normalised(number, route.number_region) if number and route.number_as_caller_id else None
        filled = {"call_id": self.call_id or call_id, "caller_id": self.caller_id or by_number}
        return read_as(CallFacts, self.model_dump(include=set(CallFacts.model_fields)) | filled)


def json_object(frame: bytes) -> dict[str, object] | None:
    try:
        return msgspec.json.decode(frame, type=dict[str, object])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def read_as(model: type[Model], values: Mapping[str, object]) -> Model:
    """An unset dialplan variable arrives as empty text, and counts as not given."""
    try:
        return model.model_validate({name: value for name, value in values.items() if value not in ("", None)})
    except ValidationError as error:
        raise InputError(f"Wrong call metadata: {explain(error)}") from None


def normalised(number: str, region: str | None) -> str | None:
    """In E.164. None for a number that is withheld, or is only an extension."""
    digits = phonenumbers.normalize_digits_only(number)
    if digits in WITHHELD or len(set(digits)) <= 1 or any(map(str.isalpha, number)):
        return None
    try:
        parsed = phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return None
    is_whole = phonenumbers.is_possible_number_with_reason(parsed) == phonenumbers.ValidationResult.IS_POSSIBLE
    return phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.E164) if is_whole else None
