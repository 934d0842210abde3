"""The metadata of a dataset, and the interface of its reader."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from simatlas.core.settings import Language, Settings, UserPath
from simatlas.datasets.dataset import Dataset
from simatlas.resources.base_entry import Entry


class PublishedCeiling(Settings):
    """An inter-rater agreement that is quoted from `source`, not computed."""

    raters: str
    method: Literal["pairwise", "one-vs-rest", "split-half"]
    value: float
    source: str


class KnownErrors(Settings):
    """The numbers of the incorrect items in a published file."""

    items: tuple[int, ...]
    reason: str


class DatasetEntry(Entry):
    """The base class of dataset readers. `reader` is the name under which the catalogue registers the subclass."""

    reader: str
    title: str = ""
    language: Language = "en"
    question: str | None = None
    """What the participants were asked, as one question. A language model's default prompt asks the same."""
    scale: tuple[float, ...] | None = None
    """The lowest and the highest possible rating of the headline raters."""
    alignment: str | None = None
    """Datasets with the same alignment are translations of one another, item by item."""
    ceilings: tuple[PublishedCeiling, ...] = ()
    norms: Annotated[
        tuple[UserPath, ...], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
    ] = ()
    """Tables of word norms. Each numeric column becomes a covariate."""
    known_errors: KnownErrors | None = None
    """Items that are wrong in a catalogue dataset's published file. They are excluded from the headline item set."""

    def load_dataset(self) -> Dataset:
        """Read and return the dataset.

        Raises:
            InputError: The data is invalid or ambiguous.
            UnavailableError: A required source cannot be fetched.
        """
        raise NotImplementedError
