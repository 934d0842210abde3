import shutil

import pytest

from simatlas_dashboard.output_directory import OutputDirectoryError, replace_output_directory


def write_files(directory, names, content):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content)


def read_files(directory):
    paths = (path for path in directory.rglob("[!.]*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_text() for path in paths}


def build_output(directory, names, content="built"):
    with replace_output_directory(directory, "export") as staging:
        write_files(staging, names, content)


@pytest.fixture
def output_directory(tmp_path):
    build_output(tmp_path / "export", ["tables/a.tex", "figures/a.svg", "public.duckdb"], "old")
    return tmp_path / "export"


def test_a_rebuild_removes_its_own_files_and_keeps_the_users_at_any_depth(output_directory):
    user_files = ["CNAME", "tables/mine.tex", "tables/drafts/a.tex"]
    write_files(output_directory, user_files, "user")
    build_output(output_directory, ["tables/b.tex", "public.duckdb"])
    expected = {"tables/b.tex": "built", "public.duckdb": "built"} | dict.fromkeys(user_files, "user")
    assert read_files(output_directory) == expected
    assert not (output_directory / "figures").exists()
    assert list(output_directory.parent.iterdir()) == [output_directory]


def test_a_users_file_is_not_overwritten(output_directory):
    write_files(output_directory, ["tables/b.tex"], "user")
    expected = read_files(output_directory)
    with pytest.raises(OutputDirectoryError, match=r"b\.tex"):
        build_output(output_directory, ["tables/b.tex"])
    assert read_files(output_directory) == expected


@pytest.mark.parametrize("failing_move_index", range(7))
def test_an_interrupted_replacement_restores_the_previous_build(output_directory, monkeypatch, failing_move_index):
    expected, move, move_indices = read_files(output_directory), shutil.move, iter(range(100))

    def move_or_interrupt(source, destination):
        if next(move_indices) == failing_move_index:
            raise KeyboardInterrupt
        move(source, destination)

    monkeypatch.setattr(shutil, "move", move_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        build_output(output_directory, ["tables/a.tex", "tables/b.tex"])
    assert read_files(output_directory) == expected
    build_output(output_directory, ["c.txt"])
    assert read_files(output_directory) == {"c.txt": "built"}


def test_a_failed_build_keeps_the_previous_one(output_directory):
    expected = read_files(output_directory)
    with pytest.raises(OSError, match="exists"):
        build_output(output_directory, ["tables", "tables/a.tex"])
    assert read_files(output_directory) == expected
    assert list(output_directory.parent.iterdir()) == [output_directory]


def test_a_directory_without_a_manifest_is_unchanged(tmp_path):
    write_files(tmp_path, ["index.html"], "user")
    with pytest.raises(OutputDirectoryError, match="Name another directory"):
        build_output(tmp_path, ["index.html"])
    assert read_files(tmp_path) == {"index.html": "user"}


def test_a_manifest_cannot_name_a_file_outside_its_directory(output_directory, tmp_path):
    write_files(tmp_path, ["paper.tex"], "user")
    (output_directory / ".simatlas-export").write_text(f"../paper.tex\n{tmp_path / 'paper.tex'}\n")
    build_output(output_directory, ["c.txt"])
    assert (tmp_path / "paper.tex").read_text() == "user"


def test_a_rebuild_over_version_0_1_loses_no_file(tmp_path):
    directory, exported = tmp_path / "export", ["tables/a.tex", "tables/a.csv", "parquet/results.parquet"]
    write_files(directory, [*exported, "public.duckdb", "data/0123456789abcdef.js"], "old")
    write_files(directory, ["tables/mine.tex", "data/mine.js"], "user")
    (directory / ".simatlas-export").write_text("data\nparquet\npublic.duckdb\ntables")
    build_output(directory, ["tables/a.tex"])
    assert read_files(directory) == {"tables/a.tex": "built", "tables/mine.tex": "user", "data/mine.js": "user"}
    [backup] = tmp_path.glob("export-backup-*")
    assert read_files(backup).keys() >= set(exported)
