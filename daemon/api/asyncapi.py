"""The AsyncAPI document of the MQTT topics, made from the events' types."""

from ..events import TOPICS, EventType, topic_root
from .openapi import info
from .schemas import Json, Schemas, event_name

SUMMARIES = {
    EventType.STARTED: "A call was accepted.",
    EventType.SCORED: "The running score moved. Best effort, and never stored.",
    EventType.ALERT_RAISED: "The score crossed the threshold. At most one for a call, with the result so far.",
    EventType.ALERT_RETRACTED: "Staff voided the call, or consent was withdrawn.",
    EventType.ENDED: "Every call that started gets one, with its result.",
}
BEST_EFFORT = TOPICS[EventType.SCORED]


def asyncapi(site: str) -> Json:
    schemas = Schemas()
    channels: dict[str, Json] = {
        topic: {"address": f"{topic_root(site)}/{topic}", "messages": _messages(topic, schemas)}
        for topic in dict.fromkeys(TOPICS.values())
    }
    channels["status"] = _status_channel(site)
    return {
        "asyncapi": "3.0.0",
        "info": info(),
        "defaultContentType": "application/cloudevents+json",
        "channels": channels,
        "operations": {f"publish_{topic}": _operation(topic) for topic in channels},
        "components": {"schemas": dict(sorted(schemas.definitions.items()))},
    }


def _messages(topic: str, schemas: Schemas) -> Json:
    return {
        event_name(kind): {"name": kind.value, "summary": SUMMARIES[kind], "payload": schemas.event(kind)}
        for kind in EventType
        if TOPICS[kind] == topic
    }


def _status_channel(site: str) -> Json:
    payload = {"type": "string", "enum": ["online", "offline"]}
    return {
        "address": f"{topic_root(site)}/status/{{node}}",
        "parameters": {"node": {"description": "The node's name."}},
        "messages": {"Status": {"summary": "Also the last will.", "contentType": "text/plain", "payload": payload}},
    }


def _operation(topic: str) -> Json:
    delivery = {"qos": int(topic != BEST_EFFORT), "retain": topic == "status", "bindingVersion": "0.2.0"}
    return {"action": "send", "channel": {"$ref": f"#/channels/{topic}"}, "bindings": {"mqtt": delivery}}
