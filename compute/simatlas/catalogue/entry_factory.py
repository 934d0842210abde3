"""Creation of validated entries from catalogue names and settings."""

import pkgutil
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from simatlas.catalogue.model_specs import expand_model_spec
from simatlas.catalogue.sections import SectionName, load_section
from simatlas.core.errors import InputError, format_valid_choices
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.models.model_entry import ModelEntry

_CLASS_FIELDS = {"datasets": "reader", "models": "family"}
_CHECKPOINT_SPECIFIC_FIELDS = {"revision", "description", "citation", "bibtex", "licence", "variant_of"}


def create_dataset_entry(
    name: str, settings: dict[str, Any] | None = None, base_directory: Path = Path()
) -> DatasetEntry:
    """Return the entry of a dataset.

    Args:
        name: The dataset's name. It is a catalogue name unless `settings` has `like` or `reader`.
        settings: Fields that override those of the catalogue.
        base_directory: The directory against which relative paths in `settings` are resolved.

    Raises:
        InputError: The name, the reader or a setting is invalid.
    """
    return _create_entry("datasets", name, settings or {}, base_directory)


def create_model_entry(name: str, settings: dict[str, Any] | None = None, base_directory: Path = Path()) -> ModelEntry:
    """Return the entry of a model, with its nested models and training sets resolved.

    Args:
        name: The model's name. It is a catalogue name unless `settings` has `like`, `spec` or `family`.
        settings: Fields that override those of the catalogue.
        base_directory: The directory against which relative paths in `settings` are resolved.

    Raises:
        InputError: The name, the spec, the family or a setting is invalid.
    """
    return _create_entry("models", name, expand_model_spec(settings or {}, base_directory), base_directory)


_RESOLVER = SimpleNamespace(create_dataset_entry=create_dataset_entry, create_model_entry=create_model_entry)


def _create_entry(section_name: SectionName, name: str, settings: dict[str, Any], base_directory: Path) -> Any:
    section, class_field = load_section(section_name), _CLASS_FIELDS[section_name]
    subject, settings = section_name.removesuffix("s"), dict(settings)
    base_name = settings.pop("like", None if class_field in settings else name)
    if base_name is not None and base_name not in section.entries:
        choices = format_valid_choices(base_name, section.entries)
        raise InputError(f"The catalogue has no {subject} named {base_name!r}. {choices}")
    fields = section.resolve_fields(base_name) if base_name else {}
    if "checkpoint" in settings and settings["checkpoint"] != fields.get("checkpoint"):
        fields = {field: value for field, value in fields.items() if field not in _CHECKPOINT_SPECIFIC_FIELDS}
    fields |= settings | {"name": name}
    if fields[class_field] not in section.classes:
        choices = format_valid_choices(str(fields[class_field]), section.classes)
        raise InputError(f"{subject} {name}: unknown {class_field} {fields[class_field]!r}. {choices}")
    entry_class = pkgutil.resolve_name(section.classes[fields[class_field]])
    return entry_class.parse_fields(fields, f"{subject} {name}", base_directory, resolver=_RESOLVER)
