import aiomqtt

from voxscreen.daemon.mqtt import publisher
from voxscreen.daemon.mqtt.connection import BrokerAddress


async def test_a_refused_login_is_logged_once_even_if_the_broker_was_away_at_first(monkeypatch, caplog):
    sender = publisher.Publisher(BrokerAddress("127.0.0.1", 0), None, "s", "n")
    causes = ["Connection refused"] * 2 + ["[code:135] Not authorized"] * 2

    async def fail():
        if len(causes) == 1:
            sender.close()
        raise aiomqtt.MqttError(causes.pop(0))

    monkeypatch.setattr(sender, "_connect_and_send", fail)
    monkeypatch.setattr(publisher, "LONGEST_RETRY_SECONDS", 0)
    await sender.run()

    assert [record.levelname for record in caplog.records] == ["WARNING", "ERROR"]
    assert "refused the login in mqtt_url" in caplog.messages[-1]
