"""Validated settings and their field types."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from simatlas.core.errors import InputError, format_valid_choices
from simatlas.core.tasks import Task, get_task


def _resolve_user_path(path: Path, info: ValidationInfo) -> Path:
    return ((info.context or {}).get("base_directory", Path()) / path.expanduser()).absolute()


UserPath = Annotated[Path, AfterValidator(_resolve_user_path)]
"""A user's file. In a study file, a relative path is resolved against the study's directory."""


def _validate_language(code: str) -> str:
    if not re.fullmatch("[A-Za-z]{2,3}", code):
        raise ValueError(f"{code!r} is not a language code. Give two or three letters, such as en or ro.")
    return code.lower()


Language = Annotated[str, AfterValidator(_validate_language)]


TaskSetting = Annotated[Task, PlainValidator(get_task), PlainSerializer(str)]
"""A task, given and serialised by its name."""


class Settings(BaseModel):
    """Validated, immutable settings. An unknown field is rejected, with the valid ones listed."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_fields(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and (unknown := sorted(fields.keys() - cls.model_fields.keys())):
            raise ValueError(f"unknown setting {unknown[0]!r}. {format_valid_choices(unknown[0], cls.model_fields)}")
        return fields

    @classmethod
    def parse_fields(cls, fields: dict[str, Any], subject: str, base_directory: Path = Path(), **context: Any) -> Self:
        """Validate `fields` and return the settings.

        Args:
            fields: The values by field name.
            subject: What the settings describe. It is the prefix of an error message.
            base_directory: The directory against which a relative `UserPath` is resolved.
            context: Further values for the pydantic validation context.

        Raises:
            InputError: A field is unknown, missing or invalid.
        """
        try:
            return cls.model_validate(fields, context={"base_directory": base_directory, **context})
        except ValidationError as error:
            messages = []
            for detail in error.errors():
                location, message = ".".join(map(str, detail["loc"])), detail["msg"].removeprefix("Value error, ")
                messages.append(f"{location}: {message}" if location else message)
            raise InputError(f"{subject}: {'; '.join(messages)}") from error
