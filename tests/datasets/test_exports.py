"""Trial logs, surveys and sets of files, as experiment software exports them."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import simatlas
from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.resources.sources import fetch_source

MANUAL = (Path(__file__).parents[2] / "docs" / "your-data.md").read_text("utf-8")
EXPECTED = {("river", "stream"): 6, ("king", "pencil"): 1}


def get_means(dataset, columns=("word1", "word2")):
    rows = dataset.items.merge(dataset.ratings)
    return dict(zip(map(tuple, rows[list(columns)].to_numpy()), rows["rating"], strict=True))


def load_path(path, **options):
    return catalogue.create_dataset_entry("mine", {"reader": "file", "path": path, **options}).load_dataset()


def parse_options(text):
    arguments, options = shlex.split(text), {}
    for flag, value in zip(arguments[::2], arguments[1::2], strict=True):
        options[flag[2:]] = [*options.get("where", []), value] if flag == "--where" else value
    return options


def find_suggested_options(error):
    return parse_options(re.search(r"""add ((?:--\w+ (?:(?:'[^']*'|"'")+|\S+) ?)+)""", str(error))[1])


@pytest.mark.parametrize("platform", ["jsPsych", "PsychoPy", "Qualtrics", "Gorilla", "MTurk"])
def test_documented_example_gives_the_documented_means(tmp_path, monkeypatch, platform):
    pattern = rf"### {platform}\n\n`(.+?)`.*?```\w+\n(.*?)```\s+```sh\nsimatlas compute (.*?)\n"
    name, content, command = re.search(pattern, MANUAL, re.S).groups()
    monkeypatch.chdir(tmp_path)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content, "utf-8")
    options = parse_options(command)
    items = simatlas.load_dataset(options.pop("dataset"), **options).get_items()
    assert {(row.word1, row.word2): row.rating for row in items.itertuples()} == EXPECTED


LOG = "subject,{},word1,word2,response\ns1,{},cup,mug,2\ns1,{},river,stream,6\ns1,{},king,pencil,1\n"
SURVEY = "id,river / stream,{},king / pencil\na,7,{},1\nb,5,{},1\n"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (LOG.format("phase", "practice", "test", "test"), {}),
        (LOG.format("phase", "Practice trial", "block 1", "block 2"), {}),
        (LOG.format("task", "attention_check", "rate", "rate"), {}),
        (LOG.format("trial type", "catch", "it's real", "it's real"), {}),
        (LOG.format("is_practice", "TRUE", "FALSE", ""), {}),
        (LOG.format("fază", "exercițiu", "test", "test"), {}),
        (LOG.format("Übung", "ja", "", ""), {}),
        (LOG.format("block", "0", "1", "1"), {}),
        (LOG.format("practice.thisN", "0", "", ""), {}),
        (LOG.format("phase", "practice", "test", "test"), {"where": ["subject=s1"], "group": "phase"}),
        (LOG.format("kind", "consent", "slider", "slider").replace("cup,mug", ","), {}),
        (LOG.format("rt", "1", "2", "3").replace("cup,mug", "NA,NA"), {}),
        ("stimulus,response\nPress a key,space\nriver / stream,6\nking / pencil,1\n", {"split": " / "}),
        ("w1,w2,r1,r2\nriver,stream,6,0\nking,pencil,1,1\n", {"scale": "1,7"}),
        (LOG.format("Zone Type", "start", "end", "end").replace("cup,mug", "river,stream"), {}),
        (SURVEY.format("Please select 3", 3, 3), {"layout": "survey"}),
        (SURVEY.format("Comments / feedback", "fun", "long"), {"layout": "survey"}),
        ("river_stream,king_pencil,age_years\n7,1,31\n5,1,44\n", {"layout": "survey", "split": "_"}),
        ("id,river/stream,king/pencil\na,7,1\nb,5,1\nTotal,12,2\n", {"layout": "survey"}),
        ("river/stream,king/pencil,hours/week\n7,1,38\n5,1,40\n", {"layout": "survey"}),
        ("Status,river/stream,king/pencil\nSurvey Preview,4,4\nIP Address,6,1\n", {"layout": "survey"}),
    ],
)
def test_options_suggested_by_a_refusal_give_the_expected_means(read_dataset, content, options):
    with pytest.raises(InputError) as error:
        read_dataset(content, **options)
    assert get_means(read_dataset(content, **options | find_suggested_options(error.value))) == EXPECTED


