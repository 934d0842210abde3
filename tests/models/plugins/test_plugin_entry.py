import re
import sys
from pathlib import Path

import numpy as np
import pytest

from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import ANALOGY_TASK, RELATION_TASK
from simatlas.models.contract import check_scorer
from tests.scoring.batches import get_scores_or_reasons

MANUAL = Path(__file__).parents[3] / "docs" / "your-models.md"

PLUGIN_SOURCE = """
class Words:
    def __init__(self, dog=(3, 4)):
        self.known = {"cat": (1, 0), "dog": dog, "sun": (0, 2), "moon": (0, 5)}

    def word_vectors(self, words, language):
        return [self.known.get(word) for word in words]

class Pairs:
    def pair_vectors(self, pairs, language):
        return [[len(a), len(b)] for a, b in pairs]

class Direct:
    def scores(self, items, task, language):
        return [None if word == "zzqx" else len(word) for word in items["word2"]]

class Short:
    def scores(self, items, task, language):
        return [1]

class ByItem:
    def scores(self, items, task, language):
        return dict.fromkeys(items["item"], 0.5)

class SortedSeries:
    def scores(self, items, task, language):
        return items["word2"].map({"dog": 3, "moon": 1, "zzqx": 2}).sort_values()

class SeriesByItem:
    def scores(self, items, task, language):
        return SortedSeries().scores(items.set_index("item"), task, language)

class SeriesByWords:
    def scores(self, items, task, language):
        return SortedSeries().scores(items.set_index(["word1", "word2"], drop=False), task, language)

class TruncatedSeries:
    def scores(self, items, task, language):
        return SortedSeries().scores(items, task, language).iloc[:2]

class SortsInPlace:
    def scores(self, items, task, language):
        items.loc[:, :] = items.sort_values("word1", ignore_index=True)
        return [3, 2, 1]

class FrameByWord:
    def word_vectors(self, words, language):
        import pandas as pd
        return pd.DataFrame(Words().known).T.sort_index()

class TaskName:
    def scores(self, items, task, language):
        return [type(task) is str and task == "analogy"]

class NoMethods:
    pass
"""


@pytest.fixture
def create_plugin_entry(tmp_path, monkeypatch):
    (tmp_path / "own_models.py").write_text(PLUGIN_SOURCE)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield lambda target, **settings: catalogue.create_model_entry(
        "m", {"spec": f"python:{target}", **settings}, tmp_path
    )
    for name in [name for name in sys.modules if name.startswith(("own_models", "own_package"))]:
        del sys.modules[name]


def test_a_class_may_offer_word_vectors_pair_vectors_or_scores(create_plugin_entry):
    assert get_scores_or_reasons(create_plugin_entry("own_models:Words")) == [0.6, 1, "out of vocabulary"]
    assert get_scores_or_reasons(create_plugin_entry("own_models:Words", arguments={"dog": [0, 1]}))[0] == 0
    assert get_scores_or_reasons(create_plugin_entry("own_models:Direct")) == [3, 4, "not scored by the model"]
    cosine = get_scores_or_reasons(create_plugin_entry("own_models:Pairs"), ["cat lion lion cat"], RELATION_TASK)
    np.testing.assert_allclose(cosine, [24 / 25])


@pytest.mark.parametrize("class_name", ["SortedSeries", "SeriesByItem", "SeriesByWords"])
def test_a_returned_series_is_aligned_by_its_index(create_plugin_entry, class_name):
    assert get_scores_or_reasons(create_plugin_entry(f"own_models:{class_name}")) == [3, 1, 2]


def test_a_returned_frame_of_vectors_is_aligned_by_word(create_plugin_entry):
    assert get_scores_or_reasons(create_plugin_entry("own_models:FrameByWord")) == [0.6, 1, "out of vocabulary"]


def test_editing_the_module_changes_the_fingerprint(create_plugin_entry, tmp_path):
    before = create_plugin_entry("own_models:Words").get_fingerprint(Runtime())
    (tmp_path / "own_models.py").write_text(PLUGIN_SOURCE.replace("(3, 4)", "(4, 3)"))
    assert create_plugin_entry("own_models:Words").get_fingerprint(Runtime()) != before
    assert str(tmp_path) not in str(before)


