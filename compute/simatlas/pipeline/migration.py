"""The statistics update, and read access to a results file of any format. Heavy imports wait until they are needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from simatlas_db import migration

_RATER_STATISTICS = {"agreement_ceilings": "source IS NULL", "category_ceilings": "true", "human_accuracy": "true"}
"""By table, the condition on the rows that are computed from single raters' answers."""

# A public copy has an empty `items_key`. It lacks the items of an aggregates-only dataset, and the ratings that would
# reveal a single rater: then an estimate counts more items than can be joined. It also lacks the choice counts of
# a triplet that one person answered. Translations are tested together.
_INCOMPLETE_DATASETS = """
    WITH public_datasets AS (FROM datasets WHERE items_key = ''),
    joinable AS (
        SELECT dataset, raters, model, layer, count(score) AS item_count
        FROM item_scores JOIN ratings USING (dataset, item) SEMI JOIN public_datasets USING (dataset) GROUP BY ALL
    ),
    incomplete AS (
        SELECT dataset FROM public_datasets ANTI JOIN item_rows USING (dataset)
        UNION
        SELECT dataset FROM item_rows JOIN public_datasets USING (dataset) ANTI JOIN choice_counts USING (dataset, item)
        WHERE response_type = 'choice' AND correct IS NULL
        UNION  -- n omits the items that enter no category's mean, so it does not reveal every missing rating
        SELECT dataset FROM item_rows JOIN public_datasets USING (dataset)
        ANTI JOIN ratings USING (dataset, item, raters) WHERE within_grouping IS NOT NULL
        UNION
        SELECT e.dataset FROM estimates e JOIN public_datasets d USING (dataset)
        LEFT JOIN joinable j
        ON (j.dataset, j.raters, j.model) = (e.dataset, e.raters, e.model) AND j.layer IS NOT DISTINCT FROM e.layer
        WHERE d.response_type = 'rating' AND e.n > coalesce(j.item_count, 0)
    )
    SELECT dataset FROM public_datasets
    WHERE dataset IN (FROM incomplete) OR alignment IN (SELECT alignment FROM datasets JOIN incomplete USING (dataset))
"""


def get_readable_path(path: Path) -> Path:
    """Return `path` if it has the current format, else a migrated temporary copy with recomputed statistics."""
    return migration.get_readable_path(path, update_statistics)


def update_statistics(connection: Connection) -> None:
    """Recompute every stale statistic from the stored scores, and then the replication table."""
    from simatlas.stats.replication import update_replication

    query = "SELECT 1 FROM datasets WHERE legacy_statistics IS NOT NULL OR items_key = ''"
    if not connection.execute(query).fetchall():  # neither a migration nor a public copy
        _recompute_statistics(connection)
        update_replication(connection)
        return

    from simatlas.pipeline.item_validation import exclude_known_errors_after_migration

    with _preserve_unrecomputable_statistics(connection):
        exclude_known_errors_after_migration(connection)
        _recompute_statistics(connection)
    with _preserve_withheld_replication_rows(connection):
        update_replication(connection)


def _recompute_statistics(connection: Connection) -> None:
    from simatlas.pipeline.sense_verdicts import update_sense_precision
    from simatlas.pipeline.word_covariates import update_word_covariates
    from simatlas.stats.refresh import refresh_statistics

    update_word_covariates(connection)
    refresh_statistics(connection)
    update_sense_precision(connection)


@contextmanager
def _preserve_withheld_replication_rows(connection: Connection) -> Iterator[None]:
    """Keep the replication rows that count items, for the datasets whose items a public copy lacks."""
    connection.execute("""
        CREATE OR REPLACE TEMP TABLE preserved_replication AS
        FROM replication SEMI JOIN datasets USING (dataset) ANTI JOIN item_rows USING (dataset)
        WHERE model IS NULL AND ours IS NOT NULL
    """)
    yield
    connection.execute("""
        UPDATE replication r SET ours = p.ours, difference = p.difference, verdict = p.verdict, reason = p.reason
        FROM preserved_replication p
        WHERE r.ours IS NULL AND r.model IS NULL
          AND (r.dataset, r.quantity, r.subset, r.published) = (p.dataset, p.quantity, p.subset, p.published)
    """)


@contextmanager
def _preserve_unrecomputable_statistics(connection: Connection) -> Iterator[None]:
    """Keep the stored statistics whose inputs a public copy lacks, and update `datasets.legacy_statistics`."""
    connection.execute(f"CREATE OR REPLACE TEMP TABLE incomplete_datasets AS {_INCOMPLETE_DATASETS}")
    is_incomplete = "dataset IN (FROM incomplete_datasets)"
    is_public = "dataset IN (SELECT dataset FROM datasets WHERE items_key = '')"
    conditions = {"datasets": is_incomplete, "sense_precision": is_incomplete}
    conditions |= {table: f"{condition} AND {is_public}" for table, condition in _RATER_STATISTICS.items()}
    for table, condition in conditions.items():
        connection.execute(f"CREATE OR REPLACE TEMP TABLE preserved_{table} AS FROM {table} WHERE {condition}")
    connection.execute(f"DELETE FROM datasets WHERE {is_incomplete}")  # the update iterates over this table

    yield

    for table, condition in conditions.items():
        connection.execute(f"DELETE FROM {table} WHERE {condition}; INSERT INTO {table} FROM preserved_{table}")
    rated_datasets = " UNION ".join(f"SELECT dataset FROM preserved_{table}" for table in _RATER_STATISTICS)
    connection.execute(f"""
        UPDATE datasets SET legacy_statistics = if(dataset IN ({rated_datasets}), 'raters', NULL)
        WHERE legacy_statistics IS NOT NULL AND NOT {is_incomplete}
    """)
