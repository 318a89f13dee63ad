import pytest

from voxscreen.config.loading import load_settings


def load(tmp_path, text, **options):
    (path := tmp_path / "voxscreen.toml").write_bytes(text.encode())
    return load_settings(path, **options)


def test_options_beat_variables_which_beat_secret_files_which_beat_the_file(tmp_path, monkeypatch):
    (secrets := tmp_path / "secrets").mkdir()
    (secrets / "token").write_text("from a file\n")
    (secrets / "site").write_text("hidden")
    for name, value in {"SECRETS_DIR": secrets, "SITE": "north", "PORT": 2, "LIMITS__CALLS": 7}.items():
        monkeypatch.setenv(f"VOXSCREEN_{name}", str(value))
    settings = load(
        tmp_path, 'port = 1\nsite = "south"\ntoken = "typed"\n[limits]\ncall_seconds = 60', port=3, host=None
    )
    assert (settings.port, settings.site, settings.token.get_secret_value()) == (3, "north", "from a file")
    assert (settings.limits.calls, settings.limits.call_seconds, settings.host) == (7, 60, "127.0.0.1")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert load(tmp_path, '\ufeffsite = "north"\r\n\r\nport = 9\r\n') == load(tmp_path, 'site = "north"\nport = 9')


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("prot = 1", "prot: unknown key"),
        ("[limits]\ncalls = 0", "limits.calls"),
        ('site = "a/#"', "site"),
        ("port = ", "line 1|end of document"),
        ('host = "0.0.0.0"', "^Wrong settings: host is beyond loopback.*tls_ends_at_proxy"),
        ('host = "0.0.0.0"\ntls_ends_at_proxy = true\ntoken = "hunter2-hunter2"', "token needs at least 16"),
        ('mqtt_url = "mqtt://user:hunter2@broker.example"', "mqtts://"),
        ('mqtt_url = "http://user:hunter2@localhost"', "mqtt_url"),
        ('scoring_url = "http://ray.example"', "scoring_tls_at_proxy"),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not(tmp_path, text, named):
    with pytest.raises(ValueError, match=named) as error:
        load(tmp_path, text)
    assert "hunter2" not in str(error.value)


def test_a_token_may_be_short_on_loopback_and_of_16_characters_beyond(tmp_path):
    assert load(tmp_path, 'token = "t"').token
    assert load(tmp_path, 'host = "0.0.0.0"\ntls_ends_at_proxy = true', token="t" * 16).token


def test_a_missing_file_or_secrets_folder_is_named(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"Cannot read the settings file .*absent\.toml: No such file"):
        load_settings(tmp_path / "absent.toml")
    monkeypatch.setenv("VOXSCREEN_SECRETS_DIR", str(tmp_path / "absent"))
    with pytest.raises(ValueError, match=r"VOXSCREEN_SECRETS_DIR names .*absent"):
        load_settings()
