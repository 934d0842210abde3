"""Readers of word similarity datasets that are published as several files, which `FileDataset` cannot join."""

import zipfile
from collections.abc import Mapping

import pandas as pd

from simatlas.core.tasks import WORD_TASK
from simatlas.datasets import frames
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.datasets.files import cells
from simatlas.datasets.files.roles import PARTS_OF_SPEECH
from simatlas.datasets.rated_dataset import create_rated_dataset
from simatlas.resources.sources import fetch_source

_PAIR_COLUMNS = ["word1", "word2"]


class MultiSimLex(DatasetEntry):
    column: str
    """The language's code in the published files."""

    def load_dataset(self) -> Dataset:
        words = pd.read_csv(fetch_source("multisimlex/translation.csv"), index_col="ID", keep_default_na=False)
        scores = pd.read_csv(fetch_source("multisimlex/scores.csv"), index_col="ID")
        table = words[[f"{self.column} 1", f"{self.column} 2"]].set_axis(_PAIR_COLUMNS, axis="columns")
        # One Estonian pair is empty.
        table = table[table.ne("").all(axis="columns")].map(cells.parse_word, language=self.language)
        table = table.assign(rating=scores[self.column], pos=words["PoS"].map(PARTS_OF_SPEECH)).rename_axis("item")
        return _build_word_pair_dataset(self, table, "native speakers", groupings=("pos",))


class SimVerb(DatasetEntry):
    def load_dataset(self) -> Dataset:
        table = pd.read_csv(
            fetch_source("simverb/SimVerb-3500.txt"), sep="\t", names=[*_PAIR_COLUMNS, "pos", "rating", "relation"]
        )
        # The individual ratings have another row order and the scale 0 to 6. 202 rows have an unlabelled 11th rating.
        individual_ratings = pd.read_csv(
            fetch_source("simverb/SimVerb-3500-ratings.txt"), sep="\t", usecols=range(12), index_col=False
        )
        table = frames.number_items(table.merge(individual_ratings, on=_PAIR_COLUMNS, validate="one_to_one"))
        answers = {column: table[column] * 10 / 6 for column in individual_ratings.columns.drop(_PAIR_COLUMNS)}
        description = "crowd workers; agreement is between each pair's first to tenth ratings, not between ten people"
        return _build_word_pair_dataset(
            self, table.assign(relation=table["relation"].str.lower()), description, answers, ("relation",)
        )


class WordSim353(DatasetEntry):
    def load_dataset(self) -> Dataset:
        with zipfile.ZipFile(fetch_source("wordsim353/wordsim353.zip")) as archive:
            table = frames.number_items(pd.concat(_read_wordsim_subset(archive, name) for name in ["set1", "set2"]))
        answers = dict(table.filter(like="-").items())
        return _build_word_pair_dataset(
            self, table, "13 raters of the first set and 16 of the second", answers, ("set",)
        )


def _read_wordsim_subset(archive: zipfile.ZipFile, name: str) -> pd.DataFrame:
    table = pd.read_csv(archive.open(f"{name}.csv"))
    table.columns = [*_PAIR_COLUMNS, "rating", *(f"{name}-{rater}" for rater in table.columns[3:])]
    return table.assign(set=name)


def _build_word_pair_dataset(
    entry: DatasetEntry,
    table: pd.DataFrame,
    rater_description: str,
    answers: Mapping[str, pd.Series] | None = None,
    groupings: tuple[str, ...] = (),
) -> Dataset:
    """Build a dataset with one rater group from `table`, which has word1, word2, rating and optionally pos."""
    return create_rated_dataset(
        entry,
        WORD_TASK,
        frames.build_rated_items(table[_PAIR_COLUMNS], table.get("pos")),
        table["rating"],
        rater_description,
        answers=frames.stack_columns(answers or {}, "rater", "rating"),
        groupings={name: table[name] for name in groupings},
    )
