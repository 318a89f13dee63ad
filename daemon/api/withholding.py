"""What a token that may not read results is told of its own call.

A result carries the caller's aggregate, so a PBX that saw one could look any patient up by placing a call for them.
"""

import json

from ..events import AboutCall, Event, EventType

# The true number would count the scores, and give away whether an alert came between them.
SEQUENCE = 2


def without_results(event: Event) -> str | None:
    """The `ended` event, saying only which call it is. Nothing, for a score or an alert."""
    body = json.loads(event.body)
    if body["type"] != EventType.ENDED:
        return None
    return json.dumps(body | {"sequence": SEQUENCE, "data": AboutCall.model_validate(body["data"]).model_dump()})
