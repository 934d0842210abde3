import openpyxl
import pytest

from simatlas import catalogue


@pytest.fixture
def write_file(tmp_path):
    """Return a function that writes text, bytes or a workbook given as {sheet: rows}, and returns the path."""

    def write_content(content, name="ratings.csv"):
        path = tmp_path / name
        if isinstance(content, dict):
            path = path.with_suffix(".xlsx")
            workbook = openpyxl.Workbook(write_only=True)
            for title, rows in content.items():
                sheet = workbook.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            workbook.save(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content


@pytest.fixture
def read_dataset(write_file):
    """Return a function that writes `content` to a file and loads it with the given reading options."""

    def load_content(content, **reading_options):
        return catalogue.create_dataset_entry(
            "mine", {"reader": "file", "path": write_file(content), **reading_options}
        ).load_dataset()

    return load_content
