import bz2
import gzip
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath

from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import WORD_TASK
from simatlas.models.contract import check_scorer
from simatlas.models.vectors import fasttext, word2vec
from tests.models.vectors.vector_files import create_entry, encode_words


def serialize_binary(entries, end=b""):
    body = b"".join(word + b" " + np.array(vector, "<f4").tobytes() + end for word, vector in entries)
    return b"%d 2\n" % len(entries) + body


def serialize_text(entries):
    return b"%d 2\n" % len(entries) + b"".join(b"%s %g %g\n" % (word, *vector) for word, vector in entries)


@pytest.fixture(params=["plain", "gzip"])
def copy_sample(request, tmp_path, monkeypatch):
    """Copy one of gensim's test files, and shrink the read blocks so that many entries span two."""
    monkeypatch.setattr(word2vec, "_BLOCK_BYTES", 5003)
    monkeypatch.setattr(fasttext, "_BLOCK_BYTES", 211)

    def copy_file(name):
        content = Path(datapath(name)).read_bytes()
        (tmp_path / "vectors").write_bytes(gzip.compress(content, 1) if request.param == "gzip" else content)
        return tmp_path / "vectors"

    return copy_file


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("word2vec_pre_kv_c", {}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("test_glove.txt", {"no_header": True}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
    ],
)
def test_listed_vectors_equal_gensims(copy_sample, name, options):
    expected = KeyedVectors.load_word2vec_format(datapath(name), **options)
    embeddings = encode_words(copy_sample(name), [*expected.index_to_key, "zzqx"])
    np.testing.assert_array_equal(embeddings.values[:-1], expected.vectors)
    assert embeddings.missing == [None] * len(expected) + ["out of vocabulary"]


@pytest.mark.parametrize(
    "name", ["lee_fasttext.bin", "lee_fasttext_new.bin", "non_ascii_fasttext.bin", "crime-and-punishment.bin"]
)
def test_fasttext_vectors_equal_gensims_in_and_out_of_the_vocabulary(copy_sample, name):
    expected = load_facebook_vectors(datapath(name))
    words = [*expected.index_to_key[::7], "zzqx", "țărănoiule", expected.index_to_key[20].upper() + "S"]
    embeddings = encode_words(copy_sample(name), words)
    np.testing.assert_allclose(embeddings.values, [expected[word] for word in words], atol=1e-6)
    assert not any(embeddings.missing)
    assert encode_words(copy_sample(name), ["zzqx"], subwords=False).missing == ["out of vocabulary"]


@pytest.mark.parametrize("serialize", [serialize_text, serialize_binary])
def test_the_exact_spelling_wins_and_others_come_after_it(write_file, serialize):
    words = ["Turkey", "turkey", "Paris", "şcoală", "aparat_foto", "cafe\u0301", "Masse"]
    path = write_file(serialize([(word.encode(), (index, 1)) for index, word in enumerate(words)]))
    embeddings = encode_words(
        path, ["turkey", "Turkey", "TURKEY", "paris", "școală", "aparat foto", "café", "foto", "Maße"], "ro"
    )
    assert embeddings.values[:7, 0].tolist() == [1, 0, 0, 2, 3, 4, 5]
    assert [(detail.row, detail.kind) for detail in embeddings.details] == [
        *((row, "spelling") for row in range(2, 7)),
        *((row, "unknown") for row in (7, 8)),
    ]
    assert encode_words(path, ["școală"], "tr").missing == ["out of vocabulary"]


@pytest.mark.parametrize(
    "serialize", [serialize_text, serialize_binary, lambda entries: serialize_binary(entries, b"\n")]
)
def test_irregular_entries_are_counted_and_the_rest_is_read(write_file, caplog, serialize):
    words = [b"cat", "new\u00a0york".encode(), "școală".encode()[:-1], b"cat", b"dog"]
    embeddings = encode_words(
        write_file(serialize([(word, (index, 1)) for index, word in enumerate(words)])), ["cat", "dog"]
    )
    assert embeddings.values.tolist() == [[0, 1], [4, 1]]
    assert all(part in caplog.text for part in ["1 not UTF-8", "1 with a space", "1 repeated"])


@pytest.mark.parametrize(
    "content",
    [
        "cat 1 2\nroute 9 9\nroute 66 3 4\nice cream 5 6",
        "\ufeff4 2\r\ncat 1 2 \r\nroute 9 9 \r\n\r\nroute 66 3 4 \r\nice cream 5 6 \r\n\r\n",
        "cat\t1\t2\nroute\t9\t9\nroute 66\t3\t4\nice cream\t5e0\t+6.\n",
    ],
)
def test_text_files_as_people_save_them(write_file, content):
    embeddings = encode_words(write_file(content), ["cat", "route 66", "ice cream", "ice"])
    assert embeddings.values[:3].tolist() == [[1, 2], [3, 4], [5, 6]]
    assert embeddings.missing == [None, None, None, "out of vocabulary"]