def test_marked_rows_are_kept_if_selected_by_value(read_dataset):
    content = LOG.format("phase", "practice", "test", "test")
    assert len(read_dataset(content, where={"phase": ["practice", "test"]}).items) == 3


def test_a_rare_label_in_any_language_is_reported_and_a_balanced_or_named_one_is_not(read_dataset):
    rows = ["{0},{1},{2},river,stream,6", "{0},{1},{3},king,pencil,1"]
    raters = [("s1", "acceptat"), ("s2", "respins"), ("s3", "acceptat")]
    content = "\n".join(
        ["subject,stare,fel,word1,word2,response", *(row.format(*r, *"ab") for r in raters for row in rows)]
    )
    report = read_dataset(content).reading_report
    assert re.findall("add (--where .+)", report) == ["--where 'stare!=respins'"]
    assert len(read_dataset(LOG.format("fază", "exercițiu", "test", "test"), group="fază").items) == 3


def test_rows_are_skipped_where_only_the_item_reader_finds_the_stimuli(read_dataset):
    dataset = read_dataset(
        "rt,kind,top,left,bottom,choice\n9,welcome,,,,\n8,trial,cat,dog,car,car\n", words="3-5", choice=6
    )
    inferred = read_dataset("rt,upper,middle,lower,choice\n9,,,,\n8,cat,dog,car,car\n", task="triplet", header=True)
    assert inferred.items.equals(dataset.items)


def test_stimuli_and_categories_are_not_taken_for_marks(read_dataset):
    content = "word1,word2,category,rating\n" + "practice,catch,training,5\nrejected,check,sport,2\n" * 2
    assert len(read_dataset(content + "cat,dog,sport,1\n" * 2, group="category").items) == 6


@pytest.mark.parametrize(
    "content",
    [
        'word1,word2,notes,rating\nriver,stream,"a, b, c\n\nd; e; f\ng h i j\nk l m\nn o p",6\nking,pencil,"""x""",1\n',
        'word1,word2,response\nriver,stream,"{""Q0"":6}"\nking,pencil,"[{""similarity"":""1""}]"\n',
        "word1,word2,response\nriver,stream,very similar (6)\nking,pencil,1 = unrelated\nNA,NA,NA\n",
    ],
)
def test_cells_are_decoded(read_dataset, content):
    assert get_means(read_dataset(content)) == EXPECTED


def test_log_with_fixations_is_split_and_its_skipped_rows_are_counted(read_dataset):
    rows = ["<p>Welcome</p>,null", "+,null", "<p>river / stream</p>,6", "+,null", "<p>king / pencil</p>,1"]
    content = "trial_type,trial_index,stimulus,response\n" + "".join(f"html,{n},{row}\n" for n, row in enumerate(rows))
    dataset = read_dataset(content, split=" / ")
    assert get_means(dataset) == EXPECTED
    assert "no stimulus and no answer: 3" in dataset.reading_report


