"""The manual's commands, queries, example files and Python example."""

import re
import shlex
from pathlib import Path

import pytest
import typer

import simatlas
from simatlas.cli import app
from simatlas.studies.study import load_study
from simatlas_db.schema import open_empty_database

ROOT = Path(__file__).parents[2]


def find_blocks(language, page_pattern="docs/*.md"):
    text = "".join(page.read_text("utf-8") for page in sorted(ROOT.glob(page_pattern)))
    return re.findall(rf"```(?:{language})\n(.*?)```", text, re.S)


def test_commands_have_valid_options_and_name_known_entries():
    script = "".join(find_blocks("sh|bash") + find_blocks("sh|bash", "README.md")).replace("\\\n", "")
    lines = re.findall(r"^(?:\.venv/bin/)?simatlas ([^&\n]+)", script, re.M)
    assert len(lines) > 20
    root_command = typer.main.get_command(app)
    for line in lines:
        command, arguments = root_command, shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        values = command.make_context(line, arguments).params
        if command.name == "compute" and not values["study"].endswith(".toml"):
            names = [name for name in values["datasets"] or () if name != "data"]  # an example's directory
            load_study(values["study"], names, values["models"] or ["control-length"])


def test_queries_are_valid():
    with open_empty_database() as connection:
        for query in find_blocks("sql"):
            assert connection.execute(query).description


@pytest.mark.parametrize(
    ("page", "index", "task", "ratings"),
    [
        ("words-in-context", 0, "context", [1]),
        ("words-in-context", 1, "context", [1]),
        ("matrices", 0, "word", [6.3, 1.2, 1.6, 1.1, 1.4, 5.4]),
    ],
)
def test_example_file_is_read_without_options(tmp_path, page, index, task, ratings):
    (path := tmp_path / "example.csv").write_text(find_blocks("csv", f"docs/{page}.md")[index], "utf-8")
    dataset = simatlas.load_dataset(path)
    assert (dataset.task, dataset.get_items()["rating"].tolist()) == (task, ratings)


def test_python_example_compares_the_models(project):
    [source] = find_blocks("python", "docs/python-api.md")
    variables = {"embeddings": project.vectors["good"], "ratings": project.ratings}
    exec(source.replace('"word2vec"', '"vectors:poor.txt"').replace(', "simlex": "simlex"', ""), variables)
    assert variables["results"].compare_models("mine", "baseline")["difference"].item() > 0.3
