"""Starts Streamlit with safe settings, independent of any configuration in the working directory."""

from pathlib import Path

SETTINGS = {
    "server.showEmailPrompt": "false",
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": "false",
    "client.showErrorLinks": "false",
    "client.toolbarMode": "viewer",
    "client.showErrorDetails": "none",  # a traceback would show local paths
}


def run_server(script: Path, arguments: list[str], address: str, port: int | None) -> None:
    """Run a Streamlit server for `script` with `arguments` in this process, until a signal stops it."""
    from streamlit.web import cli

    settings = SETTINGS | {"server.address": address} | ({"server.port": str(port)} if port else {})
    flags = [f"--{name}={value}" for name, value in settings.items()]
    cli.main(["run", str(script), *flags, "--", *arguments], prog_name="streamlit")
