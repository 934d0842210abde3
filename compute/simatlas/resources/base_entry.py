"""The base class of dataset and model entries."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import StringConstraints

from simatlas.core.settings import Settings
from simatlas.resources.sources import Source, get_known_sources


class Entry(Settings):
    """The name, credits and source files of a dataset or model."""

    name: Annotated[str, StringConstraints(min_length=1, max_length=200)]
    description: str = ""
    citation: str = ""
    bibtex: str = ""
    licence: str = "not stated"
    sources: tuple[str, ...] = ()
    """The names of its files in sources.toml. A name that ends in / selects a whole directory."""

    def get_source_hashes(self) -> dict[str, str]:
        """Return the SHA-256 of each source file, by name."""
        return {name: get_known_sources()[name].get_content_hash() for name in self.get_source_names()}

    def get_source_names(self) -> list[str]:
        """Return `sources` with each directory expanded into its files."""
        return [name for name in get_known_sources() if name.startswith(self.sources)]

    def walk_entries(self) -> Iterator["Entry"]:
        """Yield this entry, and recursively the entries that its fields hold."""
        yield self
        for _, value in self:
            for nested in value if isinstance(value, tuple) else [value]:
                if isinstance(nested, Entry):
                    yield from nested.walk_entries()

    def find_missing_sources(self) -> list[Source]:
        """Return the sources of this entry and of its nested entries that are not on this machine."""
        names = dict.fromkeys(name for entry in self.walk_entries() for name in entry.get_source_names())
        return [source for name in names if not (source := get_known_sources()[name]).is_local()]

    def download_files(self) -> None:
        """Download every file that the entry requires. Raise `UnavailableError` if a download fails."""
        for name in self.get_source_names():
            get_known_sources()[name].fetch_file()

    def get_origin(self) -> str:
        """Return `catalogue`, or the user's path or address. Two origins never share a name in one database."""
        return "catalogue"
