"""A result as a FHIR R4 Observation. No standard code fits the outcome, so the codes are voxscreen's own."""

from ...pipelines.screening.results import Outcome, Reason
from ..store.records import CallRecord
from .schemas import Json

MEDIA_TYPE = "application/fhir+json"
SYSTEM = "urn:voxscreen"
HL7 = "http://terminology.hl7.org/CodeSystem"
UCUM = "http://unitsofmeasure.org"

OUTCOMES = {Outcome.REVIEW: "Flagged for clinical review", Outcome.NO_FLAG: "No flag raised"}
CAUTION = (
    "A screening aid, not a diagnosis or a medical device. Most people who are flagged do not have Parkinson's "
    "disease. No flag does not mean healthy: many people with the disease are not flagged."
)
TAKEN_BACK: dict[str | None, str] = {Reason.VOIDED: "entered-in-error", Reason.CONSENT_WITHDRAWN: "cancelled"}
# By how a name ends.
UNITS = {
    "_seconds": "s",
    "_hz": "Hz",
    "_semitones": "{semitones}",
    "_per_second": "/s",
    "_per_minute": "/min",
    "_db": "dB",
    "_percent": "%",
}


def observation(call: CallRecord, site: str) -> Json:
    period = {"start": call.started_at, "end": call.ended_at}
    resource = {
        "resourceType": "Observation",
        "meta": call.synthetic and {"security": [{"system": f"{HL7}/v3-ActReason", "code": "HTEST"}]},
        "identifier": _identifiers(site, call=call.call_id, reference=call.reference),
        "status": TAKEN_BACK.get(call.reason, "preliminary" if call.live else "final"),
        "category": [{"coding": [{"system": f"{HL7}/observation-category", "code": "exam"}]}],
        "code": _concept("observation", "voice-screening", "Voice screening for signs of Parkinson's disease"),
        "subject": call.caller and {"type": "Patient", "identifier": _identifiers(site, caller=call.caller)[0]},
        "effectivePeriod": {edge: time.isoformat() for edge, time in period.items() if time},
        **_value(call),
        "note": [{"text": CAUTION}],
        "device": {"display": f"voxscreen model {call.model} ({call.model_id}), calibration {call.calibration_id}"},
        "component": _components(call),
    }
    # FHIR allows no null, and no empty list or object.
    return {name: value for name, value in resource.items() if value}


def _value(call: CallRecord) -> Json:
    """There is never an `interpretation`: "normal" or "negative" would read as healthy."""
    if call.outcome in OUTCOMES:
        return {"valueCodeableConcept": _concept("outcome", call.outcome, OUTCOMES[call.outcome])}
    reason = str(call.reason)
    return {"dataAbsentReason": _concept("reason", reason, f"Not assessable: {reason.replace('_', ' ')}")}


def _components(call: CallRecord) -> list[Json]:
    if call.score is None:
        return []
    numbers = {"score": call.score, "threshold": call.threshold, "voice_seconds": call.voice_seconds}
    return [
        {"code": _concept("measure", name, name.replace("_", " ")), "valueQuantity": _quantity(name, value)}
        for name, value in (numbers | call.measures.flattened()).items()
    ]


def _quantity(name: str, value: float) -> Json:
    code = next((unit for ending, unit in UNITS.items() if name.endswith(ending)), "{SD}")
    return {"value": round(value, 3), "unit": code.strip("{}"), "system": UCUM, "code": code}


def _concept(code_system: str, code: str, text: str) -> Json:
    return {"coding": [{"system": f"{SYSTEM}:{code_system}", "code": code}], "text": text}


def _identifiers(site: str, **values: str | None) -> list[Json]:
    given = {kind: value for kind, value in values.items() if value and value.strip()}
    return [{"system": f"{SYSTEM}:site:{site}:{kind}", "value": value} for kind, value in given.items()]
