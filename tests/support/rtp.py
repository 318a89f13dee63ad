"""RTP as a sender writes it, and what a network does to it."""

import random
import struct

from tests.support.phones import encode

# Payload type, FFmpeg's name, sample rate, and clock ticks in 20 ms.
CODECS = {
    "PCMU": (0, "pcm_mulaw", 8000, 160),
    "PCMA": (8, "pcm_alaw", 8000, 160),
    "G722": (9, "g722", 16000, 160),
    "opus": (111, "libopus", 48000, 960),
}
COMFORT_NOISE, DTMF = 13, 101


def packet(sequence, timestamp, payload, payload_type=0, ssrc=1, csrcs=()):
    header = struct.pack("!BBHII", 0x80 | len(csrcs), payload_type, sequence % 2**16, timestamp % 2**32, ssrc)
    return header + struct.pack(f"!{len(csrcs)}I", *csrcs) + payload


def packets(samples, codec="PCMU", ssrc=1, sequence=65_400, timestamp=2**32 - 50_000):
    """By default both counters wrap within the first seconds."""
    payload_type, name, rate, ticks = CODECS[codec]
    return [
        packet(sequence + number, timestamp + number * ticks, payload, payload_type, ssrc)
        for number, payload in enumerate(encode(samples, name, rate))
    ]


def impaired(datagrams, seed=0, loss=0.03):
    """With some lost, one in twenty up to 100 ms late, and one in fifty sent twice."""
    chance, arrivals = random.Random(seed), []
    for number, datagram in enumerate(datagrams):
        if chance.random() >= loss:
            arrivals.append((number + (chance.uniform(1, 5) if chance.random() < 0.05 else 0), datagram))
            if chance.random() < 0.02:
                arrivals.append((number + 3, datagram))
    return [datagram for _, datagram in sorted(arrivals)]
