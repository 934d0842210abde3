"""An HTTP server on loopback that serves one file, with the faults of real servers."""

import random
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

import pytest

from simatlas.resources import downloads

CONTENT = random.Random(0).randbytes(400_000)


class Response(NamedTuple):
    body: bytes = CONTENT
    status: int = 200
    byte_limit: int | None = None
    etag: str | None = '"v1"'
    supports_ranges: bool = True
    resume_event: threading.Event | None = None
    """If set, the bytes after `byte_limit` are sent once it fires, or not at all after a timeout."""


class Handler(BaseHTTPRequestHandler):
    """Serves `server.responses` in order and repeats the last. Records each request's offset in `server.offsets`."""

    def do_GET(self):
        responses = self.server.responses
        response = responses.pop(0) if len(responses) > 1 else responses[0]
        requested_offset = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        self.server.offsets.append(requested_offset)
        is_current = self.headers.get("If-Range", response.etag) == response.etag
        offset = requested_offset if response.supports_ranges and is_current else 0
        if response.status != 200 or (offset and offset >= len(response.body)):
            self.send_error(416 if response.status == 200 else response.status)
            return
        self.send_response(206 if offset else 200)
        self.send_header("Content-Length", str(len(response.body) - offset))
        if offset:
            self.send_header("Content-Range", f"bytes {offset}-{len(response.body) - 1}/{len(response.body)}")
        if response.etag:
            self.send_header("ETag", response.etag)
        self.end_headers()
        self.wfile.write(response.body[offset:][: response.byte_limit])
        if response.resume_event and response.resume_event.wait(timeout=30):
            with suppress(ConnectionError):
                self.wfile.write(response.body[offset:][response.byte_limit :])

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMATLAS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SIMATLAS_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(downloads, "RETRY_DELAY_SECONDS", 0)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.responses, server.offsets, server.url = [Response()], [], f"http://127.0.0.1:{server.server_port}/file"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
