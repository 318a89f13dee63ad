"""JSON Schemas of the published types, for the OpenAPI and AsyncAPI documents."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from ...pipelines.screening.results import Published, Result
from ..events import CloudEvent, EventType, Scored, Started

Json = dict[str, Any]

POINTER = "#/components/schemas/{model}"
EVENT_DATA: dict[EventType, type[Published]] = {
    EventType.STARTED: Started,
    EventType.SCORED: Scored,
    EventType.ALERT_RAISED: Result,
    EventType.ALERT_RETRACTED: Result,
    EventType.ENDED: Result,
}


class Schemas:
    """Gathers the definitions that one document refers to."""

    def __init__(self) -> None:
        self.definitions: dict[str, Json] = {}

    def of(self, model: type[BaseModel]) -> Json:
        return self.named(model.__name__, self.inline(model))

    def named(self, name: str, schema: Json) -> Json:
        self.definitions[name] = schema
        return {"$ref": POINTER.format(model=name)}

    def inline(self, model: type[BaseModel]) -> Json:
        schema = model.model_json_schema(ref_template=POINTER, schema_generator=_Portable)
        self.definitions |= schema.pop("$defs", {})
        return schema

    def event(self, kind: EventType) -> Json:
        """The envelope, narrowed to one type of event and its data."""
        envelope = CloudEvent[Published].model_json_schema(schema_generator=_Portable)["properties"]
        own = {"type": {"const": kind.value}, "data": self.of(EVENT_DATA[kind])}
        return self.named(event_name(kind), {"type": "object", "properties": envelope | own, "required": [*envelope]})


def event_name(kind: EventType) -> str:
    """Such as AlertRaisedEvent."""
    return "".join(word.title() for word in [*kind.split(".")[1:], "event"])


class _Portable(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:  # noqa: ARG002
        return False
