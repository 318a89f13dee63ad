"""The floors: aiohttp on uvloop that only unpacks Twilio's frames, and aiortc that only drains a track.

Usage: PORT
"""

import asyncio
import base64
import json
import sys
from contextlib import suppress

import uvloop
from aiohttp import web
from aiortc import MediaStreamTrack, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError

from voxscreen.daemon.ingest.webrtc import gather_only_on, new_peer

draining = set()


async def twilio(request: web.Request) -> web.WebSocketResponse:
    socket = web.WebSocketResponse(compress=False)
    await socket.prepare(request)
    async for message in socket:
        if media := json.loads(message.data).get("media"):
            base64.b64decode(media["payload"])
    return socket


async def drain(track: MediaStreamTrack) -> None:
    with suppress(MediaStreamError):
        while True:
            await track.recv()


async def whip(request: web.Request) -> web.Response:
    peer = new_peer()
    await peer.setRemoteDescription(RTCSessionDescription(await request.text(), "offer"))
    await peer.setLocalDescription(await peer.createAnswer())
    draining.add(asyncio.create_task(drain(peer.getReceivers()[0].track)))
    return web.Response(status=201, text=peer.localDescription.sdp, headers={"Location": "/v1/whip/one"})


async def accept(_: web.Request) -> web.Response:
    return web.Response()


if __name__ == "__main__":
    gather_only_on("127.0.0.1")
    app = web.Application()
    app.add_routes([web.get("/v1/twilio", twilio), web.post("/v1/whip", whip), web.route("*", "/{rest:.*}", accept)])
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), loop=uvloop.new_event_loop(), print=None, backlog=1024)
