"""The Ray Serve deployment that `scoring_url` points at. `deploy/ray.yaml` runs it, and `calls/remote.py` calls it.

A request is `POST ?weights=SHA256&windows=N` with N windows of one length as 16-bit samples. The reply is their
logits as 32-bit floats. Both are little-endian.
"""

from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

import numpy as np
from pydantic import BaseModel, Field
from ray import serve
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from ..models.engine import Precision
from ..models.telephone import Pcm
from ..pipelines.screening.model import open_model
from .calls.remote import RemoteScorer
from .calls.scorer import LocalScorer

SAMPLE = np.dtype("<i2")


class Arguments(BaseModel, frozen=True, extra="forbid"):
    models: list[str] = Field(["default"], min_length=1)
    """During a change of model, both: live calls stay on the old one."""
    device: str = "auto"
    precision: Precision = "auto"


class Scoring:
    def __init__(self, arguments: Arguments) -> None:
        """Ray sends a replica nothing until this returns, so the warm-up is here."""
        thread = ThreadPoolExecutor(1, "scoring")
        self._served: dict[str, tuple[LocalScorer, list[int]]] = {}
        for name in arguments.models:
            model = open_model(name, arguments.device, arguments.precision)
            lengths = model.manifest.segmentation.window_samples()
            thread.submit(model.engine.warm_up, lengths).result()
            self._served[model.manifest.weights_sha256] = LocalScorer(model.engine, thread), lengths

    async def __call__(self, request: Request) -> Response:
        if not (served := self._served.get(request.query_params.get("weights", ""))):
            return PlainTextResponse("These weights are not served here.", HTTPStatus.CONFLICT)
        scorer, lengths = served
        body = await _read_at_most(request, RemoteScorer.largest_batch * max(lengths) * SAMPLE.itemsize)
        if body is None:
            return PlainTextResponse("That is more than one batch.", HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        windows = _windows(body, request.query_params.get("windows", ""), lengths)
        if windows is None:
            return PlainTextResponse("That is not a batch of this model's windows.", HTTPStatus.BAD_REQUEST)
        logits = await scorer.score(windows)
        return Response(logits.astype("<f4").tobytes(), media_type="application/octet-stream")


def build(arguments: Arguments) -> serve.Application:
    return serve.deployment(Scoring).bind(arguments)


async def _read_at_most(request: Request, most_bytes: int) -> bytearray | None:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            return None
    return body


def _windows(body: bytearray, count: str, lengths: list[int]) -> Pcm | None:
    """Only the lengths that were warmed up: on a GPU, each new one would cost a graph of its own."""
    if count not in map(str, range(1, RemoteScorer.largest_batch + 1)):
        return None
    if len(body) not in [int(count) * length * SAMPLE.itemsize for length in lengths]:
        return None
    return np.frombuffer(body, SAMPLE).astype(np.int16).reshape(int(count), -1)
