"""Clients that play audio into a daemon as each route's real sender would. To add one, add its line."""

from collections.abc import AsyncIterator, Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .playback import Playback

Player = Callable[["Playback"], AsyncIterator[dict[str, Any]]]

PLAYERS = {
    "websocket": "websocket:play",
    "whip": "whip:play",
    "audiosocket": "audiosocket:play",
    "asterisk": "pbx:play_asterisk",
    "freeswitch": "pbx:play_freeswitch",
    "jambonz": "pbx:play_jambonz",
    "twilio": "twilio:play",
    "siprec": "siprec:play",
}


def player(route: str) -> Player:
    play: Player = resolve_name(f"{__name__}.{PLAYERS[route]}")
    return play
