"""SRTP with keys from the SDP (SDES, RFC 4568)."""

import base64
import binascii
import re
import secrets
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from pylibsrtp import Policy, Session


class Suite(NamedTuple):
    profile: int
    key_bytes: int
    """With the salt."""
    bytes_after_mki: int
    """The authentication tag, which in GCM is part of the ciphertext instead (RFC 7714 8.2)."""


SUITES = {
    "AES_CM_128_HMAC_SHA1_80": Suite(Policy.SRTP_PROFILE_AES128_CM_SHA1_80, 30, 10),
    "AES_CM_128_HMAC_SHA1_32": Suite(Policy.SRTP_PROFILE_AES128_CM_SHA1_32, 30, 4),
    "AEAD_AES_128_GCM": Suite(Policy.SRTP_PROFILE_AEAD_AES_128_GCM, 28, 0),
    "AEAD_AES_256_GCM": Suite(Policy.SRTP_PROFILE_AEAD_AES_256_GCM, 44, 0),
}

# A lifetime and a window hint change nothing here. A second key or any other parameter would.
_LINE = re.compile(
    r"a=crypto:(\d{1,9}) +(\w+) +inline:([\w+/]+)=*(?:\|[\d^]+)?(?:\|\d+:(\d{1,3}))?(?: +WSH=\d+)?", re.ASCII
)


@dataclass(frozen=True)
class Crypto:
    tag: str
    suite: str
    key: bytes = field(repr=False)
    mki_bytes: int = 0
    """The length of the key's index (MKI), if each packet has one."""

    @classmethod
    def parse(cls, line: str) -> Self | None:
        """None for any line but a crypto attribute that can be honoured."""
        if not (found := _LINE.fullmatch(line)) or found[2] not in SUITES:
            return None
        try:
            key = base64.b64decode(f"{found[3]}==")
        except binascii.Error:
            return None
        return cls(found[1], found[2], key, int(found[4] or 0)) if len(key) == SUITES[found[2]].key_bytes else None

    @property
    def line(self) -> str:
        mki = f"|2^31|1:{self.mki_bytes}" if self.mki_bytes else ""
        return f"a=crypto:{self.tag} {self.suite} inline:{base64.b64encode(self.key).decode()}{mki}"

    def without_mki(self, datagram: bytes) -> bytes:
        """There is only one key, and the index is not authenticated (RFC 3711 3.1). pylibsrtp cannot skip it."""
        end = len(datagram) - SUITES[self.suite].bytes_after_mki
        return datagram[: end - self.mki_bytes] + datagram[end:] if self.mki_bytes else datagram

    def with_new_key(self) -> Self:
        return replace(self, key=secrets.token_bytes(len(self.key)))

    def session(self, *, sending: bool = False) -> Session:
        """It keeps a roll-over count for each SSRC, so a new SSRC after a wrap starts from zero."""
        direction = Policy.SSRC_ANY_OUTBOUND if sending else Policy.SSRC_ANY_INBOUND
        return Session(Policy(self.key, direction, srtp_profile=SUITES[self.suite].profile))
