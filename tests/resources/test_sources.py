import gzip
import hashlib
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from simatlas.core.errors import UnavailableError
from simatlas.resources import downloads
from simatlas.resources.sources import Source
from tests.file_server import CONTENT, Response

SHA256 = hashlib.sha256(CONTENT).hexdigest()
ERROR_PAGE = b"\n<!DOCTYPE html><html><body>Sign in to continue</body></html>"


def create_zip(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("member", content)
    return buffer.getvalue()


ARCHIVE = create_zip(CONTENT)


def list_cached_files(tmp_path):
    return [path.name for path in (tmp_path / "cache" / "sources").rglob("*") if path.is_file()]


def test_concurrent_fetches_download_once(server, tmp_path):
    source = Source("set/pairs.txt", server.url, SHA256)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: source.fetch_file().read_bytes(), range(3))) == [CONTENT] * 3
    assert server.offsets == [0]
    assert list_cached_files(tmp_path) == ["pairs.txt"]


@pytest.mark.parametrize("sha256", [None, hashlib.sha256(ARCHIVE).hexdigest()])
@pytest.mark.parametrize("cached_content", [ERROR_PAGE, ARCHIVE[:-100], b""], ids=["html", "truncated", "empty"])
def test_an_invalid_cached_file_is_downloaded_again(server, sha256, cached_content):
    server.responses = [Response(ARCHIVE)]
    source = Source("corpora/wordnet.zip", server.url, sha256)
    source.fetch_file().write_bytes(cached_content)
    assert source.fetch_file().read_bytes() == ARCHIVE


@pytest.mark.parametrize(
    ("name", "sha256", "response", "cause", "request_count"),
    [
        ("a.txt", SHA256, Response(CONTENT[::-1]), "hash check", 1),
        ("a.txt", SHA256, Response(status=404), "HTTP 404", 1),
        ("a.txt", SHA256, Response(status=503), "HTTP 503", 3),
        ("a.vec", None, Response(ERROR_PAGE), "HTML page", 1),
        ("a.zip", None, Response(ERROR_PAGE), "HTML page", 1),
        ("a.zip", None, Response(b'{"error": "quota"}'), "not a complete .zip", 1),
        ("a.zip", None, Response(ARCHIVE[:500] + b"flip" + ARCHIVE[504:]), "corrupt", 1),
        ("a.gz", None, Response(gzip.compress(CONTENT)[:-100]), "not a complete .gz", 1),
    ],
)
def test_a_failed_download_names_the_cause_and_caches_nothing(
    server, tmp_path, name, sha256, response, cause, request_count
):
    server.responses = [response]
    with pytest.raises(UnavailableError, match=f"set/{name}.*{cause}.*SIMATLAS_DATA"):
        Source(f"set/{name}", server.url, sha256).fetch_file()
    assert list_cached_files(tmp_path) == []
    assert len(server.offsets) == request_count


def test_transient_errors_are_retried(server):
    server.responses = [Response(status=503), Response(status=429), Response()]
    assert Source("pairs.txt", server.url, SHA256).fetch_file().read_bytes() == CONTENT


def test_a_transfer_resumes_while_it_makes_progress(server):
    server.responses = [Response(byte_limit=70_000)]
    assert Source("pairs.txt", server.url).fetch_file().read_bytes() == CONTENT
    assert len(server.offsets) > downloads.MAX_ATTEMPTS
    assert server.offsets == sorted(set(server.offsets))


def test_a_later_fetch_resumes_an_abandoned_transfer(server):
    source = Source("pairs.txt", server.url, SHA256)
    server.responses = [Response(byte_limit=200_000), Response(status=503)]
    with pytest.raises(UnavailableError, match="503"):
        source.fetch_file()
    server.responses, server.offsets = [Response()], []
    assert source.fetch_file().read_bytes() == CONTENT
    [offset] = server.offsets
    assert 100_000 < offset <= 200_000


@pytest.mark.parametrize(
    ("first", "second", "sha256"),
    [
        (Response(CONTENT[::-1], etag='"v0"'), Response(), None),
        (Response(CONTENT[::-1], etag=None), Response(etag=None), None),
        (Response(CONTENT[::-1]), Response(), SHA256),
        (Response(), Response(supports_ranges=False), None),
        (Response(), Response(CONTENT[:1000]), None),
    ],
    ids=["new version", "no version", "corrupt prefix", "no range support", "range past the end"],
)
def test_a_transfer_that_cannot_resume_restarts(server, first, second, sha256):
    server.responses = [first._replace(byte_limit=200_000), second]
    assert Source("pairs.txt", server.url, sha256).fetch_file().read_bytes() == second.body


def test_a_transfer_without_progress_fails(server, tmp_path):
    server.responses = [Response(byte_limit=200_000, supports_ranges=False)]
    with pytest.raises(UnavailableError, match="cut off"):
        Source("pairs.txt", server.url).fetch_file()
    assert "pairs.txt" not in list_cached_files(tmp_path)


@pytest.mark.parametrize("sha256", [None, hashlib.sha256(ARCHIVE).hexdigest()])
def test_the_data_directory_has_priority_and_is_validated(server, tmp_path, sha256):
    local_path = tmp_path / "data" / "wordnet.zip"
    local_path.parent.mkdir()
    local_path.write_bytes(ARCHIVE)
    source = Source("wordnet.zip", server.url, sha256)
    assert source.fetch_file() == local_path
    local_path.write_bytes(ERROR_PAGE)
    with pytest.raises(UnavailableError, match="not the published file"):
        source.fetch_file()
    assert local_path.read_bytes() == ERROR_PAGE
    assert server.offsets == []
