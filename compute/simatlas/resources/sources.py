"""Third-party source files: read from SIMATLAS_DATA or the cache, or downloaded, and always validated."""

import gzip
import importlib.util
import os
import re
import tomllib
import zipfile
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock

from simatlas.core.errors import UnavailableError
from simatlas.resources.cache import compute_cache_key, compute_file_hash, get_cache_directory, load_or_compute_entry

_HTML_START = re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    name: str
    """The file's path under SIMATLAS_DATA and under the cache."""
    url: str | None = None
    sha256: str | None = None
    """None where the publisher repacks the file. The hash of the copy that was used is recorded either way."""
    is_large: bool = False
    """Whether a run downloads it in the background, and meanwhile scores the models that do not need it."""

    def fetch_file(self) -> Path:
        """Return the path of a validated copy. An invalid file in the cache is deleted and downloaded again."""
        data_directory = os.environ.get("SIMATLAS_DATA")
        if data_directory and (local_path := Path(data_directory).expanduser() / self.name).is_file():
            if defect := self._find_defect(local_path):
                raise UnavailableError(
                    f"{self.name} in SIMATLAS_DATA is not the published file: {defect}. "
                    f"Replace it with {self.url or 'a copy from its authors'}."
                )
            return local_path
        cache_path = self._get_cache_path()
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(get_cache_directory("locks") / compute_cache_key(self.name)):
            if not cache_path.is_file() or self._find_defect(cache_path):
                cache_path.unlink(missing_ok=True)
                self._download_file(cache_path)
        return cache_path

    def is_local(self) -> bool:
        """Return whether SIMATLAS_DATA or the cache holds a copy, without validating it."""
        directories = [os.environ.get("SIMATLAS_DATA"), get_cache_directory("sources")]
        return any((Path(directory).expanduser() / self.name).is_file() for directory in directories if directory)

    def get_partial_size(self) -> int:
        """Return the number of bytes that an unfinished download has received."""
        from simatlas.resources.downloads import PartialDownload

        return PartialDownload(self._get_cache_path()).get_size()

    def get_content_hash(self) -> str:
        """Return the pinned SHA-256, or else that of the fetched file."""
        return self.sha256 or compute_file_hash(self.fetch_file())

    def _get_cache_path(self) -> Path:
        return get_cache_directory("sources") / self.name

    def _find_defect(self, path: Path) -> str | None:
        """Return why the file at `path` cannot be this source, or None. A format check runs once per content hash."""
        sha256, suffix = compute_file_hash(path), Path(self.name).suffix
        if self.sha256:
            return None if sha256 == self.sha256 else f"it failed its hash check: its SHA-256 should be {self.sha256}"
        return load_or_compute_entry(
            "formats", [sha256, suffix], lambda: {"defect": _find_format_defect(path, suffix)}
        )["defect"]

    def _download_file(self, destination: Path) -> None:
        from simatlas.resources.downloads import DownloadError, download_file

        remedy = f"save it as {self.name} in a directory, and set SIMATLAS_DATA to that directory"
        if self.url is None:
            raise UnavailableError(f"{self.name} has no public address. Get it from its authors, {remedy}.")
        try:
            download_file(self.url, destination, self._find_defect)
        except DownloadError as error:
            raise UnavailableError(
                f"{self.name} could not be downloaded ({error}). Run again, or get {self.url}, {remedy}."
            ) from error


def _find_format_defect(path: Path, suffix: str) -> str | None:
    """Return why `path` is not a complete file of the type that `suffix` names, or None. Archives are CRC-checked."""
    with path.open("rb") as file:
        header = file.read(1024)
    if not header:
        return "it is empty"
    if _HTML_START.match(header):
        return "it is an HTML page"
    try:
        if suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                if member := archive.testzip():
                    return f"its member {member} is corrupt"
        elif suffix == ".gz":
            with gzip.open(path) as stream:
                while stream.read(2**20):
                    pass
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError):
        return f"it is not a complete {suffix} archive"
    return None


@cache
def get_known_sources() -> dict[str, Source]:
    """Return the sources of sources.toml, by name."""
    groups = tomllib.loads((Path(__file__).parent / "sources.toml").read_text("utf-8"))["group"]
    sources = [
        Source(
            f"{group['directory']}/{group.get('prefix', '')}{file}",
            group["url"] + file if "url" in group else None,
            sha256 or None,
            group.get("is_large", False),
        )
        for group in groups
        for file, sha256 in group["files"].items()
    ]
    return {source.name: source for source in sources}


def fetch_source(name: str) -> Path:
    """Return the local path of a validated catalogue source, such as `simlex/SimLex-999.zip`."""
    return get_known_sources()[name].fetch_file()


def find_package_file(package: str, name: str) -> Path:
    """Return the path of a data file of an installed package, without importing the package."""
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent / name
