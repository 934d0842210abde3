"""Expansion of a series into its members: one model for each value on a numeric axis."""

import glob
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from simatlas.core.errors import InputError
from simatlas.core.settings import Settings
from simatlas.studies.entry_requests import EntryRequest, is_series_table, parse_model_spec

_NUMBER = re.compile(r"\d+(\.\d+)?(e[+-]?\d+)?", re.ASCII)


class _SeriesDefinition(Settings):
    spec: str | Annotated[tuple[str, ...], Field(min_length=1)]
    axis: str = Field(min_length=1)
    values: tuple[Annotated[float, Field(strict=True, allow_inf_nan=False)], ...] = ()


def expand_series(request: EntryRequest) -> list[EntryRequest]:
    """Return the members NAME-VALUE of a series in ascending order, or only `request` if it is not a series.

    Raises:
        InputError: The series is invalid, has no member, or has two members with one value.
    """
    if not is_series_table(request.settings):
        return [request]
    subject, shared_settings = f"series {request.name}", dict(request.settings)
    fields = {key: shared_settings.pop(key) for key in _SeriesDefinition.model_fields if key in shared_settings}
    definition = _SeriesDefinition.parse_fields(fields, subject)
    if isinstance(shared_settings.get("prompt"), list | tuple):
        raise InputError(f"{subject}: prompt cannot be a list. Define one series for each prompt.")
    specs_by_value: dict[float, str] = {}
    for value, spec in _list_members(definition, request.base_directory, subject):
        if value in specs_by_value:
            raise InputError(f"{subject}: {specs_by_value[value]} and {spec} both have the value {value:.15g}.")
        specs_by_value[value] = spec

    members, last_value = [], max(specs_by_value)
    for value, spec in sorted(specs_by_value.items()):
        member = parse_model_spec(spec, request.base_directory).replace_name(f"{request.name}-{value:.15g}")
        labels: dict[str, Any] = {"series": {"name": request.name, "axis": definition.axis, "value": value}}
        if value != last_value:
            labels["variant_of"] = f"{request.name}-{last_value:.15g}"
        members.append(replace(request, name=member.name, settings=member.settings | shared_settings | labels))
    return members


def _list_members(definition: _SeriesDefinition, base_directory: Path, subject: str) -> list[tuple[float, str]]:
    spec, values = definition.spec, definition.values
    if not isinstance(spec, str):
        if len(values) != len(spec):
            raise InputError(f"{subject}: spec has {len(spec)} elements, so values requires {len(spec)} numbers.")
        return list(zip(values, spec, strict=True))
    if spec.count("*") != 1:
        raise InputError(f"{subject}: spec must be a list, or have exactly one * that stands for the number.")
    if values:
        return [(value, spec.replace("*", f"{value:.15g}")) for value in values]
    return [(float(text), spec.replace("*", text)) for text in _match_wildcard(spec, base_directory, subject)]


def _match_wildcard(spec: str, base_directory: Path, subject: str) -> list[str]:
    """Return the text that `*` matches in each existing path. Any other character is literal."""
    head, _, tail = spec.partition(":")[2].partition("*")
    pattern = Path(f"{head}*{tail.partition('#')[0]}").expanduser()
    prefix, _, suffix = str(pattern).partition("*")
    paths = sorted(glob.glob(f"{glob.escape(prefix)}*{glob.escape(suffix)}", root_dir=base_directory))  # noqa: PTH207
    if not paths:
        raise InputError(f"{subject}: no path matches {pattern}. For revisions on the hub, list the numbers in values.")
    texts = [path.removeprefix(prefix).removesuffix(suffix) for path in paths]
    for path, text in zip(paths, texts, strict=True):
        if not _NUMBER.fullmatch(text):
            raise InputError(f"{subject}: in {path}, * matches {text!r}, which is not a number. List them in values.")
    return texts
