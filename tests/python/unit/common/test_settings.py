import pytest

from wholesum.common.errors import ConfigurationError, WholesumError
from wholesum.common.home import Home
from wholesum.common.settings_schema import Settings
from wholesum.transform.project import find_project


def get_error_text(home_path):
    with pytest.raises(ConfigurationError) as raised:
        Home.from_environment(home_path)
    return f"{raised.value.message} {raised.value.hint}"


def test_the_environment_overrides_the_file_and_the_file_overrides_the_default(tmp_path, monkeypatch):
    home = Home(tmp_path)
    assert home.settings.http.timeout_seconds == 90.0
    home.settings_path.write_text("[http]\ntimeout_seconds = 5")
    assert home.settings.http.timeout_seconds == 5.0
    monkeypatch.setenv("WHOLESUM_HTTP_TIMEOUT_SECONDS", "7.5")
    assert home.settings.http.timeout_seconds == 7.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[warehouse]\nproject = 3", "wrong type"),
        ("[warehouse\n", "line 1"),
        ('[warehouse]\nproject = "nowhere"', "contains no Wholesum dbt project"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    Home(tmp_path).settings_path.write_text(text)
    with pytest.raises(WholesumError, match=message):
        find_project(Home(tmp_path))


@pytest.mark.parametrize("value", ["-1", "nan"])
def test_a_number_below_zero_is_rejected(tmp_path, monkeypatch, value):
    monkeypatch.setenv("WHOLESUM_WAREHOUSE_LOCK_WAIT_SECONDS", value)
    with pytest.raises(WholesumError, match="0 or more"):
        Home(tmp_path).read_settings()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[warehouse]\nlock_wait_second = 1", "Did you mean lock_wait_seconds under [warehouse]?"),
        ("[warehous]\nlock_wait_seconds = 1", "Did you mean [warehouse]?"),
        ("[http]\nlock_wait_seconds = 1", "Did you mean lock_wait_seconds under [warehouse]?"),
        ("lock_wait_seconds = 1", "Did you mean lock_wait_seconds under [warehouse]?"),
        ("[law]\nworker = 1", "Did you mean workers under [law]?"),
        ("[json]\nmax-keys = 1", "Did you mean max_keys under [json]?"),
        ("[validate.fire]\nvolume_drop = 1", "is not a setting"),
        ("http = 1", "Write it as a section"),
        ('[http]\ntimeout_seconds = "5"', "wrong type"),
        ("[http]\ntimeout_seconds = true", "wrong type"),
        ("[http]\nattempts = true", "wrong type"),
        ("[http]\nattempts = -1", "0 or more"),
        ("[http]\nattempts = 1.5", "Give an integer"),
        ('[registry]\ntrusted_servers = "a"', "Give a list of strings"),
    ],
)
def test_a_misspelt_or_mistyped_setting_is_rejected(tmp_path, text, expected):
    Home(tmp_path).settings_path.write_text(text)
    output = get_error_text(tmp_path)
    assert expected in output and "settings.toml" in output


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("WHOLESUM_HTTP_ATEMPTS", "WHOLESUM_HTTP_ATTEMPTS"),
        ("WHOLESUM_HTPP_ATTEMPTS", "WHOLESUM_HTTP_ATTEMPTS"),
        ("WHOLESUM_SERVER_TOKEN", "WHOLESUM_SERVER_ADMIN_TOKEN"),
        ("WHOLESUM_PROJECT", "WHOLESUM_WAREHOUSE_PROJECT"),
        ("WHOLESUM_TARGT", "WHOLESUM_TARGET"),
        ("WHOLESUM_HOEM", "WHOLESUM_HOME"),
    ],
)
def test_a_misspelt_variable_is_named_without_its_value(tmp_path, monkeypatch, name, expected):
    monkeypatch.setenv(name, "secret")
    output = get_error_text(tmp_path)
    assert f"{name} is not a setting" in output and f"Did you mean {expected}?" in output and "secret" not in output


def test_variables_are_parsed_by_type_and_unrelated_ones_are_ignored(tmp_path, monkeypatch):
    variables = {"REGISTRY_TRUSTED_SERVERS": "a, b", "REGISTRY_USER": "7", "JSON_MAX_KEYS": "5"}
    variables |= {"WFS_LARGEST_REPLY_MB": "3"}
    for name, value in (variables | {"SERVICE_HOST": "x", "SERVICE_PORT": "1", "PORT": "1"}).items():
        monkeypatch.setenv(f"WHOLESUM_{name}", value)
    settings = Home(tmp_path).settings
    assert settings.registry == ("7", ("a", "b"))
    assert settings.wfs.max_response_mb == 3
    assert settings.json == Settings().json._replace(max_keys=5)
