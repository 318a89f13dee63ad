"""Prints each alert and each call's start and end once, even those sent while it was not running.

python subscriber.py mqtt://user:password@127.0.0.1:1883 seen.db

For mqtts:// under a private authority, set SSL_CERT_FILE to the authority's certificate.
"""

import json
import sqlite3
import sys
from urllib.parse import unquote, urlsplit

import paho.mqtt.client as mqtt

TOPICS = [("voxscreen/v1/+/alerts", 1), ("voxscreen/v1/+/calls", 1)]

broker, seen = urlsplit(sys.argv[1]), sqlite3.connect(sys.argv[2])
seen.execute("CREATE TABLE IF NOT EXISTS seen (id TEXT PRIMARY KEY)")


def handle(event: dict) -> None:
    """Your work goes here. `no_flag` does not mean healthy."""
    print(json.dumps([event["type"], event["subject"], event["data"].get("outcome")]), flush=True)


def on_message(_client: mqtt.Client, _data: None, message: mqtt.MQTTMessage) -> None:
    # paho acknowledges only after this returns, so an event that `handle` fails on is sent again.
    event = json.loads(message.payload)
    with seen:
        if seen.execute("INSERT OR IGNORE INTO seen VALUES (?)", [event["id"]]).rowcount:
            handle(event)


def on_connect(client: mqtt.Client, _data: None, _flags: object, reason: mqtt.ReasonCode, _properties: object) -> None:
    if reason.is_failure:
        sys.exit(f"The broker refused the connection: {reason}")
    client.subscribe(TOPICS)


# A fixed client id and no clean session: the broker keeps events for us while we are away.
# Each subscriber needs an id of its own, or they disconnect one another.
client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, "my-record-system", clean_session=False)
client.on_connect = on_connect
# paho calls this while it handles the error, and then tries again.
client.on_connect_fail = lambda *_: print(f"No broker: {sys.exc_info()[1]}", file=sys.stderr, flush=True)
client.on_subscribe = lambda *_: print("Subscribed", file=sys.stderr, flush=True)
client.on_message = on_message
if broker.username:
    client.username_pw_set(unquote(broker.username), unquote(broker.password or ""))
if broker.scheme == "mqtts":
    client.tls_set()
client.connect_async(broker.hostname, broker.port or (8883 if broker.scheme == "mqtts" else 1883))
client.loop_forever(retry_first_connection=True)
