"""Read access to a results database."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import duckdb
import pandas as pd
from duckdb import DuckDBPyConnection as Connection

from simatlas.api import summary
from simatlas.api.errors import convert_database_errors
from simatlas.core.errors import InputError, format_valid_choices
from simatlas.pipeline.migration import get_readable_path
from simatlas_dashboard.blocks import NothingToShowError
from simatlas_db.queries import analyses as analysis_queries
from simatlas_db.queries import covariates as covariate_queries
from simatlas_db.queries import results as result_queries
from simatlas_db.queries.summaries import find_names
from simatlas_db.reading import is_corruption_error, open_database, read_format_version

if TYPE_CHECKING:
    from simatlas.api.publishing import Publication
    from simatlas.pipeline.execution import RunReport
    from simatlas_dashboard.standalone_charts import AltairChart


class Results:
    """The content of a results database. `evaluate_models`, `run_study` and `open_results` create it.

    Each method opens the file anew, so it sees the results of later runs and holds no lock between calls.
    Each raises `DatabaseError` if the file cannot be read, and `InputError` for an unknown model or dataset name.
    """

    def __init__(self, source: Path | bytes, report: "RunReport | None" = None) -> None:
        """`source` is the path or the content of a results file. `report` describes the run that wrote it."""
        self._source = source
        self.report = report

    @property
    def path(self) -> Path | None:
        """The results file, or None if the results are held in memory."""
        return self._source if isinstance(self._source, Path) else None

    def get_leaderboard(self, dataset: str | None = None) -> pd.DataFrame:
        """Return the rows of the view `leaderboard`, in rank order, for `dataset` or for all datasets."""
        with self._open_connection(dataset) as connection:
            return result_queries.get_leaderboard(dataset).fetch_frame(connection)

    def get_item_scores(self, dataset: str | None = None, model: str | None = None) -> pd.DataFrame:
        """Return the rows of the view `item_scores`, optionally restricted to `dataset` and `model`.

        There is one row per item, option, model and layer. A missing score is NaN, with its reason in `missing`.
        """
        with self._open_connection(dataset, model) as connection:
            return result_queries.get_item_scores(dataset, model).fetch_frame(connection)

    def compare_models(self, model_a: str, model_b: str, dataset: str | None = None) -> pd.DataFrame:
        """Return the rows of the view `comparisons` for two models, on `dataset` or on each dataset that they share.

        `difference` is the value of `model_a` minus that of `model_b`, on the items that both score.

        Raises:
            InputError: The models have no stored comparison.
        """
        with self._open_connection(dataset, model_a, model_b) as connection:
            comparisons = result_queries.get_comparisons(dataset, model_a, model_b).fetch_frame(connection)
        if comparisons.empty:
            raise InputError(
                f"There is no comparison of {model_a!r} with {model_b!r} on {dataset or 'any dataset'}. "
                "It requires two different models with results on the same dataset."
            )
        return comparisons

    def get_planned_comparisons(self, dataset: str | None = None) -> pd.DataFrame:
        """Return the rows of the view `planned_comparisons`, for `dataset` or for all datasets."""
        with self._open_connection(dataset) as connection:
            return analysis_queries.get_planned_comparisons(dataset).fetch_frame(connection)

    def get_explained_variance(self, dataset: str | None = None) -> pd.DataFrame:
        """Return each model's share of the explainable variance, on `dataset` or on all with a noise ceiling."""
        with self._open_connection(dataset) as connection:
            return analysis_queries.get_explained_variance(dataset).fetch_frame(connection)

    def get_variance_partition(self, dataset: str | None = None) -> pd.DataFrame:
        """Return the rows of the view `variance_partition`, for `dataset` or for all datasets."""
        with self._open_connection(dataset) as connection:
            return analysis_queries.get_variance_partition(dataset).fetch_frame(connection)

    def get_covariate_effects(self, dataset: str | None = None) -> pd.DataFrame:
        """Return the rows of the view `covariate_effects`, for `dataset` or for all datasets."""
        with self._open_connection(dataset) as connection:
            return covariate_queries.get_covariate_effects(dataset).fetch_frame(connection)

    def get_corrected_language_effects(self, dataset: str | None = None) -> pd.DataFrame:
        """Return the language effects corrected for attenuation, each beside the `uncorrected` difference."""
        with self._open_connection(dataset) as connection:
            return analysis_queries.get_corrected_language_effects(dataset).fetch_frame(connection)

    def project_power(
        self,
        dataset: str | None = None,
        models: Sequence[str] = (),
        *,
        items: Sequence[int] = (),
        raters: Sequence[int] = (),
        stimuli: int | None = None,
        difference: float | None = None,
        margin: float | None = None,
    ) -> pd.DataFrame:
        """Project a pilot's interval width and power to other sizes, as `simatlas power` does.

        Args:
            dataset: The pilot. It may be omitted if the results have one dataset.
            models: Two models to compare, or one. By default each planned comparison, or else the two first-ranked.
            items: Numbers of items. By default 1, 2 and 4 times the pilot's.
            raters: Numbers of raters of each item, with the same default. They require single raters' ratings.
            stimuli: The number of distinct words, word pairs or stems. By default in proportion to the items.
            difference: The true difference, or correlation of one model. By default the pilot's.
            margin: Adds the power of the equivalence test. By default that of the planned comparison.

        Returns:
            One row for each combination of `items` and `raters`, with the columns of `power_projections`.

        Raises:
            InputError: An argument is invalid, or the pilot has no interval.
        """
        from simatlas.api.power import PowerRequest, project_power

        sizes = {"items": items, "raters": raters, "stimuli": stimuli}
        request = PowerRequest.parse_fields(
            {"models": models, **sizes, "difference": difference, "margin": margin}, "power"
        )
        with self._open_connection(dataset, *request.models) as connection:
            return project_power(connection, dataset, request)

    def run_query(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Return the result of a DuckDB query on the database, which is attached read-only.

        Args:
            sql: The query. docs/schema.md lists the views.
            parameters: The values of the placeholders `?` or `$name`.

        Raises:
            InputError: The query is invalid, or would modify the database.
        """
        with self._open_connection() as connection:
            try:
                return connection.execute(sql, parameters).df()
            except duckdb.Error as error:
                if is_corruption_error(error):
                    raise
                raise InputError(f"The query failed: {error}") from error

    def plot_leaderboard(self, dataset: str) -> "AltairChart":
        """Return an Altair chart of each model's estimate and 95% interval on `dataset`.

        Raises:
            InputError: No model has an estimate on `dataset`.
        """
        from simatlas_dashboard.standalone_charts import build_leaderboard_chart

        return self._build_chart(build_leaderboard_chart, dataset)

    def plot_layers(self, dataset: str) -> "AltairChart":
        """Return an Altair chart of the estimate at each layer on `dataset`. A model without layers is a level line.

        Raises:
            InputError: No model with layers has an estimate on `dataset`.
        """
        from simatlas_dashboard.standalone_charts import build_layer_chart

        return self._build_chart(build_layer_chart, dataset)

    def save_database(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write a complete copy of the database, including private data, in the current format.

        Args:
            path: The file to write atomically.
            overwrite: Replace an existing results database. Any other file is never replaced.

        Returns:
            The path of the written file.

        Raises:
            InputError: `path` exists and `overwrite` is False.
            DatabaseError: `path` exists and is not a results database.
        """
        target = Path(path).expanduser().resolve()
        if target.exists() and not overwrite:
            raise InputError(f"{path} exists. Pass overwrite=True to replace it, or another path.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with self._provide_file() as source, TemporaryDirectory(prefix=".simatlas-", dir=target.parent) as directory:
            temporary_path = Path(shutil.copyfile(source, Path(directory, target.name)))
            if target.exists():
                read_format_version(target)
                shutil.copymode(target, temporary_path)
            temporary_path.replace(target)
        return target

    def build_site(
        self, output_directory: str | os.PathLike[str], *, aggregates_only: Collection[str] = ()
    ) -> "Publication":
        """Build the static site, as `simatlas site` does.

        Args:
            output_directory: The directory to write. An existing one is replaced only if simatlas created it.
            aggregates_only: The names of the datasets whose items are withheld.

        Returns:
            A description of the datasets and third-party works that the directory contains.

        Raises:
            InputError: `output_directory` cannot be written or replaced.
        """
        from simatlas.api.publishing import publish_site

        with self._provide_file() as path:
            return publish_site(path, Path(output_directory).expanduser(), aggregates_only)

    def export_files(
        self, output_directory: str | os.PathLike[str], *, aggregates_only: Collection[str] = ()
    ) -> "Publication":
        """Write figures, tables, Parquet files and a public database, as `simatlas export` does.

        The parameters, the return value and the exceptions are those of `build_site`.
        """
        from simatlas.api.publishing import publish_export

        with self._provide_file() as path:
            return publish_export(path, Path(output_directory).expanduser(), aggregates_only)

    def __repr__(self) -> str:
        return self._build_summary().format_text()

    def _repr_html_(self) -> str:
        return self._build_summary().format_html()

    def _build_summary(self) -> summary.Summary:
        with self._open_connection() as connection:
            return summary.summarize_results(connection)

    @contextmanager
    def _provide_file(self) -> Iterator[Path]:
        """Yield the path of a file of the current format. For results in memory, it is deleted on exit."""
        with convert_database_errors():
            if isinstance(self._source, Path):
                yield get_readable_path(self._source)
                return
            with TemporaryDirectory(prefix="simatlas-") as directory:
                (path := Path(directory, "results.duckdb")).write_bytes(self._source)
                yield path

    @contextmanager
    def _open_connection(self, dataset: str | None = None, *models: str | None) -> Iterator[Connection]:
        """Yield a read-only connection, after checking that the database has `dataset` and `models`."""
        with self._provide_file() as path, open_database(path) as connection:
            for subject, name in [("dataset", dataset), *(("model", model) for model in models)]:
                if name is not None:
                    _check_name(connection, subject, name)
            yield connection

    def _build_chart(self, build_chart: Callable[[Connection, str], "AltairChart"], dataset: str) -> "AltairChart":
        with self._open_connection(dataset) as connection:
            try:
                return build_chart(connection, dataset)
            except NothingToShowError as error:
                raise InputError(str(error)) from error


def _check_name(connection: Connection, subject: str, name: str) -> None:
    stored_names = [record["name"] for record in find_names(subject).fetch_records(connection)]
    if name not in stored_names:
        raise InputError(f"The results have no {subject} {name!r}. {format_valid_choices(str(name), stored_names)}")


def open_results(path: str | os.PathLike[str] = "results.duckdb") -> Results:
    """Open a results file. It is never modified: a file of an earlier format is read through a migrated copy.

    Args:
        path: A file written by `simatlas compute`, `simatlas export` or this API.

    Returns:
        The results in the file.

    Raises:
        DatabaseError: `path` is missing, corrupt, not a results database, or of a newer format.
    """
    results_path = Path(path).expanduser()
    with convert_database_errors():
        read_format_version(results_path)
    return Results(results_path.absolute())