@pytest.mark.parametrize(
    ("headers", "options"),
    [
        (["river / stream", "king/pencil"], {}),
        (["Rate the pair [river - stream]", "Rate the pair [king - pencil]"], {}),
        (["How similar? - river - stream", "How similar? - king - pencil"], {}),
        (["How similar? – river / stream", "How similar? - king / pencil"], {}),
        (["Pair 1: river | stream", "Pair 2: king | pencil"], {}),
        (["How similar/related are they?\nriver / stream", "How similar/related are they?\nking / pencil"], {}),
        (
            [f"How similar are {pair} in meaning?" for pair in ("river and stream", "king and pencil")],
            {"split": " and "},
        ),
    ],
)
def test_survey_items_are_found_in_headers_and_question_rows(write_file, headers, options):
    frame = pd.DataFrame([["a", 31, 7, 1], ["b", 44, 5, None]], columns=["Your name", "Your age", *headers])
    for content in [frame.to_csv(index=False), "name,age,Q1,Q2\n" + frame.to_csv(index=False)]:
        dataset = load_path(write_file(content), layout="survey", **options)
        assert get_means(dataset) == EXPECTED
        assert len(dataset.answers) == 3
    assert simatlas.load_dataset(frame, layout="survey", **options).get_items()["rating"].tolist() == [6, 1]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", LOG.format("list", 1, 1, 2), {"where": "list=3"}, "no row has '3' in 'list'.*choices are: 1, 2"),
        ("a.csv", LOG.format("list", 1, 1, 2), {"where": "list"}, "not COLUMN=VALUE"),
        ("a.csv", LOG.format("list", 1, 1, 2), {"scale": "1,5"}, "line 3: '6' in 'response'.*outside the scale"),
        ("a.csv", LOG.format("list", 1, 1, 2), {"scale": "7,1"}, "lowest and then the highest"),
        ("a.csv", LOG.format("list", 1, 1, 2) + "s2,3,cup,mug,4", {"group": "list"}, "'cup', 'mug' has '1' and '3'"),
        ("a.csv", "word1,word2,rating\nriver,stream,5-Jul\n", {}, "line 2: '5-Jul'.*not a number"),
        ("a.csv", "a,b,c,correct,foil\nhot,cold,wet,dry,damp\n", {"scale": "1,7"}, "--scale applies to ratings"),
        ("a.csv", "id,a / b,c / d\nx,1,often\ny,2,3\n", {"layout": "survey"}, r"line 2, 'c / d' \(column 3\): 'often'"),
        ("a.csv", "a/b,c/d,e/f\n1,2,3\n2,4,7\n1.5,3,5\n", {"layout": "survey"}, "line 4: .*mean of the others"),
        ("a.csv", "id,Q1,Q2\nx,1,2\n", {"layout": "survey"}, "no header or question text holds a pair"),
        ("a.json", '[{"word1": "a",\n', {}, "line 2: this is not valid JSON"),
        ("a.json", '{"a": [{"x": 1}], "b": [{"x": 1}]}', {}, "'a', 'b' each hold an array"),
        ("a.json", '[{"word1": "a", "word2": "b", "rating": "x"}]', {}, "record 1: 'x'"),
        ("a.json", '[{"word1": "a", "word2": "b", "rating": 1}]', {"sheet": "1"}, "--sheet does not apply"),
        ("a.parquet", "word1,word2", {}, "not a valid Parquet file"),
    ],
)
def test_invalid_export_is_refused_with_its_cause(write_file, name, content, options, message):
    with pytest.raises(InputError, match=message):
        load_path(write_file(content, name), **options)


def test_distances_are_reversed_within_the_scale(read_dataset):
    content = "word1,word2,rating\nriver,stream,2\nking,pencil,7\n"
    assert get_means(read_dataset(content, scale=[1, 7], direction="distance")) == EXPECTED


def test_orders_are_pooled_in_tables_of_means(read_dataset):
    content = "word1,word2,order,rating\nriver,stream,1,7\nking,pencil,1,1\nstream,river,2,5\npencil,king,2,1\n"
    assert len(read_dataset(content).items) == 4
    assert get_means(read_dataset(content, pool_orders=True)) == EXPECTED


