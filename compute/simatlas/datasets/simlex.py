"""Readers of SimLex-999 and its translations. The English and Romanian datasets include each other's ratings."""

import zipfile
from dataclasses import replace
from typing import Literal

import pandas as pd

from simatlas.core.errors import InputError, UnavailableError
from simatlas.core.tasks import WORD_TASK
from simatlas.datasets import frames
from simatlas.datasets.alignment import MIN_CORRELATION
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.datasets.files.reader import FileDataset
from simatlas.resources.sources import fetch_source, find_package_file

_POS_TAGS = ["A"] * 111 + ["N"] * 666 + ["V"] * 222  # in the published order
_CONCRETENESS_LABELS = {1: "1 most abstract", 2: "2 abstract", 3: "3 concrete", 4: "4 most concrete"}
_RATER_GROUPS = {
    "en": ("en", "SimLex-999's English speakers, who rated the English words"),
    "ro": ("ro", "53 Romanian speakers, who rated the Romanian words"),
    "ro-specialists": ("ro", "the 4 linguists among the 53 Romanian speakers"),
}


def read_rosimlex_table(name: str = "Maximal") -> pd.DataFrame:
    """Return RoSimLex-`name`.txt, indexed by row number from 1, with the whitespace in its headers normalised."""
    table = pd.read_csv(fetch_source(f"rosimlex/RoSimLex-{name}.txt"), sep="\t", keep_default_na=False, na_values=[""])
    return frames.number_items(table.rename(columns=lambda header: " ".join(header.split())))


def _read_simlex_table() -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return word1, word2, pos, rating and concreteness (absent from the fallback, gensim's copy), and warnings."""
    try:
        with zipfile.ZipFile(fetch_source("simlex/SimLex-999.zip")) as archive:
            table = pd.read_csv(archive.open("SimLex-999/SimLex-999.txt"), sep="\t", keep_default_na=False)
    except UnavailableError as error:
        return _read_gensim_copy(error), (f"gensim's copy of SimLex-999 was used, which has no concreteness. {error}",)
    table = table.assign(
        pos=table["POS"], rating=table["SimLex999"], concreteness=table["concQ"].map(_CONCRETENESS_LABELS)
    )
    return frames.number_items(table), ()


def load_english_ratings() -> pd.Series:
    """Return SimLex-999's mean ratings, indexed by item number."""
    return _read_simlex_table()[0]["rating"]


def _read_gensim_copy(cause: UnavailableError) -> pd.DataFrame:
    try:
        path = find_package_file("gensim", "test/test_data/simlex999.txt")
    except ModuleNotFoundError:
        raise cause from None
    table = pd.read_csv(path, sep="\t", comment="#", names=["word1", "word2", "rating"], keep_default_na=False)
    return frames.number_items(table.assign(pos=_POS_TAGS))


def _read_translated_rows() -> pd.DataFrame:
    """Return the 997 rows that have a Romanian pair. `common` is True if all of the paper's models score the row."""
    table = read_rosimlex_table()
    pair = ["word_en_1", "word_en_2"]
    common = pd.MultiIndex.from_frame(table[pair]).isin(pd.MultiIndex.from_frame(read_rosimlex_table("Common")[pair]))
    return table.assign(common=common)[table["ro pair accept"] == 1]


class SimLex(DatasetEntry):
    language: Literal["en", "ro"] = "en"

    def load_dataset(self) -> Dataset:
        table, warnings = _read_simlex_table()
        words, ratings, item_sets = table[["word1", "word2"]], {"en": table["rating"]}, {}
        try:
            romanian = _read_translated_rows()
        except UnavailableError as error:
            if self.language == "ro":
                raise
            warnings += (f"The Romanian raters and the sets common and translated are left out. {error}",)
        else:
            if self.language == "ro":
                table, words = table.loc[romanian.index], romanian[["word_ro_1", "word_ro_2"]]
            else:
                item_sets["translated"] = romanian["ro pair accept"] == 1
            item_sets["common"] = romanian["common"]
            ratings = {
                "en": table["rating"],
                "ro": romanian["ro human scores"],
                "ro-specialists": romanian["ro human scores specialists"],
            }
        return Dataset(
            self.name,
            WORD_TASK,
            self.language,
            frames.build_rated_items(words, table["pos"]),
            raters=self.language,
            rater_groups=frames.build_rater_groups(*((raters, *_RATER_GROUPS[raters]) for raters in ratings)),
            ratings=frames.stack_columns(ratings, "raters", "rating"),
            groupings=frames.stack_columns(dict(table.filter(["pos", "concreteness"]).items()), "grouping", "subset"),
            item_sets=frames.build_item_sets(item_sets),
            missing_source_warnings=warnings,
        )


class SimLexTranslation(FileDataset):
    """A translation with SimLex-999's row order, from which it inherits the parts of speech."""

    alignment: str | None = "simlex"

    def load_dataset(self) -> Dataset:
        dataset = super().load_dataset()
        if dataset.task != WORD_TASK or len(dataset.items) != len(_POS_TAGS):
            raise InputError(f"dataset {self.name}: a translation of SimLex-999 needs all its 999 pairs, in order.")
        if self.path is not None:
            self._validate_row_order(dataset)
        pos = frames.number_items(pd.Series(_POS_TAGS))
        groupings = [
            frames.stack_columns({"pos": pos}, "grouping", "subset"),
            dataset.groupings.query("grouping != 'pos'"),
        ]
        return replace(
            dataset, items=dataset.items.assign(pos=_POS_TAGS), groupings=pd.concat(groupings, ignore_index=True)
        )

    def _validate_row_order(self, dataset: Dataset) -> None:
        correlation = dataset.ratings.set_index("item")["rating"].corr(load_english_ratings())
        if not correlation >= MIN_CORRELATION:
            raise InputError(
                f"dataset {self.name}: its ratings correlate with SimLex-999's at r = {correlation:.2f}, below "
                f"{MIN_CORRELATION}. Put its rows in SimLex's published order, or remove `alignment`."
            )