@pytest.mark.parametrize("name", ["lee_fasttext.vec", "euclidean_vectors.bin", "lee_fasttext_new.bin"])
@pytest.mark.parametrize("fraction", [0.01, 0.5, 0.9999])
def test_a_file_that_is_truncated_is_refused(copy_sample, name, fraction):
    path = copy_sample(name)
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * fraction)])
    with pytest.raises(InputError, match="truncated"):
        encode_words(path, ["the"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is not a word2vec"),
        ("word1,word2,rating\ncat,dog,7\n", "is not a word2vec"),
        ("2 3\ncat 1 2\ndog 3 4\n", "declares 3 dimensions"),
        ("2 2\ncat 1 2 3\ndog 3 4 5\n", "declares 2 dimensions"),
        ("dog 1 2 3\ncat 1 2\nox 1 2 3\n", "line of 'cat'"),
        ("dog 1 2 3\ncat 0.25 2 3 4\nox 1 2 3\n", "line of 'cat"),
        ("dog 1 2 3\ncat 1 x 3\n", "line of 'cat'"),
        ("cat 1 2\rdog 3 4\r", "CR alone"),
        ("cat 1 2 3\ndog 1", "truncated"),
    ],
)
def test_an_invalid_file_raises_an_error_that_names_the_cause(write_file, content, message):
    with pytest.raises(InputError, match=message):
        encode_words(write_file(content), ["cat"])


def test_member_selects_a_file_in_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "64.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README", "vectors")
        archive.writestr("model.bin", serialize_binary([(b"cat", (1, 2))]))
    assert encode_words(tmp_path / "64.zip", ["cat"], member="model.bin").values.tolist() == [[1, 2]]
    with pytest.raises(InputError, match=r"README, model\.bin"):
        encode_words(tmp_path / "64.zip", ["cat"])


def test_the_fingerprint_depends_on_the_content_and_not_the_path(write_file, tmp_path):
    path = write_file("cat 1 2\n")
    before = create_entry(path).get_fingerprint(Runtime())
    assert create_entry(shutil.copy(path, tmp_path / "copy")).get_fingerprint(Runtime()) == before
    assert str(tmp_path) not in str(before)
    assert create_entry(write_file("cat 1 3\n")).get_fingerprint(Runtime()) != before


def test_a_catalogue_model_takes_a_path_in_place_of_its_download(write_file):
    model = catalogue.create_model_entry("fasttext-ro", {"path": write_file("pisică 1 2\n")})
    assert model.get_fingerprint(Runtime())["sources"].keys() == {"file"}
    assert model.load_encoder(Runtime()).encode_words(["pisică"], "ro").values.tolist() == [[1, 2]]


@pytest.mark.data
def test_the_excerpt_covers_the_relation_sets_at_unit_length():
    model = catalogue.create_model_entry("word2vec").load_encoder(Runtime())
    covered = {}
    for name in ["relsim", "ucla-vat"]:
        items = (
            catalogue.create_dataset_entry(name).load_dataset().items.melt("item", ["word1", "word2", "word3", "word4"])
        )
        known = items.assign(known=[not reason for reason in model.encode_words(list(items["value"]), "en").missing])
        covered[name] = known.groupby("item")["known"].all().sum()
    assert covered == {"relsim": 6194, "ucla-vat": 71}
    np.testing.assert_allclose(np.linalg.norm(model.values, axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("header", ["3 2\n", ""])
@pytest.mark.parametrize("blank_word", [" ", "\t", "\u00a0"])
@pytest.mark.parametrize("index", range(3))
def test_a_word_that_is_whitespace_does_not_affect_other_words(write_file, header, blank_word, index):
    lines = ["cat 1 2\n", "7 3 4\n"]
    lines.insert(index, f"{blank_word} 7 0.9\n")
    assert encode_words(write_file(header + "".join(lines)), ["cat", "7"]).values.tolist() == [[1, 2], [3, 4]]


def test_bzip2_is_decompressed_and_its_corruption_is_reported(write_file):
    content = bz2.compress(b"cat 1 2\ndog 3 4\n")
    assert encode_words(write_file(content), ["dog"]).values.tolist() == [[3, 4]]
    for corrupt_content in (content[:-9], content[:12] + bytes(40)):
        with pytest.raises(InputError, match="truncated"):
            encode_words(write_file(corrupt_content), ["dog"])


@pytest.mark.parametrize("settings", [{"subwords": False}, {"member": "model.bin"}, {"vocabulary": "words.txt"}])
def test_a_setting_of_another_format_is_refused(write_file, settings):
    path = write_file("cat 1 2\n")
    for entry in (create_entry(path, **settings), catalogue.create_model_entry("word2vec-full", settings)):
        with pytest.raises(InputError, match=f"{next(iter(settings))} would have no effect"):
            entry.check_settings_apply(settings, [(WORD_TASK, "en")])


def test_settings_of_the_format_are_accepted_and_recorded(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.write(datapath("lee_fasttext_new.bin"), "model.bin")
    settings = {"subwords": False, "member": "model.bin"}
    entry = create_entry(tmp_path / "model.zip", **settings)
    entry.check_settings_apply(settings, [(WORD_TASK, "en")])
    assert entry.remove_unused_settings(settings, [(WORD_TASK, "en")]) == settings


@pytest.mark.parametrize("name", ["lee_fasttext.vec", "lee_fasttext_new.bin"])
def test_vector_files_satisfy_the_contract(name):
    check_scorer(create_entry(datapath(name)), words=["the", "people", "police", "government", "fire"])
