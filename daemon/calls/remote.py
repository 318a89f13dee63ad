"""Scoring on a Ray Serve deployment (`ray_scoring.py`), through its HTTP proxy."""

import asyncio
from http import HTTPStatus

import numpy as np
from aiohttp import ClientError, ClientResponseError, ClientSession, ClientTimeout

from ...models.telephone import Floats, Pcm

ATTEMPT_TIMEOUT = ClientTimeout(total=10)
# Long enough for Ray to replace a replica. Scoring has no side effects, so asking again is safe.
PATIENCE_SECONDS = 60
RETRY_SECONDS = 0.25
BEYOND_RETRYING = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.UNAUTHORIZED,
    HTTPStatus.FORBIDDEN,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
)


class ScoringFailedError(Exception):
    pass


class RemoteScorer:
    device = precision = "remote"
    largest_batch = 64

    def __init__(self, http: ClientSession, url: str, weights_sha256: str) -> None:
        self._http = http
        self._url = url
        self._weights_sha256 = weights_sha256

    async def score(self, windows: Pcm) -> Floats:
        deadline = asyncio.get_running_loop().time() + PATIENCE_SECONDS
        while True:
            try:
                return await self._ask(windows)
            except (ClientError, TimeoutError) as error:
                if asyncio.get_running_loop().time() > deadline:
                    raise ScoringFailedError(f"no answer from scoring_url ({_cause(error)})") from None
            await asyncio.sleep(RETRY_SECONDS)

    async def _ask(self, windows: Pcm) -> Floats:
        query = {"weights": self._weights_sha256, "windows": str(len(windows))}
        body = windows.astype("<i2").tobytes()
        async with self._http.post(self._url, params=query, data=body, timeout=ATTEMPT_TIMEOUT) as response:
            if response.status == HTTPStatus.CONFLICT:
                raise ScoringFailedError("the deployment at scoring_url has other weights than `model`")
            if response.status in BEYOND_RETRYING:
                raise ScoringFailedError(f"scoring_url answered {response.status} {response.reason}")
            response.raise_for_status()
            return np.frombuffer(await response.read(), "<f4").astype(np.float32).reshape(len(windows), -1)


def _cause(error: Exception) -> str:
    """Not the error's own words, which may hold the address and its password."""
    return f"status {error.status}" if isinstance(error, ClientResponseError) else type(error).__name__
