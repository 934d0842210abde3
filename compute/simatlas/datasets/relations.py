"""Readers of the datasets of Snefjella et al.: relational similarity ratings and the UCLA Verbal Analogy Test."""

import pandas as pd

from simatlas.core.tasks import ANALOGY_TASK, RELATION_TASK
from simatlas.datasets import frames
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.resources.sources import fetch_source

RELATION_TYPES = {
    "1": "class inclusion",
    "2": "part-whole",
    "3": "similar",
    "4": "contrast",
    "5": "attribute",
    "6": "non-attribute",
    "7": "case relation",
    "8": "cause-purpose",
    "9": "space-time",
    "10": "reference",
}
"""SemEval-2012's relation types, by the numeric prefix of a relation code."""

_VAT_RELATION_ALIASES = {"category members": "category", "opposite": "antonym"}


class RelSim(DatasetEntry):
    def load_dataset(self) -> Dataset:
        table = frames.number_items(pd.read_csv(fetch_source("relsim/relsim_mean_ratings.csv"), keep_default_na=False))
        first, second = (table[column].str[:-1].map(RELATION_TYPES) for column in ["relation1", "relation2"])
        groupings = {
            "relation-type": first.where(first == second, "across types"),
            "comparison-type": table["comparison_type"],
        }
        is_reversal = (table["pair1_word1"] == table["pair2_word2"]) & (table["pair1_word2"] == table["pair2_word1"])
        return Dataset(
            self.name,
            RELATION_TASK,
            "en",
            frames.build_rated_items(table[["pair1_word1", "pair1_word2", "pair2_word1", "pair2_word2"]]),
            raters="en",
            rater_groups=frames.build_rater_groups(("en", "en", "at least 10 English speakers for each comparison")),
            ratings=frames.stack_columns({"en": table["mean_rating"]}, "raters", "rating"),
            groupings=frames.stack_columns(groupings, "grouping", "subset"),
            item_sets=frames.build_item_sets({"without-reversals": ~is_reversal}),
        )


class UclaVat(DatasetEntry):
    def load_dataset(self) -> Dataset:
        table = frames.number_items(
            pd.read_excel(fetch_source("ucla-vat/UCLA_VAT.xlsx"), keep_default_na=False, na_values=[""])
        )
        relation = (
            table["Relation"].ffill().str.lower().replace(_VAT_RELATION_ALIASES)
        )  # named on a block's first row only
        return Dataset(
            self.name,
            ANALOGY_TASK,
            "en",
            frames.build_analogy_items(table[["A", "B", "C"]], table[["D", "D'"]], pd.Series(1, index=table.index)),
            groupings=frames.stack_columns({"relation": relation}, "grouping", "subset"),
            person_accuracy=_read_person_accuracy(),
        )


def _read_person_accuracy() -> pd.DataFrame:
    percentages = pd.read_excel(fetch_source("ucla-vat/UCLA_VAT_ind_subj_data.xlsx")).dropna(how="all")
    accuracies = percentages.rename(columns=_VAT_RELATION_ALIASES) / 100
    accuracies["all"] = accuracies.mean(axis="columns")  # each relation has 20 problems
    accuracies["person"] = [str(number) for number in range(1, len(accuracies) + 1)]
    rows = accuracies.melt("person", var_name="subset", value_name="accuracy")
    rows.insert(1, "grouping", rows["subset"].where(rows["subset"] == "all", "relation"))
    return rows
