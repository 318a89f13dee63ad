import hashlib

import pydantic_core


def fingerprint(*parts: object) -> str:
    """A short hash of anything that can be written as JSON."""
    return hashlib.sha256(pydantic_core.to_json(parts)).hexdigest()[:16]
