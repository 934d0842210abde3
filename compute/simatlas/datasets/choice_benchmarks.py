"""Readers of the published choice data: the THINGS triplets and the Dutch children's analogies."""

import pandas as pd

from simatlas.core.tasks import ANALOGY_TASK, TRIPLET_TASK
from simatlas.datasets import frames
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.datasets.triplet_frames import build_triplet_tables
from simatlas.resources.sources import fetch_source

THINGS_WORD_COLUMNS = ["word0", "word1", "word2"]
DUTCH_STEM_COLUMNS = ["A", "B", "C"]
DUTCH_OPTION_COLUMNS = ["D", "Ans1", "Ans2", "Ans3", "Ans4"]
"""The correct option is first."""


def read_things_triplets() -> pd.DataFrame:
    """Return the triplets' words, their choice counts, and GPT-4's choice as a position from 0."""
    return pd.read_csv(fetch_source("things/testset2_chat_gpt-4_chain_0.csv"), keep_default_na=False)


def read_things_words() -> pd.Series:
    """Return the name of each THINGS object, in the row order of the SPoSE embedding. Homographs repeat."""
    return pd.read_csv(fetch_source("things/things_concepts.tsv"), sep="\t", keep_default_na=False)["Word"]


def read_dutch_analogies() -> pd.DataFrame:
    """Return the authors' table, indexed by item number."""
    path = fetch_source("dutch-analogies/va_kids_vs_llms_ABC_results_selection.csv")
    return frames.number_items(pd.read_csv(path, keep_default_na=False, na_values=["NA"]))


class ThingsTriplets(DatasetEntry):
    def load_dataset(self) -> Dataset:
        table, names = read_things_triplets(), read_things_words()
        words = table[THINGS_WORD_COLUMNS]
        tables = build_triplet_tables(words.to_numpy(), table[["im0_chosen", "im1_chosen", "im2_chosen"]].to_numpy())
        has_homograph = words.isin(set(names[names.duplicated()])).any(axis="columns").set_axis(tables.item_ids)
        return Dataset(
            self.name,
            TRIPLET_TASK,
            "en",
            tables.items.assign(pos="N"),
            raters="en",
            rater_groups=frames.build_rater_groups(("en", "en", "crowd workers who saw pictures of the objects")),
            item_sets=frames.build_item_sets({"without-homographs": ~has_homograph}),
            choice_counts=tables.choice_counts,
        )


class DutchAnalogies(DatasetEntry):
    def load_dataset(self) -> Dataset:
        table = read_dutch_analogies()
        groupings = {
            "relation-type": table["type_relation_jones"],
            "semantic-distance": table["semantic_distance_near_far"],
            "distractor-salience": table["distractor_salience_high_low"],
        }
        correct = pd.Series(1, index=table.index)
        return Dataset(
            self.name,
            ANALOGY_TASK,
            "nl",
            frames.build_analogy_items(table[DUTCH_STEM_COLUMNS], table[DUTCH_OPTION_COLUMNS], correct),
            groupings=frames.stack_columns(groupings, "grouping", "subset"),
            item_accuracy=table["prob_correct_children"].rename("accuracy").reset_index(),
        )
