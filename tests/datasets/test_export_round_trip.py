"""Random answers of each task, written in every layout and file format, are read back as the same items."""

import json
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from simatlas import catalogue

WORDS = ["river", "școală", "null", "ice cream", "o'clock", "catch", "true", "naïve", "practice", "мир", "bench"]
FORMATS = ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"]
STIMULUS_COUNTS = {"word": 2, "relation": 4, "context": 2, "triplet": 3}
LAYOUTS = ["long", "log", "cell", "files", "survey"]
CASES = [(task, layout) for task in STIMULUS_COUNTS for layout in LAYOUTS]
CASES += [(task, "wide") for task in ("word", "relation", "context")] + [("word", "matrices")]


def create_trials(random, task):
    """Return the rows (rater, stimuli, answer). The first rater answers every item."""
    items = list(combinations(random.permutation(WORDS).tolist()[:6], STIMULUS_COUNTS[task]))
    if task == "context":
        items = [tuple(f"A <b>bank</b> near {word}, we said." for word in item) for item in items]
    return [
        (f"p{rater}", item, item[random.integers(3)] if task == "triplet" else int(random.integers(1, 8)))
        for rater in range(3)
        for item in items
        if rater == 0 or random.random() < 0.8
    ]


def write_frame(frame, stem, file_format):
    path = stem.with_suffix(f".{file_format}")
    if file_format in ("csv", "tsv"):
        frame.to_csv(path, index=False, sep="," if file_format == "csv" else "\t")
    elif file_format == "xlsx":
        frame.to_excel(path, index=False)
    elif file_format == "parquet":
        frame.to_parquet(path)
    else:
        records = frame.to_json(orient="records", lines=file_format == "jsonl")
        path.write_text(records if file_format == "jsonl" else f'{{"version": 8, "trials": {records}}}', "utf-8")
    return path


def write_layout(directory, trials, task, layout, file_format):
    """Return the reading options."""
    option, answer = "contexts" if task == "context" else "words", "choice" if task == "triplet" else "rating"
    columns = [f"{option[:-1]}{number + 1}" for number in range(STIMULUS_COUNTS[task])]
    frame = pd.DataFrame([(rater, *item, value) for rater, item, value in trials], columns=["rater", *columns, answer])
    joined, options = frame[columns].agg(" | ".join, axis="columns"), {"task": task}
    if layout == "matrices":
        for rater, rows in frame.groupby("rater"):
            words = list(dict.fromkeys(frame[columns].to_numpy().ravel()))
            matrix = rows.pivot(index="word1", columns="word2", values="rating").reindex(index=words, columns=words)
            write_frame(matrix.rename_axis("word").reset_index(), directory / rater, file_format)
        return {"path": directory, "layout": "matrix", "scale": "1,7"}
    if layout == "files":
        for rater, rows in frame.groupby("rater"):
            write_frame(rows.drop(columns="rater"), directory / rater, file_format)
        return options | {"path": directory}
    if layout == "log":
        frame[answer] = [json.dumps({"Q0": value}) for _, _, value in trials]
        screens = pd.DataFrame({"rater": frame["rater"], "phase": "test", "screen": "Welcome,\nall, of, you"})
        practice = frame.head(3).assign(phase="practice")
        frame = pd.concat([practice, screens, frame.assign(phase="test")]).sort_index(kind="stable")
        options |= {"where": "phase=test"}
    elif layout == "cell":
        frame = frame.drop(columns=columns).assign(stimulus=joined)
        options |= {option: "stimulus", "split": " | "}
    elif layout == "wide":
        frame = frame.pivot(index=columns, columns="rater", values=answer).fillna(-1).reset_index()
        options |= {"missing": [-1], "scale": [1, 7]}
    elif layout == "survey":
        frame = frame.assign(item=joined).pivot(index="rater", columns="item", values=answer).reset_index()
        options |= {"layout": "survey", "split": " | "}
    return options | {"path": write_frame(frame, directory / "data", file_format)}


@pytest.mark.parametrize(("task", "layout"), CASES)
@pytest.mark.parametrize("seed", range(2))
def test_random_dataset_is_read_back(tmp_path, task, layout, seed):
    index = CASES.index((task, layout))
    trials = create_trials(np.random.default_rng([seed, index]), task)
    options = write_layout(tmp_path, trials, task, layout, FORMATS[(index + 3 * seed) % len(FORMATS)])
    dataset = catalogue.create_dataset_entry("mine", {"reader": "file", **options}).load_dataset()
    assert dataset.task.name == task

    if task == "triplet":  # an option is the pair that remains, in word1 and word2, beside its odd one out
        rows = dataset.items.merge(dataset.choice_counts)
        actual = {
            (frozenset([row.word1, row.word2, row.word3]), row.word3): row.n_choices
            for row in rows.itertuples()
            if row.n_choices
        }
        assert actual == Counter((frozenset(item), choice) for _, item, choice in trials)
        return
    columns = [f"{'context' if task == 'context' else 'word'}{number + 1}" for number in range(STIMULUS_COUNTS[task])]
    rows = dataset.items.merge(dataset.answers)
    actual = zip(rows["rater"], map(tuple, rows[columns].to_numpy()), rows["rating"], strict=True)
    expected = [
        (rater, tuple(text.replace("<b>", "").replace("</b>", "") for text in item), value)
        for rater, item, value in trials
    ]
    assert sorted(actual) == sorted(expected)
    assert dataset.ratings.set_index("item")["rating"].to_dict() == pytest.approx(
        rows.groupby("item")["rating"].mean().to_dict()
    )


@pytest.mark.parametrize("file_format", FORMATS)
def test_random_analogies_are_read_back_from_a_log(tmp_path, file_format):
    random = np.random.default_rng(FORMATS.index(file_format))
    items = [random.permutation(WORDS)[:5].tolist() for _ in range(6)]
    frame = pd.DataFrame(items, columns=["a", "b", "c", "correct", "foil1"]).assign(phase=["practice", *["test"] * 5])
    path = write_frame(pd.concat([pd.DataFrame({"phase": ["test"]}), frame]), tmp_path / "data", file_format)
    dataset = catalogue.create_dataset_entry(
        "mine", {"reader": "file", "path": path, "where": "phase=test"}
    ).load_dataset()
    actual = dataset.items.query("correct")[["word1", "word2", "word3", "word4"]].to_numpy().tolist()
    assert actual == [item[:4] for item in items[1:]]
