"""HTTP downloads that retry transient failures, resume partial transfers and validate the result."""

import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import requests

from simatlas.resources.progress import ProgressBar

MAX_ATTEMPTS = 3
"""The limit on consecutive attempts that do not extend the partial file."""
RETRY_DELAY_SECONDS = 0.5
"""Multiplied by the number of consecutive failed attempts."""
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 64 * 1024
_TRANSIENT_STATUS_CODES = {408, 429, 500, 502, 503, 504}


class DownloadError(Exception):
    """The message is the cause, as a lower-case clause."""


class _TransientDownloadError(DownloadError):
    """A failure that another attempt may not repeat."""


class PartialDownload:
    """The bytes received so far, and the ETag or Last-Modified value of the version that they belong to."""

    def __init__(self, destination: Path) -> None:
        self.path = destination.with_name(f"{destination.name}.part")
        self._version_path = destination.with_name(f"{destination.name}.part-version")

    def get_size(self) -> int:
        try:
            return self.path.stat().st_size
        except FileNotFoundError:
            return 0

    def get_resume_headers(self) -> dict[str, str]:
        """Return no headers if the version is unknown, since the bytes of two versions must not be joined."""
        version = self._version_path.read_text("utf-8") if self._version_path.exists() else ""
        return {"Range": f"bytes={self.get_size()}-", "If-Range": version} if version and self.get_size() else {}

    def restart_transfer(self, response: requests.Response) -> None:
        etag = response.headers.get("ETag", "")
        is_strong = etag and not etag.startswith("W/")  # If-Range takes no weak ETag (RFC 9110, section 13.1.5).
        self.path.write_bytes(b"")
        self._version_path.write_text(etag if is_strong else response.headers.get("Last-Modified", ""), "utf-8")

    def delete_files(self) -> None:
        self.path.unlink(missing_ok=True)
        self._version_path.unlink(missing_ok=True)


def download_file(url: str, destination: Path, find_defect: Callable[[Path], str | None]) -> None:
    """Download `url` to `destination`, which is written only if `find_defect` returns None for the complete file.

    An interrupted transfer stays beside `destination` for the next call. The caller must serialise concurrent calls.
    """
    partial = PartialDownload(destination)
    failure_count, largest_size = 0, partial.get_size()
    while True:
        try:
            is_resumed = _transfer_remaining_bytes(url, partial, destination.name)
            if defect := find_defect(partial.path):
                partial.delete_files()
                raise (_TransientDownloadError if is_resumed else DownloadError)(defect)
        except _TransientDownloadError:
            failure_count = 0 if partial.get_size() > largest_size else failure_count + 1
            largest_size = max(largest_size, partial.get_size())
            if failure_count >= MAX_ATTEMPTS:
                raise
            time.sleep(RETRY_DELAY_SECONDS * failure_count)
        else:
            partial.path.replace(destination)
            partial.delete_files()
            return


def _transfer_remaining_bytes(url: str, partial: PartialDownload, label: str) -> bool:
    """Make one request and append its body to `partial`. Return True if the server resumed an earlier transfer."""
    headers = {"Accept-Encoding": "identity"} | partial.get_resume_headers()  # Ranges count encoded bytes.
    try:
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            status = response.status_code
            is_resumed = status == HTTPStatus.PARTIAL_CONTENT
            is_aligned = response.headers.get("Content-Range", "").startswith(f"bytes {partial.get_size()}-")
            if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or (is_resumed and not is_aligned):
                partial.delete_files()
                raise _TransientDownloadError("the server did not return the requested byte range")
            if not response.ok:
                raise (_TransientDownloadError if status in _TRANSIENT_STATUS_CODES else DownloadError)(
                    f"HTTP {status}"
                )
            if not is_resumed:
                partial.restart_transfer(response)
            offset, length = partial.get_size(), response.headers.get("Content-Length", "")
            total = offset + int(length) if length.isdecimal() else None
            with (
                partial.path.open("ab") as file,
                ProgressBar(desc=label, total=total, initial=offset, unit="B", unit_scale=True) as bar,
            ):
                for chunk in response.iter_content(_CHUNK_BYTES):
                    bar.update(file.write(chunk))
    except requests.RequestException as error:
        raise _TransientDownloadError("the connection failed or was cut off") from error
    return is_resumed
