"""The merging of a run's explicit settings with those stored for a dataset. Only an explicit setting replaces one."""

import json
import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from simatlas.core.errors import InputError
from simatlas.datasets.analysis import Analysis, get_default_settings
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.pipeline.item_keys import compute_item_keys, invert_item_keys, read_item_keys
from simatlas_db.writing import Connection

log = logging.getLogger("simatlas")

Row = dict[str, Any]
_CREDIT_FIELDS = {"title", "question", "description", "citation", "bibtex", "licence"}


@dataclass(frozen=True)
class ResolvedSettings:
    analysis: Analysis
    """Its `exclude.items` are numbers of the current rows."""
    excluded_keys: dict[int, str]
    """For each number that the study gave in `exclude.items`, the key of the item that it denoted."""
    previous_analysis: str | None
    """The stored JSON into which the explicit settings were merged."""


def inherit_credits(entry: DatasetEntry, stored: Row | None) -> DatasetEntry:
    """Return a user's `entry` with the stored value of each credit field that it does not set."""
    if stored is None or "catalogue" in (entry.get_origin(), stored["origin"]):
        return entry
    return entry.model_copy(update={field: stored[field] for field in _CREDIT_FIELDS - entry.model_fields_set})


def resolve_settings(
    connection: Connection,
    entry: DatasetEntry,
    dataset: Dataset,
    explicit_settings: Mapping[str, Any],
    stored_datasets: Mapping[str, Row],
) -> ResolvedSettings:
    """A new dataset is aggregates-only by default if a stored one from the same file is."""
    stored = stored_datasets.get(entry.name)
    stored_settings = json.loads(stored["analysis"]) if stored else {}
    if not stored and "aggregates_only" not in explicit_settings and entry.get_origin() != "catalogue":
        for name, other in stored_datasets.items():
            if other["aggregates_only"] and other["origin"] == entry.get_origin():
                log.info("%s is aggregates-only, like %s from the same file.", entry.name, name)
                stored_settings = {"aggregates_only": True}
    defaults = get_default_settings(entry)
    analysis = Analysis.parse_fields(defaults | stored_settings | dict(explicit_settings), f"dataset {entry.name}")
    previous_analysis = stored["analysis"] if stored else None

    exclusion, is_explicit = analysis.exclude, "exclude" in explicit_settings
    excluded_keys = read_excluded_keys(connection, entry.name)
    if exclusion is None or not (exclusion.items or (excluded_keys and not is_explicit)):
        return ResolvedSettings(analysis, {}, previous_analysis)

    old_keys, new_keys = read_item_keys(connection, entry.name), compute_item_keys(dataset.items)
    if not excluded_keys:  # format 1 stored only the numbers
        stored_items = (stored_settings.get("exclude") or {}).get("items", ())
        excluded_keys = {item: old_keys[item] for item in stored_items if item in old_keys}
    excluded_keys = _apply_spelling_corrections(excluded_keys, old_keys, new_keys)

    if is_explicit and set(exclusion.items) != excluded_keys.keys():
        _check_for_stale_numbers(entry.name, exclusion.items, excluded_keys, new_keys)
        declared_keys = {item: new_keys[item] for item in exclusion.items if item in new_keys}
        return ResolvedSettings(analysis, declared_keys, previous_analysis)

    items = _locate_items(excluded_keys.values(), new_keys)
    if items != sorted(excluded_keys):
        message = "%s was edited, and its exclusion follows the words: exclude.items = %s is now %s."
        log.info(message, entry.name, sorted(excluded_keys), items)
    if set(items) != set(exclusion.items):
        analysis = analysis.model_copy(update={"exclude": exclusion.model_copy(update={"items": tuple(items)})})
    return ResolvedSettings(analysis, excluded_keys, previous_analysis)


def read_excluded_keys(connection: Connection, dataset: str) -> dict[int, str]:
    query = "SELECT declared_item, item_key FROM excluded_items WHERE dataset = ?"
    return dict(connection.execute(query, [dataset]).fetchall())


def _locate_items(keys: Collection[str], item_keys: dict[int, str]) -> list[int]:
    key_set = set(keys)
    return sorted(item for item, key in item_keys.items() if key in key_set)


def _apply_spelling_corrections(
    excluded_keys: dict[int, str], old_keys: dict[int, str], new_keys: dict[int, str]
) -> dict[int, str]:
    """If no row was added, removed or moved, an excluded row whose words were edited stays excluded."""
    new_items = invert_item_keys(new_keys)
    if old_keys.keys() != new_keys.keys() or any(new_items.get(key, item) != item for item, key in old_keys.items()):
        return excluded_keys
    corrections = {key: new_keys[item] for item, key in old_keys.items()}
    return {item: corrections.get(key, key) for item, key in excluded_keys.items()}


def _check_for_stale_numbers(
    dataset: str, declared_items: Collection[int], excluded_keys: dict[int, str], new_keys: dict[int, str]
) -> None:
    """Refuse an edited `exclude.items` that retains a number whose words have since moved to an unlisted row."""
    new_items, previously_excluded = invert_item_keys(new_keys), set(excluded_keys.values())
    for item in sorted(excluded_keys.keys() & set(declared_items)):
        if new_keys.get(item) not in previously_excluded and new_items.get(excluded_keys[item]) not in declared_items:
            raise InputError(
                f"Dataset {dataset}: item {item} in exclude.items no longer has the words that it had when it was "
                f"excluded. The excluded items {sorted(excluded_keys)} are now "
                f"{_locate_items(previously_excluded, new_keys)}. Update the numbers, or run once with "
                "`exclude = false` to reset the exclusion."
            )
