"""Reads a stored dataset's judgments and scores as arrays with one row per item."""

import numpy as np
import pandas as pd

from simatlas.core.items import WORD_COLUMNS
from simatlas.core.tasks import get_task
from simatlas.datasets.analysis import MAXIMAL_ITEM_SET, Analysis
from simatlas.stats.judgments import WHOLE, Judgments, assign_clusters
from simatlas.stats.rater_panel import RaterPanel
from simatlas_db.writing import Connection


def read_judgments(connection: Connection, dataset: str) -> Judgments:
    """Read the items, ratings, subsets and analysis settings of the stored `dataset`."""

    def read_rows(table: str) -> pd.DataFrame:
        return connection.execute(f"FROM {table} WHERE dataset = ? ORDER BY ALL", [dataset]).df()

    dataset_row = read_rows("datasets").iloc[0]
    analysis, task = Analysis.model_validate_json(dataset_row["analysis"]), get_task(dataset_row["task"])
    first_rows = "SELECT min(row_id) FROM item_rows WHERE dataset = $1 GROUP BY item"
    query = f"SELECT item, {', '.join(WORD_COLUMNS[: task.stimulus_count])} FROM items WHERE dataset = $1"
    query += f" AND row_id IN ({first_rows})" if task.has_options else ""
    items = connection.execute(f"{query} ORDER BY item", [dataset]).df().set_index("item")
    index = items.index
    ratings = read_rows("ratings").pivot(index="item", columns="raters", values="rating").reindex(index)
    if task.has_options:
        query = "SELECT item, sum(n_choices) AS weight FROM choice_counts WHERE dataset = ? GROUP BY item"
        weights = connection.execute(query, [dataset]).df().set_index("item")["weight"].astype(float)
        ratings = weights.reindex(index, fill_value=1.0).to_frame(dataset_row["raters"])
    groups, sets = read_rows("groupings").groupby(["grouping", "subset"]), read_rows("item_sets").groupby("item_set")
    return Judgments(
        items=index,
        ratings=ratings,
        subsets={WHOLE: np.ones(len(index), bool)} | {key: index.isin(group["item"]) for key, group in groups},
        item_sets={MAXIMAL_ITEM_SET: np.ones(len(index), bool)}
        | {key: index.isin(group["item"]) for key, group in sets},
        clusters=assign_clusters(items, task),
        task=task,
        raters=dataset_row["raters"],
        item_set=dataset_row["item_set"],
        metric=dataset_row["metric"],
        resamples=analysis.resamples,
        seed=analysis.seed,
        panels=read_panels(connection, dataset, ratings, analysis.seed),
        within=dataset_row["within_grouping"] if pd.notna(dataset_row["within_grouping"]) else None,
    )


def read_panels(connection: Connection, dataset: str, ratings: pd.DataFrame, seed: int) -> dict[str, RaterPanel]:
    """Read the answers of each group in `ratings` (items × groups) that has several raters in `dataset`."""
    query = "SELECT raters, item, rater, rating FROM answers WHERE dataset = ? ORDER BY ALL"
    return {
        str(name): RaterPanel(str(name), answers.drop(columns="raters"), ratings[name], seed)
        for name, answers in connection.execute(query, [dataset]).df().groupby("raters")
        if name in ratings and answers["rater"].nunique() > 1
    }


def read_scores(connection: Connection, dataset: str, model: str, judgments: Judgments) -> pd.DataFrame:
    """Return the scores as items × layers, whose one column is labelled NaN for a model without layers.

    With options, an item's value is its credit: the share of people's choices that went to the highest-scored option
    or, with an answer key, 1 if that option is correct. Tied options are averaged. Every option must have a score.
    """
    source = "scores JOIN item_rows USING (dataset, row_id) WHERE dataset = ? AND model = ?"
    query = f"SELECT item, layer, score FROM {source}"
    if judgments.task.has_options:
        options = "scores JOIN item_rows USING (dataset, row_id) LEFT JOIN choice_counts USING (dataset, item, option)"
        query = f"""
            SELECT item, layer,
                   CASE WHEN count(score) = count(*) THEN avg(weight) FILTER (score = best) / sum(weight) END AS score
            FROM (
                SELECT item, layer, score, coalesce(n_choices, correct::INTEGER) AS weight,
                       max(score) OVER (PARTITION BY item, layer) AS best
                FROM {options} WHERE dataset = ? AND model = ?
            ) GROUP BY item, layer
        """
    rows = connection.execute(query, [dataset, model]).df().astype({"layer": float, "score": float})
    layer_indices, layers = pd.factorize(rows["layer"], sort=True, use_na_sentinel=False)
    scores = np.full((len(layers), len(judgments.items)), np.nan)
    scores[layer_indices, judgments.items.get_indexer(rows["item"])] = rows["score"]
    return pd.DataFrame(scores.T, index=judgments.items, columns=layers, copy=False)
