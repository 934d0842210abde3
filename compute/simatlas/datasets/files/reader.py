"""Read a dataset from one table."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from simatlas.core.tasks import Task
from simatlas.datasets import frames
from simatlas.datasets.covariates import read_covariate_columns
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.files.dispatch import ITEM_READERS, LAYOUT_READERS
from simatlas.datasets.files.file_sets import concatenate_tables, find_files
from simatlas.datasets.files.groupings import read_groupings
from simatlas.datasets.files.item_reader import TableEntry
from simatlas.datasets.files.layout import COLUMN_OPTIONS
from simatlas.datasets.files.matrices import align_matrix_tables
from simatlas.datasets.files.roles import Roles
from simatlas.datasets.files.row_filter import filter_rows
from simatlas.datasets.files.splitting import split_contexts
from simatlas.datasets.files.survey import reshape_survey
from simatlas.datasets.files.table import Table
from simatlas.datasets.files.table_reader import read_table
from simatlas.datasets.files.trials import select_trials
from simatlas.datasets.files.unrated_items import read_unrated_stimuli
from simatlas.datasets.files.within import read_within_grouping
from simatlas.resources.cache import compute_cache_key, compute_file_hash
from simatlas.resources.file_entry import FileEntry
from simatlas.resources.paths import is_file_set


class TableDataset(TableEntry):
    """The base class of datasets that are one table."""

    def _read_dataset(self, table: Table, table_name: str) -> Dataset:
        table, entry = filter_rows(table, self.where), self
        if entry.layout == "survey":
            table, entry = reshape_survey(table, entry)
        table, entry = split_contexts(replace(select_trials(table, entry), scale=entry.scale), entry)
        roles = Roles(table, entry.model_dump(include=COLUMN_OPTIONS), entry.split)
        roles.resolve_pos_column()  # first, so that a column of tags is not inferred to hold words
        parsed = next(reader for reader in ITEM_READERS if reader.is_selected(roles, entry)).read_items(roles, entry)
        table.check_columns_present([*roles.assigned.get("rating", []), *roles.assigned.get("choice", [])])
        if parsed.dataset.task.has_options and (entry.scale or entry.pool_orders):
            option = "--scale" if entry.scale else "--pool-orders"
            raise table.create_input_error(f"{option} applies to ratings, not to {parsed.item_description}. Remove it.")
        categories = read_within_grouping(roles, parsed)
        groupings = read_groupings(roles, parsed.item_ids, parsed.pos_tags) | categories
        report = [
            f"{table_name}: {parsed.item_ids.nunique():,} {parsed.item_description} in {self.language}, "
            f"{parsed.summary}",
            f"{len(parsed.item_ids):,} rows; {roles.table.form}",
            *table.notes,
            *roles.describe_assignments(),
            *parsed.notes,
        ]
        return replace(
            parsed.dataset,
            groupings=frames.stack_columns(groupings, "grouping", "subset").astype({"subset": str}),
            item_covariates=read_covariate_columns(roles, parsed.item_ids),
            within_grouping=next(iter(categories), None),
            reading_report=table.format_message("\n  ".join(report)),
        )

    def _reshape_frame(self, table: Table) -> Table:
        return next(filter(None, (reader.reshape_frame(table, self) for reader in LAYOUT_READERS)), table)


class FileDataset(FileEntry, TableDataset):
    """A dataset in one file, or in the files of a directory or a glob."""

    def load_dataset(self) -> Dataset:
        if self.path is None or not is_file_set(self.path):
            path = self.fetch_file()
            return self._read_dataset(self._read_file(path), path.name)
        files = find_files(self.path)
        tables = dict(zip(files, align_matrix_tables([*map(self._read_file, files.values())], self), strict=True))
        return self._read_dataset(concatenate_tables(str(self.path), tables, self), self.name)

    def load_unrated_stimuli(self) -> tuple[pd.DataFrame, pd.Series | None, Task]:
        """Return the result of `read_unrated_stimuli`, in which a list of words is not expanded into pairs."""
        table = filter_rows(self._read_file(self.fetch_file()), self.where)
        roles = Roles(table, self.model_dump(include=COLUMN_OPTIONS), self.split)
        roles.resolve_pos_column()
        return read_unrated_stimuli(roles, self)

    def get_source_hashes(self) -> dict[str, str]:
        if self.path is None or not is_file_set(self.path):
            return super().get_source_hashes()
        # One digest, because provenance is public and a file's name may identify a rater.
        return {
            "file": compute_cache_key({name: compute_file_hash(path) for name, path in find_files(self.path).items()})
        }

    def _read_file(self, path: Path) -> Table:
        tables = (reader.read_file(path, self) for reader in LAYOUT_READERS)
        return next(filter(None, tables), None) or read_table(path, self)
