"""The pydantic models that validate the sections of `settings_schema.Settings`."""

from functools import cache
from typing import Any

from pydantic import BaseModel, Extra, StrictStr, confloat, conint, create_model, validator

PYDANTIC_TYPES = {
    str: StrictStr,
    int: conint(strict=True, ge=0),
    float: confloat(strict=True, ge=0),
    tuple[str, ...]: tuple[StrictStr, ...],
}


class SectionModel(BaseModel, extra=Extra.forbid):
    """The base class of the models that validate one section."""

    @validator("*", pre=True)
    def _convert_integer(cls, value: object, field: Any) -> object:
        """A strict float would reject `timeout_seconds = 5`."""
        return float(value) if type(value) is int and issubclass(field.type_, float) else value


@cache
def create_section_model(section: str, types: tuple[tuple[str, Any], ...]) -> type[SectionModel]:
    """Return the model of `section`, such as "http". `types` pairs each of its keys with a Python type."""
    fields: dict[str, Any] = {key: (PYDANTIC_TYPES[type_], None) for key, type_ in types}
    return create_model(section, __base__=SectionModel, **fields)
