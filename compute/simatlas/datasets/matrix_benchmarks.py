"""Readers of the published similarity matrices."""

import re
import zipfile
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from simatlas.core.tasks import WORD_TASK
from simatlas.datasets import frames
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.datasets.rated_dataset import create_rated_dataset
from simatlas.resources.sources import fetch_source

_PAIR_COLUMNS = ["word1", "word2"]
_LEUVEN_SCALE = (1, 20)


class Things48(DatasetEntry):
    def load_dataset(self) -> Dataset:
        from scipy.io import loadmat

        words = np.array([cell.item() for cell in loadmat(fetch_source("things/words48.mat"))["words48"].ravel()])
        dissimilarities = loadmat(fetch_source("things/RDM48_triplet.mat"))["RDM48_triplet"]
        rows, columns = np.triu_indices(len(words), 1)
        table = pd.DataFrame(
            {"word1": words[rows], "word2": words[columns], "rating": 1 - dissimilarities[rows, columns]}
        )
        return _build_dataset(self, frames.number_items(table), "en", "crowd workers who saw pictures of the objects")


class Leuven(DatasetEntry):
    """The Dutch ratings, with the labels of the entry's language."""

    def load_dataset(self) -> Dataset:
        pattern = re.compile(rf"dutch_data/{self.language}/pairwise_similarities/(\w+)/respondents/\w+_(\d+)\.csv")
        with zipfile.ZipFile(fetch_source("leuven/dutch_data.zip")) as archive:
            matches = sorted(filter(None, map(pattern.fullmatch, archive.namelist())), key=lambda match: match[0])
            answers = pd.concat(_read_leuven_answers(archive, match) for match in matches)
        keys = ["category", *_PAIR_COLUMNS]
        table = answers.groupby(keys, as_index=False)["rating"].mean()
        # A parenthesis gives the Dutch word where two have one translation, as in `truck (camion)`.
        words = table[_PAIR_COLUMNS].replace({r" \(.+\)$": "", r"[()]": ""}, regex=True)
        table, words = (frames.number_items(rows[words["word1"] != words["word2"]]) for rows in (table, words))
        answers = answers.merge(table[keys].reset_index(), on=keys).assign(raters="nl")
        dataset = _build_dataset(
            self, table.assign(**words), "nl", "Dutch speakers, in a separate group for each category"
        )
        return replace(dataset, answers=answers[["item", "raters", "rater", "rating"]])


class SpaVerb(DatasetEntry):
    def load_dataset(self) -> Dataset:
        table = pd.read_csv(fetch_source("spa-verb/SpA-Verb.txt"), sep="\t", keep_default_na=False)
        table = frames.number_items(table.set_axis([*_PAIR_COLUMNS, "rating"], axis="columns"))
        classes: dict[frozenset[str], str | None] = {}
        for line in filter(str.strip, fetch_source("spa-verb/17verb-classes.txt").read_text("utf-8").splitlines()):
            number, *verbs = line.split()
            for pair in map(frozenset, combinations(verbs, 2)):
                # The file has one distance for a pair of two classes, and does not say on which class's scale.
                classes[pair] = None if pair in classes else f"class {int(number):02}"
        categories = [classes[frozenset(pair)] for pair in table[_PAIR_COLUMNS].to_numpy()]
        table = table.assign(rating=-table["rating"], category=categories, pos="V")
        return _build_dataset(self, table, "en", "English speakers who arranged each class of verbs on a screen")


def _read_leuven_answers(archive: zipfile.ZipFile, match: re.Match[str]) -> pd.DataFrame:
    """Return one rater's answers in one category. A matrix with a value off the scale is corrupt, and gives none."""
    matrix = pd.read_csv(archive.open(match[0]), index_col=0)
    rows, columns = np.triu_indices(len(matrix), 1)
    words, ratings = matrix.index.to_numpy(), matrix.to_numpy(float)[rows, columns]
    labels = {"category": match[1].replace("_", " "), "rater": f"{match[1]}-{match[2]}"}
    answers = pd.DataFrame({"word1": words[rows], "word2": words[columns], "rating": ratings} | labels).dropna()
    return answers if answers["rating"].between(*_LEUVEN_SCALE).all() else answers.iloc[:0]


def _build_dataset(entry: DatasetEntry, table: pd.DataFrame, rater_language: str, rater_description: str) -> Dataset:
    """Build a dataset from the columns word1, word2, rating and optionally pos and category."""
    categories = dict(table.filter(["category"]).items())
    items = frames.build_rated_items(table[_PAIR_COLUMNS], table.get("pos"))
    dataset = create_rated_dataset(
        entry, WORD_TASK, items, table["rating"], rater_description, rater_language=rater_language, groupings=categories
    )
    return replace(dataset, within_grouping="category" if categories else None)
