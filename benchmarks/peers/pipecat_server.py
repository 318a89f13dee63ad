"""The nearest peer: Pipecat's Twilio transport, with voxscreen's VAD library, checkpoint and inference engine.

It is set up in its own favour: no output, turn tracking or RTVI, and none of voxscreen's gate, measures or store.
Usage: PORT MQTT_PORT
"""

import gc
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import paho.mqtt.client as mqtt
import torch
import uvicorn
import webrtcvad
from fastapi import FastAPI, WebSocket
from loguru import logger
from pipecat.audio.vad.vad_analyzer import VADAnalyzer, VADParams
from pipecat.frames.frames import Frame, InputAudioRawFrame, VADUserStartedSpeakingFrame, VADUserStoppedSpeakingFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.workers.runner import WorkerRunner

from voxscreen.models.checkpoint import load_network
from voxscreen.models.engine import open_engine
from voxscreen.models.folders import find_checkpoint

RATE, PACKET_BYTES, WINDOW_BYTES = 8000, 320, 32000

app = FastAPI()
engine = open_engine(load_network(find_checkpoint("default")), "cpu")
scoring_thread = ThreadPoolExecutor(1)
broker = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)


class WebRtcAnalyzer(VADAnalyzer):
    def __init__(self) -> None:
        super().__init__(sample_rate=RATE, params=VADParams(start_secs=0.06, stop_secs=0.5, min_volume=0))
        self._vad = webrtcvad.Vad(2)

    def num_frames_required(self) -> int:
        return PACKET_BYTES // 2

    def voice_confidence(self, buffer: bytes) -> float:
        return float(self._vad.is_speech(buffer, RATE))


class Screener(FrameProcessor):
    def __init__(self, call_id: str) -> None:
        super().__init__()
        self._call_id, self._heard, self._speaking, self._voice = call_id, 0, False, bytearray()

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, InputAudioRawFrame):
            self._heard += len(frame.audio)
            self._voice += frame.audio if self._speaking else b""
            if len(self._voice) >= WINDOW_BYTES:
                self._score()
            return
        if isinstance(frame, VADUserStartedSpeakingFrame | VADUserStoppedSpeakingFrame):
            self._speaking = isinstance(frame, VADUserStartedSpeakingFrame)
            self._score()
        await self.push_frame(frame, direction)

    def _score(self) -> None:
        usable = min(len(self._voice), WINDOW_BYTES) // RATE * RATE
        window, packet = np.frombuffer(bytes(self._voice[:usable]), np.int16)[None], self._heard // PACKET_BYTES
        self._voice.clear()

        def publish() -> None:
            data = {"packet": packet, "score": float(engine.score(window)[0, 1])}
            broker.publish("voxscreen/v1/default/scores", json.dumps({"subject": self._call_id, "data": data}))

        if usable >= WINDOW_BYTES // 2:
            scoring_thread.submit(publish)


@app.websocket("/v1/twilio")
async def stream(socket: WebSocket) -> None:
    await socket.accept()
    await socket.receive_text()
    start = json.loads(await socket.receive_text())["start"]
    serializer = TwilioFrameSerializer(start["streamSid"], params=TwilioFrameSerializer.InputParams(auto_hang_up=False))
    transport = FastAPIWebsocketTransport(socket, FastAPIWebsocketParams(audio_in_enabled=True, serializer=serializer))
    vad = VADProcessor(vad_analyzer=WebRtcAnalyzer(), audio_idle_timeout=0)
    worker = PipelineWorker(
        Pipeline([transport.input(), vad, Screener(start["callSid"])]),
        params=PipelineParams(audio_in_sample_rate=RATE, audio_out_sample_rate=RATE),
        enable_rtvi=False,
        enable_turn_tracking=False,
        idle_timeout_secs=None,
    )

    @transport.event_handler("on_client_disconnected")
    async def hang_up(*_: object) -> None:
        await worker.cancel()

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()


if __name__ == "__main__":
    logger.remove()
    torch.set_num_threads(1)
    engine.warm_up([8000, 12000, 16000])
    broker.connect("127.0.0.1", int(sys.argv[2]))
    broker.loop_start()
    gc.freeze()
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), loop="uvloop", log_level="error", ws_ping_interval=None)
