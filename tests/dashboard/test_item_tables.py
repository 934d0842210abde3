"""The percentiles and the largest gaps on the item pages, against SciPy and pandas."""

import pandas as pd
import pytest
from scipy.stats import rankdata

from simatlas_dashboard.blocks import Table
from simatlas_dashboard.pages import PAGES
from simatlas_dashboard.results_reader import ResultsReader
from simatlas_db.reading import open_database


def compute_percentiles(values):
    """The mean of the share of other values below, and of the share of all values at or below."""
    below, at_or_below = rankdata(values, "min") - 1, rankdata(values, "max")
    return pd.Series(50 * (below / (len(values) - 1) + at_or_below / len(values)), values.index)


def get_table_rows(connection, slug, title, **selection):
    view = next(page for page in PAGES if page.slug == slug).build_view(ResultsReader(connection), selection)
    table = next(block for block in view.blocks if isinstance(block, Table) and title in block.title)
    return pd.DataFrame(table.rows.records)


def test_largest_misses_of_each_layer_are_the_largest_gaps_in_percentile(large_database):
    connection = open_database(large_database)
    rows = get_table_rows(connection, "items", "largest misses", dataset="pairs", model="deep", raters="en")
    scores = connection.sql("""
        SELECT item, layer, score, rating FROM item_scores JOIN item_ratings USING (dataset, item)
        WHERE dataset = 'pairs' AND model = 'deep' AND raters = 'en' AND score IS NOT NULL
    """).df()
    for layer in range(4):
        percentiles = scores[scores["layer"] == layer].set_index("item")[["rating", "score"]].apply(compute_percentiles)
        listed = rows[rows["layer"] == layer]
        actual = listed[["people_percentile", "model_percentile"]].to_numpy()
        assert actual == pytest.approx(percentiles.loc[listed["item"]].to_numpy(), abs=0.0501)
        largest_gaps = (percentiles["rating"] - percentiles["score"]).abs().nlargest(10).to_numpy()
        assert abs(actual[:, 0] - actual[:, 1]) == pytest.approx(largest_gaps, abs=0.101)


def test_disagreements_with_each_model_are_the_largest_gaps_in_percentile(large_database):
    connection = open_database(large_database)
    rows = get_table_rows(connection, "compare", "disagrees most", dataset="pairs", model="deep")
    scores = connection.sql("FROM held_out_scores WHERE dataset = 'pairs'").df()
    percentiles = scores.pivot(index="item", columns="model", values="value").apply(compute_percentiles)
    for other in ("flat", "shallow"):
        listed = rows[rows["second_model"] == other]
        actual = listed[["first", "second"]].to_numpy()
        assert actual == pytest.approx(percentiles.loc[listed["item"], ["deep", other]].to_numpy(), abs=0.0501)
        largest_gaps = (percentiles["deep"] - percentiles[other]).abs().nlargest(10).to_numpy()
        assert abs(actual[:, 0] - actual[:, 1]) == pytest.approx(largest_gaps, abs=0.101)
