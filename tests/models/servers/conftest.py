"""A mock OpenAI-compatible server on the loopback interface."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class RequestHandler(BaseHTTPRequestHandler):
    """Calls `server.create_response(body)`, which returns a JSON body, (status, body, headers), "hang" or "cut"."""

    def do_GET(self):
        self.send_result(self.server.model_list)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.authorization = self.headers["Authorization"]
        self.send_result(self.server.create_response(body))

    def send_result(self, result):
        if result == "hang":
            self.server.is_stopping.wait()
            return
        status, response, headers = result if isinstance(result, tuple) else (200, result, {})
        content = json.dumps(response).encode()
        self.send_response(status)
        length = len(content) + 10 * (result == "cut")
        for name, value in {"Content-Type": "application/json", "Content-Length": length, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class MockServer(ThreadingHTTPServer):
    request_queue_size = 64
    model_list = (404, {}, {})
    api_key = "Zq7TestKey0123456789"


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """The running server. The fixture is automatic, so that no test can reach the client's default address."""
    with MockServer(("127.0.0.1", 0), RequestHandler) as server:
        server.requests, server.is_stopping = [], threading.Event()
        server.address = f"127.0.0.1:{server.server_port}"
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://{server.address}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", server.api_key)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SIMATLAS_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.is_stopping.set()
        server.shutdown()
