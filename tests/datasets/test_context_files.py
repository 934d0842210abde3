"""Users' files of words in context, and the published datasets."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simatlas
from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.core.tasks import CONTEXT_TASK, WORD_TASK
from simatlas.datasets.files.targets import locate_targets, parse_context

PLAIN = """target,sentence1,sentence2,rating
bank,She sat on the bank.,The bank lent her money.,1
bat,A bat flew by.,"He swung the bat, twice.",0.5
run,They run daily.,We run home.,4
"""


def format_marked_file(opening, closing):
    rows = [
        ("She sat on the {}bank{}.", "The {}bank{} lent her money.", 1),
        ("A {}bat{} flew by.", "He swung the {}bat{}, twice.", 0.5),
        ("They {}run{} daily.", "We {}run{} home.", 4),
    ]
    lines = [f"{a.format(opening, closing)}\t{b.format(opening, closing)}\t{rating}\n" for a, b, rating in rows]
    return "first\tsecond\trating\n" + "".join(lines)


def get_surface_forms(items, position):
    columns = [f"{name}{position}" for name in ("context", "span_start", "span_end")]
    return [context[start:end] for context, start, end in items[columns].to_numpy()]


@pytest.mark.parametrize(
    "options", [{}, {"task": "context"}, {"words": "target"}, {"words": "target", "contexts": "sentence1,sentence2"}]
)
def test_named_targets_are_located(read_dataset, options):
    dataset = read_dataset(PLAIN, **options)
    assert dataset.task == CONTEXT_TASK
    assert dataset.items[["span_start1", "span_start2"]].to_numpy().tolist() == [[15, 4], [2, 13], [5, 3]]
    assert dataset.ratings["rating"].tolist() == [1, 0.5, 4]


@pytest.mark.parametrize(
    "marks", [("<b>", "</b>"), ("<STRONG>", "</strong>"), ("*", "*"), ("**", "**"), ("<b> ", " </b>"), ("* ", " *")]
)
def test_marks_give_the_same_items_as_a_target_column(read_dataset, marks):
    pd.testing.assert_frame_equal(read_dataset(format_marked_file(*marks)).items, read_dataset(PLAIN).items)


def test_data_frame_gives_the_same_items(write_file, read_dataset):
    loaded = simatlas.load_dataset(pd.read_csv(write_file(PLAIN)), words="target", contexts=["sentence1", "sentence2"])
    pd.testing.assert_frame_equal(loaded.get_items().drop(columns="rating"), read_dataset(PLAIN).items)


def test_two_targets_in_one_paragraph_may_be_inflected_and_reversed(read_dataset):
    content = (
        "word1,word2,text,rating\ncar,wheel,<b>Wheels</b> carry <b>cars</b>.,5\ncat,dog,A dog saw a *cat* and a cat.,3"
    )
    items = read_dataset(content, contexts="text").items
    assert items[["word1", "word2"]].to_numpy().tolist() == [["car", "wheel"], ["cat", "dog"]]
    assert (get_surface_forms(items, 1), get_surface_forms(items, 2)) == (["cars", "cat"], ["Wheels", "dog"])


def test_inflected_marks_require_a_column_of_base_forms(read_dataset):
    rows = ["Two *banks* shut.,The *bank* eroded.,1", "He *runs* daily.,We are *running* home.,4"]
    with pytest.raises(InputError, match=r"inflected \('banks' and 'bank'"):
        read_dataset("\n".join(["sentence1,sentence2,rating", *rows]))
    items = read_dataset(f"lemma,sentence1,sentence2,rating\nbank,{rows[0]}\nrun,{rows[1]}").items
    assert items[["word1", "word2"]].to_numpy().tolist() == [["bank", "bank"], ["run", "run"]]


def test_a_chance_resemblance_among_marks_is_only_reported(read_dataset):
    words = ["car", "card", "bat", "sun", "oak", "ink", "toe", "gem", "elk", "fig"]
    rows = [f"A *{word}* here.,A *{word}* there.,1" for word in words]
    assert "'car' and 'card'" in read_dataset("\n".join(["sentence1,sentence2,rating", *rows])).reading_report


def test_trials_are_averaged_by_sentences_not_by_target(read_dataset):
    pairs = ["bank,A bank shut.,The bank opened.", "bank,A bank shut.,The bank eroded."]
    rows = [f"{rater},{pair},{index + offset}" for offset, rater in enumerate("pq") for index, pair in enumerate(pairs)]
    dataset = read_dataset("\n".join(["participant,target,sentence1,sentence2,rating", *rows]))
    assert dataset.ratings["rating"].tolist() == [0.5, 1.5]
    assert len(dataset.answers) == 4


def test_word_pairs_with_example_sentences_remain_word_pairs(read_dataset):
    content = "word1,word2,rating,sentence\ncat,dog,7,The *cat* saw a *dog*.\nsun,moon,5,The *sun* hid the *moon*.\n"
    assert read_dataset(content).task == WORD_TASK


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("The banks lent money.", "does not contain the target 'bank'"),
        ("Bank on the bank.", "contains the target 'bank' 2 times"),
        ("The *bank* by the *bank*.", "2 marked targets, not 1"),
        ("The <b>bank lent money.", "unmatched or nested <b>"),
        ("The bank is *very* far.", "marks 'very', not its target 'bank'"),
        ("", "is empty"),
    ],
)
def test_invalid_context_is_reported_with_its_line(read_dataset, sentence, message):
    with pytest.raises(InputError, match=f"line 5: .*{message}"):
        read_dataset(PLAIN + f"bank,{sentence},The bank shut.,2\n")


def test_contexts_with_another_task_are_refused(read_dataset):
    with pytest.raises(InputError, match="--contexts has no effect"):
        read_dataset(PLAIN, task="word", contexts="sentence1,sentence2")


@pytest.mark.parametrize(
    ("cell", "word", "language", "expected_text", "expected_span"),
    [
        ("The embankment by the Bank's door", "bank", "en", "The embankment by the Bank's door", (22, 26)),
        ("the<b> bank </b>of", "bank", "en", "the bank of", (4, 8)),
        ("2 * 3 * 4 is the *sum*", "sum", "en", "2 * 3 * 4 is the sum", (17, 20)),
        ("She *went* home", "go", "en", "She went home", (4, 8)),
        ("O fata\u0306  la \u015fcoala\u0306", "școală", "ro", "O fată la școală", (10, 16)),
        ("sinir ve SINIR", "sınır", "tr", "sinir ve SINIR", (9, 14)),
        ("我去银行了", "银行", "zh", "我去银行了", (2, 4)),
    ],
)
def test_target_spans(cell, word, language, expected_text, expected_span):
    [stimulus] = locate_targets(parse_context(cell, language), [word], 1, language)
    assert (stimulus.context, stimulus.span) == (expected_text, expected_span)


@given(st.lists(st.text("abé😀.", min_size=1), min_size=1), st.data())
def test_a_mark_yields_the_span_of_its_word(words, data):
    index, padding = data.draw(st.integers(0, len(words) - 1)), data.draw(st.sampled_from(["", " ", "  "]))
    marked = [*words[:index], f"<b>{padding}{words[index]}{padding}</b>", *words[index + 1 :]]
    start = sum(len(word) + 1 for word in words[:index])
    assert parse_context(" ".join(marked), "en") == (" ".join(words), ((start, start + len(words[index])),))


@pytest.mark.data
@pytest.mark.parametrize(("name", "item_count", "rater_count"), [("raw-c", 672, 77), ("saw-c", 812, 131)])
def test_trials_reproduce_the_published_means(name, item_count, rater_count):
    dataset = catalogue.create_dataset_entry(name).load_dataset()
    assert (len(dataset.items), dataset.answers["rater"].nunique()) == (item_count, rater_count)
    assert dataset.answers.groupby("item")["rating"].mean().tolist() == pytest.approx(
        dataset.ratings["rating"].tolist()
    )
    assert [form.lower() for form in get_surface_forms(dataset.items, 2)] == dataset.items["word2"].tolist()


@pytest.mark.data
@pytest.mark.parametrize(("language", "pair_count"), [("en", 340), ("hr", 112), ("sl", 111), ("fi", 24)])
def test_cosimlex_has_one_target_word_for_both_inflections(language, pair_count):
    from simatlas.resources.sources import fetch_source

    items = catalogue.create_dataset_entry(f"cosimlex-{language}").load_dataset().items
    table = pd.read_csv(fetch_source(f"cosimlex/cosimlex_{language}.csv"), sep="\t", quoting=3)
    assert len(items) == 2 * pair_count
    assert items["word1"].tolist() == table["word1"].repeat(2).tolist()
    assert get_surface_forms(items, 2) == table[["word2_context1", "word2_context2"]].to_numpy().ravel().tolist()
