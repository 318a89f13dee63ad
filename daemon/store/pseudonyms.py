import hmac

from sqlalchemy import Connection, insert, select

from ...models.errors import InputError
from ..messages import CallFacts, Identity
from .schema import store_facts

KEY_CHECK = "pseudonym_key_check"


class Pseudonyms:
    def __init__(self, key: str) -> None:
        self._key = key.encode()

    def of(self, caller_id: str) -> str:
        return self._sign(f"caller {caller_id.strip()}")

    def identity(self, facts: CallFacts) -> Identity:
        caller = self.of(facts.caller_id) if facts.caller_id and facts.caller_id.strip() else None
        return Identity(caller=caller, **facts.model_dump(include=set(Identity.model_fields)))

    def check_store(self, connection: Connection) -> None:
        """With another key, every caller would silently become a stranger who cannot be erased."""
        kept = connection.scalar(select(store_facts.c.value).where(store_facts.c.name == KEY_CHECK))
        if kept is None:
            connection.execute(insert(store_facts).values(name=KEY_CHECK, value=self._sign(KEY_CHECK)))
        elif kept != self._sign(KEY_CHECK):
            raise InputError("This store was made with another pseudonym key. Set pseudonym_key to that one.")

    def _sign(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(), "sha256").hex()[:32]
