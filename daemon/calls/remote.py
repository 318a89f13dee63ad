"""Scoring on a Ray Serve deployment (`ray_scoring.py`), through its HTTP proxy."""

import asyncio
from http import HTTPStatus

import numpy as np
from aiohttp import ClientError, ClientSession, ClientTimeout

from ...models.telephone import Floats, Pcm

ATTEMPT_TIMEOUT = ClientTimeout(total=10)
# Long enough for Ray to replace a replica. Scoring has no side effects, so asking again is safe.
PATIENCE_SECONDS = 60
RETRY_SECONDS = 0.25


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
                    raise ScoringFailedError(f"no answer from scoring_url ({error!r})") from error
            await asyncio.sleep(RETRY_SECONDS)

    async def _ask(self, windows: Pcm) -> Floats:
        query = {"weights": self._weights_sha256, "windows": str(len(windows))}
        body = windows.astype("<i2").tobytes()
        async with self._http.post(self._url, params=query, data=body, timeout=ATTEMPT_TIMEOUT) as response:
            if response.status == HTTPStatus.CONFLICT:
                raise ScoringFailedError("the deployment at scoring_url has other weights than `model`")
            response.raise_for_status()
            return np.frombuffer(await response.read(), "<f4").astype(np.float32).reshape(len(windows), -1)
