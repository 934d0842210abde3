"""Readers of the published datasets of words in context."""

import csv
from collections.abc import Mapping

import numpy as np
import pandas as pd

from simatlas.core.items import Stimulus
from simatlas.core.tasks import CONTEXT_TASK
from simatlas.datasets import frames
from simatlas.datasets.dataset import CONTEXT_ORDER_GROUPING, CONTEXT_ORDER_SUBSETS, Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.datasets.files.targets import locate_targets, parse_context
from simatlas.datasets.rated_dataset import create_rated_dataset
from simatlas.resources.sources import fetch_source

_SENSE_LABELS = {True: "same sense", False: "different senses"}


class RawC(DatasetEntry):
    def load_dataset(self) -> Dataset:
        table = frames.number_items(pd.read_csv(fetch_source("raw-c/raw-c.csv")))
        trials = pd.read_csv(fetch_source("raw-c/normed_critical.csv"))
        trials = trials.drop(columns="item").merge(table[["word", "version"]].reset_index(), validate="many_to_one")
        stimuli = _locate_shared_target(table["string"], table[["sentence1", "sentence2"]], self.language)
        return _build_dataset(
            self,
            frames.build_context_items(stimuli, table["Class"]),
            table["mean_relatedness"],
            {
                "sense": table["same"].map(_SENSE_LABELS),
                "ambiguity": table["ambiguity_type"].str.lower(),
                "pos": table["Class"],
            },
            trials.rename(columns={"subject": "rater", "relatedness": "rating"}),
        )


class SawC(DatasetEntry):
    def load_dataset(self) -> Dataset:
        sentence_columns = ["Sentence_1", "Sentence_2"]

        def read_with_pair_key(source: str) -> pd.DataFrame:
            rows = pd.read_csv(fetch_source(source))  # the order of the two sentences differs between the files
            return rows.assign(pair=list(map(frozenset, rows[sentence_columns].to_numpy())))

        table = frames.number_items(read_with_pair_key("saw-c/sawc_avg_relatedness.csv"))
        trials = read_with_pair_key("saw-c/sawc_relatedness_full_critical_data.csv")
        trials = trials.merge(table[["pair"]].reset_index(), validate="many_to_one")
        # The ratings files omit the final full stop, which the authors' models were given.
        stimuli = _locate_shared_target(table["Word"], table[sentence_columns] + ".", self.language)
        return _build_dataset(
            self,
            frames.build_context_items(stimuli, pd.Series("N", table.index)),
            table["mean_relatedness"],
            {"sense": table["Same_sense"].eq("Same Sense").map(_SENSE_LABELS)},
            trials.rename(columns={"Participant": "rater", "Response": "rating"}),
        )


class CoSimLex(DatasetEntry):
    """Row k of the file gives the items 2k − 1 and 2k, one for each of its paragraphs."""

    def load_dataset(self) -> Dataset:
        path = fetch_source(f"cosimlex/cosimlex_{self.language}.csv")
        table = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
        rows = []
        for row in table.to_dict("records"):
            for number in (1, 2):
                forms = [row[f"word{position}_context{number}"] for position in (1, 2)]
                first, second = locate_targets(
                    parse_context(row[f"context{number}"], self.language), forms, 2, self.language
                )
                rows.append(
                    [
                        Stimulus(row["word1"], first.context, first.span),
                        Stimulus(row["word2"], second.context, second.span),
                    ]
                )
        return _build_dataset(
            self,
            frames.build_context_items(frames.number_items(pd.DataFrame(rows))),
            frames.number_items(pd.Series(table[["sim1", "sim2"]].to_numpy(float).ravel())),
            {CONTEXT_ORDER_GROUPING: frames.number_items(pd.Series(np.tile(CONTEXT_ORDER_SUBSETS, len(table))))},
        )


def _locate_shared_target(words: pd.Series, sentences: pd.DataFrame, language: str) -> pd.DataFrame:
    rows = [
        [locate_targets(parse_context(sentence, language), [word], 1, language)[0] for sentence in pair]
        for word, pair in zip(words, sentences.to_numpy(), strict=True)
    ]
    return pd.DataFrame(rows, index=words.index)


def _build_dataset(
    entry: DatasetEntry,
    items: pd.DataFrame,
    ratings: pd.Series,
    groupings: Mapping[str, pd.Series],
    trials: pd.DataFrame | None = None,
) -> Dataset:
    """`ratings` and `groupings` are indexed by item. `trials` has the columns item, rater and rating."""
    answers = None if trials is None else trials.astype({"rater": str})
    description = "raters known only by their mean" if answers is None else f"{answers['rater'].nunique()} raters"
    return create_rated_dataset(entry, CONTEXT_TASK, items, ratings, description, answers=answers, groupings=groupings)
