import pytest

from simatlas.core.errors import InputError
from simatlas.core.normalization import match_words

HEADER = "word1,word2,rating\n"


def get_words(dataset):
    return [" ".join(row) for row in dataset.items.filter(like="word").to_numpy()]


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("RIVER,STREAM,7\nOX,CART,3\n", {}, ["river stream", "ox cart"]),
        ("SUN-N,MOON-N,7\nRED-J,ROSE-N,3\n", {}, ["sun moon", "red rose"]),
        ("DOG:PUPPY,CAT:KITTEN,7\n", {}, ["dog puppy cat kitten"]),
        ("SINIR,DİŞ,7\n", {"language": "tr"}, ["sınır diş"]),
        ("ŞCOALĂ,ÎNVĂŢA,7\n", {"language": "ro"}, ["școală învăța"]),
        ("РЕКА,РУЧЕЙ,7\n", {"language": "ru"}, ["река ручей"]),
        ("river,STREAM,7\ndoctor,NURSE,3\n", {}, ["river stream", "doctor nurse"]),
        ("US,country,7\nriver,NATO,3\nParis,city,5\n", {}, ["US country", "river NATO", "Paris city"]),
        ("FBI,police,7\nNATO,army,3\n", {}, ["FBI police", "NATO army"]),
        ("FBI,CIA,7\n", {"case": "keep"}, ["FBI CIA"]),
        ("River,Stream,7\n", {"case": "lower"}, ["river stream"]),
        ("HUND,BÄR,7\n", {"language": "de", "case": "title"}, ["Hund Bär"]),
    ],
)
def test_capitals_are_converted_and_acronyms_are_kept(read_dataset, rows, options, expected):
    assert get_words(read_dataset(HEADER + rows, **options)) == expected


def test_analogies_in_capitals_are_lowercased(read_dataset):
    dataset = read_dataset("a,b,c,correct,foil\nHOT,COLD,WET,DRY,DAMP\n")
    assert get_words(dataset) == ["hot cold wet dry", "hot cold wet damp"]


@pytest.mark.parametrize(("language", "rows"), [("de", "STRASSE,GEHEN,7\n"), ("el", "ΣΠΙΤΙ,ΔΡΟΜΟΣ,7\n")])
def test_capitals_that_lose_the_spelling_are_refused(read_dataset, language, rows):
    with pytest.raises(InputError, match="--case lower"):
        read_dataset(HEADER + rows, language=language)


def test_title_case_is_kept_and_reported(read_dataset):
    dataset = read_dataset(HEADER + "Paris,London,7\n")
    assert get_words(dataset) == ["Paris London"]
    assert "--case lower" in dataset.reading_report


def test_vocabulary_lookup_follows_turkish_case_rules():
    assert match_words(["SINIR", "istanbul"], ["sinir", "sınır", "İstanbul"], "tr") == [1, 2]
    assert match_words(["SINIR"], ["sınır", "sinir"], "en") == [1]


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        (["cat,dog", "ｃａｔ,Ｔシャツ"], {}, ["cat", "dog", "cat", "Ｔシャツ"]),
        (["cat,dog", "cat.,sun;", "etc.,U.S.", "a,b"], {}, ["cat", "dog", "cat", "sun", "etc.", "U.S.", "a", "b"]),
        (["<b>cat</b>&nbsp;,**dog**", "dog,cat", "<unk>,*"], {}, ["cat", "dog", "dog", "cat", "<unk>", "*"]),
        (["cat,dog.", "sun,moon."], {}, ["cat", "dog", "sun", "moon"]),
        (["no,dog", "no.,sun"], {"case": "keep"}, ["no", "dog", "no.", "sun"]),
    ],
)
def test_full_width_letters_markup_and_final_punctuation_make_no_other_word(read_dataset, rows, options, expected):
    items = read_dataset("word1,word2,rating\n" + "".join(f"{row},1\n" for row in rows), **options).items
    assert items[["word1", "word2"]].to_numpy().ravel().tolist() == expected
