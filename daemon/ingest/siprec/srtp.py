"""SRTP with keys from the SDP (SDES, RFC 4568)."""

import base64
import binascii
import re
import secrets
from dataclasses import dataclass, field, replace
from typing import Self

from pylibsrtp import Policy, Session

# Each suite's profile, and the length of its key and salt together.
SUITES = {
    "AES_CM_128_HMAC_SHA1_80": (Policy.SRTP_PROFILE_AES128_CM_SHA1_80, 30),
    "AES_CM_128_HMAC_SHA1_32": (Policy.SRTP_PROFILE_AES128_CM_SHA1_32, 30),
    "AEAD_AES_128_GCM": (Policy.SRTP_PROFILE_AEAD_AES_128_GCM, 28),
    "AEAD_AES_256_GCM": (Policy.SRTP_PROFILE_AEAD_AES_256_GCM, 44),
}

# A lifetime and a window hint change nothing here. A key index (MKI) or any other parameter would.
_LINE = re.compile(r"a=crypto:(\d{1,9}) +(\w+) +inline:([\w+/]+)=*(?:\|[\d^]+)?(?: +WSH=\d+)?", re.ASCII)


@dataclass(frozen=True)
class Crypto:
    tag: str
    suite: str
    key: bytes = field(repr=False)

    @classmethod
    def parse(cls, line: str) -> Self | None:
        """None for any line but a crypto attribute that can be honoured."""
        if not (found := _LINE.fullmatch(line)) or found[2] not in SUITES:
            return None
        try:
            key = base64.b64decode(f"{found[3]}==")
        except binascii.Error:
            return None
        return cls(found[1], found[2], key) if len(key) == SUITES[found[2]][1] else None

    @property
    def line(self) -> str:
        return f"a=crypto:{self.tag} {self.suite} inline:{base64.b64encode(self.key).decode()}"

    def with_new_key(self) -> Self:
        return replace(self, key=secrets.token_bytes(len(self.key)))

    def session(self, *, sending: bool = False) -> Session:
        """It keeps a roll-over count for each SSRC, so a new SSRC after a wrap starts from zero."""
        direction = Policy.SSRC_ANY_OUTBOUND if sending else Policy.SSRC_ANY_INBOUND
        return Session(Policy(self.key, direction, srtp_profile=SUITES[self.suite][0]))
