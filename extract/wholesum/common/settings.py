"""Reads settings.toml and the WHOLESUM_* variables, and validates both against the schema."""

import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.common.settings_schema import RENAMED_KEYS, Settings

Values = dict[str, dict[str, Any]]

PREFIX = "WHOLESUM_"
# A variable that resembles no setting may be the user's own, or one that Kubernetes defines for a service.
MIN_VARIABLE_SIMILARITY = 0.7
# The type of each setting, by section and key.
SECTIONS: dict[str, dict[str, Any]] = {
    name: {RENAMED_KEYS.get(field, field): type_ for field, type_ in section.__annotations__.items()}
    for name, section in Settings.__annotations__.items()
}
FIELD_NAMES = {key: field for field, key in RENAMED_KEYS.items()}
VARIABLES = {f"{PREFIX}{section}_{key}".upper(): (section, key) for section, keys in SECTIONS.items() for key in keys}
STRINGS = tuple[str, ...]
TYPE_NAMES = {str: "a string", int: "an integer", float: "a number", STRINGS: "a list of strings"}


def load_settings(path: Path, variables: Mapping[str, str], other_variables: Sequence[str]) -> Settings:
    """Return the defaults, overridden by the file at `path` and then by `variables`. Raises BAD-SETTING.

    `other_variables` are valid names outside the schema.
    """
    values = _validate_values(_read_file(path), lambda section, key: f"{key} under [{section}] in {path}", path)
    overrides: Values = {}
    for name, text in variables.items():
        if name in VARIABLES:
            section, key = VARIABLES[name]
            overrides.setdefault(section, {})[key] = _parse_variable(text, SECTIONS[section][key])
        else:
            _reject_misspelt_variable(name, other_variables)
    for section, table in _validate_values(
        overrides, lambda section, key: f"{PREFIX}{section}_{key}".upper(), path
    ).items():
        values.setdefault(section, {}).update(table)
    sections = {
        name: Settings.__annotations__[name](**{FIELD_NAMES.get(key, key): value for key, value in table.items()})
        for name, table in values.items()
    }
    return Settings(**sections)


def _read_file(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise WholesumError("BAD-SETTING", f"{path} is not valid TOML: {error}.", "Correct that line.") from error


def _parse_variable(text: str, type_: Any) -> Any:
    if type_ == STRINGS:
        return [part.strip() for part in text.split(",") if part.strip()]
    with suppress(ValueError):
        return type_(text)
    return text


def _validate_values(document: dict[str, Any], describe_setting: Callable[[str, str], str], path: Path) -> Values:
    values = {}
    for section, table in document.items():
        if section not in SECTIONS or not isinstance(table, dict):
            raise _describe_section_error(section, table, path)
        values[section] = _validate_section(section, table, describe_setting)
    return values


def _validate_section(
    section: str, table: dict[str, Any], describe_setting: Callable[[str, str], str]
) -> dict[str, Any]:
    # Importing pydantic takes 17 ms, which would put `status` at 4.5 times importing click. Its goal is 4 times.
    if all(_needs_no_conversion(value, SECTIONS[section].get(key)) for key, value in table.items()):
        return table
    from pydantic import ValidationError

    from wholesum.common.settings_models import create_section_model

    try:
        return create_section_model(section, tuple(SECTIONS[section].items())).parse_obj(table).dict(exclude_unset=True)
    except ValidationError as error:
        detail = error.errors()[0]
        key = str(detail["loc"][0])
        raise _describe_key_error(section, key, detail["type"], describe_setting(section, key)) from None


def _needs_no_conversion(value: Any, type_: Any) -> bool:
    return type(value) is type_ and (type_ is str or value >= 0)


def _describe_key_error(section: str, key: str, error_type: str, location: str) -> WholesumError:
    if key not in SECTIONS[section]:
        return WholesumError("BAD-SETTING", f"{location} is not a setting.", _build_key_hint(key, section))
    problem = "must be 0 or more" if error_type == "value_error.number.not_ge" else "has the wrong type"
    return WholesumError("BAD-SETTING", f"{location} {problem}.", f"Give {TYPE_NAMES[SECTIONS[section][key]]}.")


def _describe_section_error(name: str, value: object, path: Path) -> WholesumError:
    if name in SECTIONS:
        return WholesumError(
            "BAD-SETTING", f"{name} in {path} has the wrong type.", f"Write it as a section: [{name}]."
        )
    if isinstance(value, dict):
        hint = f"Did you mean [{_find_nearest(name, SECTIONS)}]?"
        return WholesumError("BAD-SETTING", f"[{name}] in {path} is not a section.", hint)
    return WholesumError("BAD-SETTING", f"{name} in {path} is outside any section.", _build_key_hint(name))


def _build_key_hint(key: str, section: str = "") -> str:
    """Name the nearest key of any section, and prefer `section` where several have it."""
    sections = {name: owner for owner, keys in SECTIONS.items() for name in keys}
    sections |= dict.fromkeys(SECTIONS.get(section, ()), section)
    own_matches = [] if key in sections else get_close_matches(key.lower(), SECTIONS.get(section, ()), 1)
    nearest = own_matches[0] if own_matches else _find_nearest(key, sections)
    return f"Did you mean {nearest} under [{sections[nearest]}]?"


def _find_nearest(name: str, candidates: Iterable[str]) -> str:
    return get_close_matches(name.lower(), candidates, 1, cutoff=0)[0]


def _reject_misspelt_variable(name: str, other_variables: Sequence[str]) -> None:
    suffix = name.removeprefix(PREFIX).lower()
    # A key without its section is a misspelling too.
    candidates = {key: variable for variable, (_, key) in VARIABLES.items()}
    candidates |= {variable.removeprefix(PREFIX).lower(): variable for variable in (*VARIABLES, *other_variables)}
    cutoff = 0 if suffix.partition("_")[0] in SECTIONS else MIN_VARIABLE_SIMILARITY
    if matches := get_close_matches(suffix, candidates, 1, cutoff):
        raise WholesumError("BAD-SETTING", f"{name} is not a setting.", f"Did you mean {candidates[matches[0]]}?")
