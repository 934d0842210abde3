"""A dataset's analysis and publication settings. A stored setting applies until a study overrides it explicitly."""

from dataclasses import replace
from typing import Annotated, Any, Literal, get_args

import pandas as pd
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from simatlas.core.errors import InputError, format_valid_choices
from simatlas.core.settings import Settings
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry

MAXIMAL_ITEM_SET = "maximal"
WordCovariate = Literal["frequency", "length", "concreteness", "senses"]


class Exclusion(Settings):
    """Items and raters that are omitted from the headline results."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = Field(default="cleaned", min_length=1)
    items: tuple[int, ...] = ()
    raters: tuple[str, ...] = ()
    reason: str = Field(min_length=1)


def _reject_repeated_names(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(names)) < len(names):
        raise ValueError(f"{list(names)} names a model twice")
    return names


ModelNames = Annotated[tuple[str, ...], AfterValidator(_reject_repeated_names)]


class PlannedComparison(Settings):
    """The first of `models` minus the second. With `margin`, it is also a test of equivalence within ±`margin`."""

    models: ModelNames = Field(min_length=2, max_length=2)
    margin: float | None = Field(default=None, gt=0, lt=1)


def _reject_repeated_pairs(comparisons: tuple[PlannedComparison, ...]) -> tuple[PlannedComparison, ...]:
    if len({frozenset(comparison.models) for comparison in comparisons}) < len(comparisons):
        raise ValueError("a pair of models is compared twice")
    return comparisons


PlannedComparisons = Annotated[tuple[PlannedComparison, ...], AfterValidator(_reject_repeated_pairs)]
Partitions = tuple[Annotated[ModelNames, Field(min_length=2, max_length=3)], ...]


class Analysis(Settings):
    """The settings of a dataset that affect its statistics and its public copy, but no item score."""

    resamples: int = Field(default=2000, ge=100, le=100_000)
    seed: int = Field(default=0, ge=0)
    baselines: tuple[str, ...] = ("word2vec", "fasttext-ro-published")
    """A model's incremental variance is computed over the first of these models that scores the dataset."""
    exclude: Annotated[Exclusion | None, BeforeValidator(lambda value: None if value is False else value)] = None
    """TOML has no null, so `exclude = false` removes a stored exclusion."""
    aggregates_only: bool = False
    comparisons: PlannedComparisons = ()
    word_properties: tuple[WordCovariate, ...] = ("frequency", "length")
    """The built-in covariates. The default requires no download; a catalogue dataset defaults to all four."""
    partitions: Partitions = ()
    """The sets of models whose unique and shared variance is computed. By default, each pair of `comparisons`."""

    @property
    def item_set(self) -> str:
        """The name of the item set on which models are ranked."""
        return self.exclude.name if self.exclude and self.exclude.items else MAXIMAL_ITEM_SET

    def apply_exclusion(self, dataset: Dataset) -> Dataset:
        """Return `dataset` with an additional item set and rater group that omit the excluded items and raters.

        Raises:
            InputError: `exclude` names an unknown item or rater, reuses an item set's name, or excludes everything.
        """
        if self.exclude and self.exclude.items:
            dataset = _add_retained_item_set(dataset, self.exclude)
        if self.exclude and self.exclude.raters:
            dataset = _add_retained_rater_group(dataset, self.exclude)
        return dataset


def get_default_settings(entry: DatasetEntry) -> dict[str, Any]:
    """Return the `Analysis` settings whose defaults differ for `entry`."""
    return {"word_properties": get_args(WordCovariate)} if entry.get_origin() == "catalogue" else {}


def _add_retained_item_set(dataset: Dataset, exclusion: Exclusion) -> Dataset:
    items = set(dataset.items["item"])
    if unknown := set(exclusion.items) - items:
        raise InputError(
            f"{dataset.name} has no item {min(unknown)} to exclude. Items are numbered from 1, in row order."
        )
    if exclusion.name in {MAXIMAL_ITEM_SET, *dataset.item_sets["item_set"]}:
        raise InputError(f"{dataset.name} already has an item set {exclusion.name}. Give the exclusion another name.")
    if not (retained := sorted(items - set(exclusion.items))):
        raise InputError(f"The exclusion leaves {dataset.name} no items.")
    members = pd.DataFrame({"item": retained, "item_set": exclusion.name})
    return replace(dataset, item_sets=pd.concat([dataset.item_sets, members]))


def _add_retained_rater_group(dataset: Dataset, exclusion: Exclusion) -> Dataset:
    answers = dataset.answers[dataset.answers["raters"] == dataset.raters]
    if answers.empty:
        raise InputError(f"{dataset.name} has no single raters' answers, so no rater can be excluded.")
    if unknown := set(exclusion.raters) - set(answers["rater"]):
        rater = min(unknown)
        raise InputError(
            f"{dataset.name} has no rater {rater!r} to exclude. {format_valid_choices(rater, set(answers['rater']))}"
        )
    raters = f"{dataset.raters}-{exclusion.name}"
    retained = answers[~answers["rater"].isin(exclusion.raters)].assign(raters=raters)
    if retained.empty:
        raise InputError(f"The exclusion leaves {dataset.name} no raters.")
    description = f"{dataset.raters} without {len(set(exclusion.raters))} of its raters"
    group = pd.DataFrame({"raters": [raters], "language": dataset.language, "description": description})
    return replace(
        dataset,
        raters=raters,
        rater_groups=pd.concat([dataset.rater_groups, group]),
        ratings=pd.concat([dataset.ratings, retained.groupby(["item", "raters"], as_index=False)["rating"].mean()]),
        answers=pd.concat([dataset.answers, retained]),
    )
