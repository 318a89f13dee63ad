"""Who published the data, and on what terms."""

import tomllib
from importlib.resources import files
from operator import attrgetter

from ... import config
from .cases import Cases
from .table import Table

UNKNOWN = {"credit": "not a known corpus", "licence": "unknown"}


def credits_table(cases: Cases) -> Table:
    known = tomllib.loads((files(config) / "corpora.toml").read_text(encoding="utf-8"))
    corpora = cases.by(attrgetter("recording.corpus"))
    entries = {name: known["corpora"].get(name.casefold(), UNKNOWN) for name in corpora}
    unverified = ", ".join(name for name, entry in entries.items() if entry.get("licence_is_second_hand"))
    caveat = f" {known['second_hand_caveat'].format(corpora=unverified)}" if unverified else ""
    return Table(
        "Data, credit and licences",
        f"Speakers and recordings, assessable or not, with the data's own labels. Corpora are known by name.{caveat}",
        [
            {
                "corpus": name,
                "patients": len(set(members.patients.speakers)),
                "controls": len(set(members.controls.speakers)),
                "recordings": len(members),
                "credit": entries[name]["credit"],
                "licence": entries[name]["licence"],
            }
            for name, members in corpora.items()
        ],
    )