def test_file_is_the_rater_unless_a_column_distinguishes_raters(tmp_path, write_file):
    for participants, expected in [("xy", {"x", "y"}), ("xx", {"p0", "p1"})]:
        for index, participant in enumerate(participants):
            write_file(f"participant,word1,word2,rating\n{participant},river,stream,{index}\n", f"p{index}.csv")
        write_file("not a table", "p0.log")
        assert set(load_path(tmp_path).answers["rater"]) == expected


def test_edit_to_one_file_changes_the_source_hash(tmp_path, write_file):
    entry, hashes = catalogue.create_dataset_entry("mine", {"reader": "file", "path": tmp_path}), []
    for rating in (1, 2):
        write_file(f"word1,word2,rating\nriver,stream,{rating}\n", "ana.csv")
        hashes.append(entry.get_source_hashes())
    assert hashes[0] != hashes[1]
    assert "ana" not in json.dumps(hashes)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p2.csv", "word1,word2,rating\nriver,stream,6\nking,pencil,x\n", "p2.csv, line 3: 'x'"),
        ("p2.csv", "word1,word2,closeness\nriver,stream,6\n", "p2.csv has no column 'rating'"),
        ("p1.json", "[]", r'several types.*such as ".*\*\.csv"'),
    ],
)
def test_inconsistent_directory_is_refused(tmp_path, write_file, name, content, message):
    write_file("word1,word2,rating\nriver,stream,6\nking,pencil,1\n", "p1.csv")
    write_file(content, name)
    with pytest.raises(InputError, match=message):
        load_path(tmp_path)


def test_file_of_several_raters_is_not_taken_for_one(tmp_path, write_file):
    for batch in "ab":
        rows = [f"{batch}{worker},{','.join(pair)},{worker}\n" for worker in range(3) for pair in EXPECTED]
        write_file("who,word1,word2,rating\n" + "".join(rows), f"{batch}.csv")
    with pytest.raises(InputError, match="--rater 1"):
        load_path(tmp_path)
    assert load_path(tmp_path, rater=1).answers["rater"].nunique() == 6


def test_api_errors_name_keyword_arguments(write_file):
    path = write_file(LOG.format("trial type", "practice", "real one", "real one"))
    for source in (path, pd.read_csv(path)):
        with pytest.raises(InputError, match=re.escape("add where=['trial type=real one'] (")):
            simatlas.load_dataset(source)
    with pytest.raises(InputError, match=r"add missing=\[6\]"):
        simatlas.evaluate_models(["control-length"], [path], where="trial type=real one", scale=(1, 5))


@pytest.mark.data
@pytest.mark.parametrize("options", [{"contexts": "Sentence_1,Sentence_2"}, {"contexts": "Tag", "split": "__"}])
def test_saw_c_trials_give_the_catalogue_means(options):
    path = fetch_source("saw-c/sawc_relatedness_full_critical_data.csv")
    datasets = [
        load_path(path, language="es", words="Word", pool_orders=True, scale="1,5", **options),
        catalogue.create_dataset_entry("saw-c").load_dataset(),
    ]
    actual, expected = (
        {
            frozenset(text.rstrip(".") for text in key): mean
            for key, mean in get_means(one, ["context1", "context2"]).items()
        }
        for one in datasets
    )
    assert len(actual) == 812
    assert actual == pytest.approx(expected, abs=1e-9)


@pytest.mark.data
def test_raw_c_trials_give_the_catalogue_means():
    """The trials hold no sentences, so an item is identified by its word and its version."""
    path = fetch_source("raw-c/normed_critical.csv")
    actual = get_means(load_path(path, words="word,version", rating="responses", scale="0,4", case="keep"))
    keys = map(tuple, pd.read_csv(fetch_source("raw-c/raw-c.csv"))[["word", "version"]].to_numpy())
    expected = dict(zip(keys, catalogue.create_dataset_entry("raw-c").load_dataset().ratings["rating"], strict=True))
    assert actual == pytest.approx(expected, abs=1e-6)
