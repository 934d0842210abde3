"""The options and guards of the commands. No test starts the dashboard or leaves the loopback interface."""

import hashlib
import inspect
import io
import re
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from typer.testing import CliRunner

from simatlas import InputError, catalogue
from simatlas.cli import app
from simatlas.cli.reading_options import READING_OPTIONS
from simatlas.datasets.files.layout import Layout
from simatlas.resources import downloads
from simatlas.resources.sources import Source, get_known_sources

SIMLEX_SOURCE = "simlex/SimLex-999.zip"


def run_command(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


@pytest.fixture(autouse=True)
def _use_empty_directories(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SIMATLAS_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("SIMATLAS_DATA", raising=False)


@pytest.fixture
def server_calls(monkeypatch):
    """The argument lists with which Streamlit would have been started."""
    calls = []
    monkeypatch.setattr("streamlit.web.cli.main", lambda arguments, prog_name: calls.append(arguments))
    return calls


@pytest.mark.parametrize("option", ["--address 0.0.0.0", "--address ::", "--aggregates-only pilot"])
def test_private_dashboard_rejects_options_for_publishing(server_calls, option):
    with pytest.raises(InputError, match="--private shows everything"):
        run_command(f"dashboard --private {option}")
    assert server_calls == []


def test_dashboard_listens_on_localhost_and_is_private_only_on_request(server_calls):
    run_command("dashboard")
    run_command("dashboard --private")
    assert ["--server.address=localhost" in arguments for arguments in server_calls] == [True, True]
    assert ["--private" in arguments for arguments in server_calls] == [False, True]


def test_every_layout_field_has_a_reading_option():
    assert {option.name for option in READING_OPTIONS} >= Layout.model_fields.keys()


def test_compute_passes_reading_options_to_the_api(monkeypatch):
    from simatlas.api import evaluation

    signature = inspect.signature(evaluation.run_study)

    def raise_arguments(*arguments, **options):
        raise InputError(signature.bind(*arguments, **options).arguments)

    monkeypatch.setattr(evaluation, "run_study", raise_arguments)
    with pytest.raises(InputError) as raised:
        run_command("compute --dataset a.csv --name pilot --task word --no-header --raters 3-15")
    arguments = raised.value.args[0]
    assert (arguments["datasets"], arguments["name"]) == (["a.csv"], "pilot")
    given_options = {name: value for name, value in arguments["reading_options"].items() if value is not None}
    assert given_options == {"task": "word", "header": False, "raters": "3-15"}


@pytest.fixture
def served_archive(tmp_path, monkeypatch):
    """A file on a local HTTP server, which replaces every source of the catalogue."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("ratings.txt", "cat dog 7")
    (path := tmp_path / "archive.zip").write_bytes(buffer.getvalue())
    sha256 = hashlib.sha256(buffer.getvalue()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        url = f"http://127.0.0.1:{server.server_port}/archive.zip"
        for name in list(get_known_sources()):
            monkeypatch.setitem(get_known_sources(), name, Source(name, url, sha256))
        monkeypatch.setattr(downloads, "RETRY_DELAY_SECONDS", 0)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield path
        server.shutdown()


def test_fetch_downloads_once_into_the_cache(served_archive, tmp_path):
    command = "fetch --dataset simlex --model control-length"
    assert run_command(command).exit_code == 0
    assert (tmp_path / "cache" / "sources" / SIMLEX_SOURCE).read_bytes() == served_archive.read_bytes()
    assert not (tmp_path / "results.duckdb").exists()

    served_archive.unlink()
    result = run_command(command)
    assert (result.exit_code, result.stdout) == (0, "simlex: ready\ncontrol-length: ready\n")


def test_fetch_reports_an_unavailable_source_and_continues(served_archive):
    served_archive.unlink()
    result = run_command("fetch --dataset simlex --model control-length")
    assert result.exit_code == 1
    assert "could not be downloaded" in result.stdout
    assert result.stdout.endswith("control-length: ready\n")


def test_help_names_every_spec_prefix_and_no_type_after_a_flag(project):
    output = project.run_command("compute --help") + project.run_command("--help")
    prefixes = re.findall(r"(?:^|, | or )([a-z-]+:)", catalogue.format_spec_forms())
    assert len(prefixes) >= 9
    assert [prefix for prefix in prefixes if prefix not in output] == []
    assert "<bool>" not in output