@pytest.mark.parametrize(
    ("statement", "edited_file"),
    [
        ("from own_package.weights import WEIGHT", "own_package/weights.py"),
        ("from own_package.forwarding import WEIGHT", "own_package/weights.py"),
        ("from own_package.nested import weights; WEIGHT = weights.WEIGHT", "own_package/nested/weights.py"),
    ],
)
def test_editing_an_imported_module_changes_the_fingerprint_and_the_scores(
    create_plugin_entry, tmp_path, statement, edited_file
):
    (tmp_path / "own_package" / "nested").mkdir(parents=True)
    (tmp_path / "own_package" / "forwarding.py").write_text("from .weights import WEIGHT")
    (tmp_path / "own_models.py").write_text(
        f"import numpy\n{statement}\nclass Weighted:\n    scores = lambda self, items, *_: [WEIGHT] * len(items)"
    )
    fingerprints = []
    for weight in (1, 2):
        (tmp_path / edited_file).write_text(f"WEIGHT = {weight}")
        entry = create_plugin_entry("own_models:Weighted")
        fingerprints.append(entry.get_fingerprint(Runtime()))
        assert weight == 2 or "own_package" not in sys.modules
        assert get_scores_or_reasons(entry) == [weight] * 3
    assert fingerprints[0] != fingerprints[1]
    assert entry.has_content_fingerprint()
    assert len(fingerprints[0]["files"]) <= 3  # none of NumPy's


def test_scores_are_not_reused_if_the_imports_cannot_be_determined(create_plugin_entry, tmp_path):
    (tmp_path / "own_models.py").write_text(f"import sys\nsys.path.insert(0, 'source')\n{PLUGIN_SOURCE}")
    assert not create_plugin_entry("own_models:Words").has_content_fingerprint()


def test_editing_a_file_named_by_an_argument_changes_the_fingerprint(create_plugin_entry, tmp_path):
    entry = create_plugin_entry("own_models:Words", arguments={"weights": "weights.txt", "prompt": "word " * 100})
    (tmp_path / "weights.txt").write_text("1")
    before = entry.get_fingerprint(Runtime())
    (tmp_path / "weights.txt").write_text("2")
    assert entry.get_fingerprint(Runtime()) != before


def test_modules_of_the_same_name_in_two_directories_are_distinct(create_plugin_entry, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "own_models.py").write_text(PLUGIN_SOURCE.replace("(3, 4)", "(4, 3)"))
    entries = [create_plugin_entry("own_models:Words", folder=name) for name in (".", "other", ".")]
    assert [get_scores_or_reasons(entry)[0] for entry in entries] == [0.6, 0.8, 0.6]
    sys.path.insert(0, str(tmp_path))
    with pytest.raises(InputError, match="Rename one of them"):
        get_scores_or_reasons(entries[1])


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("absent.deeper:Words", "no module absent.deeper"),
        ("own_models:Wrds", "Wrds"),
        ("own_models:NoMethods", "needs one of the methods"),
        ("own_models:Short", "returned 1 results for 3 inputs"),
        ("own_models:ByItem", "returned a dict"),
        ("own_models:TruncatedSeries", "does not identify the 3 requested rows"),
        ("own_models:SortsInPlace", "reordered its argument in place"),
        ("own_models:Pairs", "only pair_vectors"),
        ("folder/own_models.py", "MODULE:CLASS"),
    ],
)
def test_an_invalid_class_raises_an_error_that_names_the_cause(create_plugin_entry, target, message):
    with pytest.raises(InputError, match=message):
        get_scores_or_reasons(create_plugin_entry(target))


def test_the_scores_method_receives_the_task_as_a_string(create_plugin_entry):
    assert get_scores_or_reasons(create_plugin_entry("own_models:TaskName"), ["a b c d"], ANALOGY_TASK) == [1]


@pytest.mark.parametrize("class_name", ["Words", "Direct"])
def test_plugins_satisfy_the_contract(create_plugin_entry, class_name):
    check_scorer(
        create_plugin_entry(f"own_models:{class_name}"), words=["cat", "dog", "sun", "moon", "star"], tasks=["word"]
    )


def test_the_example_of_the_manual_gives_the_cosine_of_vowel_counts(create_plugin_entry, tmp_path):
    [source] = re.findall(r"```python\n(class Letters.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    (tmp_path / "own_models.py").write_text(source)
    assert get_scores_or_reasons(create_plugin_entry("own_models:Letters"), ["cat oboe", "tomato cat", "cat b2"]) == [
        0,
        pytest.approx(5**-0.5, abs=1e-6),
        "out of vocabulary",
    ]
