"""The study files and table shapes in the user docs."""

import re
import tomllib
from pathlib import Path

import pytest

from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.studies.study import load_study

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
LITERAL_SETTINGS = {"language", "words", "raters", "alignment", "description", "templates", "bos", "pooling", "units"}


def find_toml_blocks(page_pattern="*.md"):
    text = "".join(page.read_text("utf-8") for page in sorted(DOCS_DIRECTORY.glob(page_pattern)))
    return re.findall(r"```toml\n(.*?)```", text, re.S)


CATALOGUE_BLOCKS = find_toml_blocks("extending.md")
STUDY_BLOCKS = [
    text
    for text in find_toml_blocks()
    if tomllib.loads(text).keys() & {"datasets", "models"} and text not in CATALOGUE_BLOCKS
]
[SERIES_BLOCK] = [text for text in STUDY_BLOCKS if "axis = " in text]
[PROMPT_LIST_BLOCK] = [text for text in STUDY_BLOCKS if "prompt = [" in text]
STUDY_BLOCKS = [text for text in STUDY_BLOCKS if text not in (SERIES_BLOCK, PROMPT_LIST_BLOCK)]


def test_docs_contain_study_files():
    assert len(STUDY_BLOCKS) >= 5


def test_documented_series_expand_to_their_members(write_file):
    path = write_file(SERIES_BLOCK, "study.toml")
    for step in (1000, 200):
        (path.parent / "runs" / f"checkpoint-{step}").mkdir(parents=True)
    names = [entry.name for entry in load_study(str(path)).models]
    pythia_names = ["pythia-0", "pythia-512", "pythia-8000", "pythia-143000"]
    assert names == ["my-run-200", "my-run-1000", *pythia_names, "bert-110", "bert-340"]


def test_documented_prompt_list_expands_to_variants(write_file):
    [declared] = tomllib.loads(PROMPT_LIST_BLOCK)["models"]
    entries = load_study(str(write_file(PROMPT_LIST_BLOCK, "study.toml"))).models
    assert [entry.prompt for entry in entries] == declared["prompt"]
    assert [entry.variant_of for entry in entries] == [None, entries[0].name]


@pytest.mark.parametrize("text", STUDY_BLOCKS, ids=lambda text: re.search(r'"(.+?)"', text)[1])
def test_study_has_every_entry_and_setting_that_its_file_declares(write_file, text):
    path = write_file(text, "study.toml")
    study, declared = load_study(str(path)), tomllib.loads(text)
    for section, entries in {"datasets": study.datasets, "models": study.models}.items():
        entries_by_name = {entry.name: entry for entry in entries}
        for request in declared.get(section, []):
            if isinstance(request, str):
                assert re.split("[:/]", request)[-1].removesuffix(".txt") in entries_by_name
                continue
            entry = entries_by_name[request.get("name") or Path(request["path"]).stem]
            expected = {key: request[key] for key in request.keys() & LITERAL_SETTINGS}
            assert entry.model_dump(mode="json", include=set(expected)) == expected
            if "path" in request:
                assert entry.path == path.parent / request["path"]


def test_each_documented_shape_is_read_as_its_task_and_values(read_dataset):
    table = (DOCS_DIRECTORY / "your-data.md").read_text("utf-8").partition("| Shape |")[2].partition("\n\n")[0]
    results = []
    for line in table.splitlines()[2:]:
        headers, rows = (re.findall("`(.+?)`", cell) for cell in line.split("|")[2:4])
        for dataset in (read_dataset("\n".join([header, *rows])) for header in headers):
            answers = dataset.items.query("correct")["word4"] if dataset.task.has_options else dataset.ratings["rating"]
            results.append((dataset.task.name, *answers))
    assert results == [("word", 7.5), ("word", 7.5), ("word", 7)] + [("relation", 6.8)] * 2 + [("analogy", "dry")] * 4


@pytest.mark.data
def test_simlex_translation_requires_all_rows_in_published_order(write_file):
    [text] = [text for text in find_toml_blocks("your-data.md") if "alignment" in text]
    [entry] = load_study(str(write_file(text, "study.toml"))).datasets
    simlex = catalogue.create_dataset_entry("simlex").load_dataset()
    rows = simlex.items.merge(simlex.ratings.query("raters == 'en'"))[["word1", "word2", "rating"]]
    rows.to_csv(entry.path, index=False)
    assert entry.load_dataset().items["pos"].tolist() == simlex.items["pos"].tolist()
    for invalid_rows, message in [(rows[1:], "all its 999 pairs"), (rows.sort_values("word1"), "published order")]:
        invalid_rows.to_csv(entry.path, index=False)
        with pytest.raises(InputError, match=message):
            entry.load_dataset()
