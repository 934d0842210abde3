"""Manual validation of the senses that a wordnet measure chose (Table 1 of Barbu & Barbu Mititelu 2022)."""

import zipfile
from collections import defaultdict
from pathlib import Path

import pandas as pd

from simatlas.core.errors import InputError, format_valid_choices
from simatlas.pipeline.item_keys import compute_item_keys, invert_item_keys, normalize_word, read_item_keys
from simatlas_db import writing

SAMPLE_SIZES = {"N": 30, "V": 20}
"""As in the paper. Items without a part of speech are sampled like nouns."""

_KEY = ["dataset", "model", "item", "sense1", "sense2"]
_MATCH_KEY = ["dataset", "model", "sense1", "sense2", "word1", "word2"]
_VERDICTS = dict.fromkeys(["yes", "y", "true", "1"], True) | dict.fromkeys(["no", "n", "false", "0"], False)


def write_sample(connection: writing.Connection, dataset: str, model: str, seed: int, path: Path) -> int:
    """Write a seeded sample of the senses of `model` on `dataset` to the workbook `path`, and return its row count.

    The user fills in its empty column `valid`.

    Raises:
        InputError: `path` exists or does not end in .xlsx, or the model chose no senses on the dataset.
    """
    if path.suffix != ".xlsx" or path.exists():
        raise InputError(f"{path} must be a new file whose name ends in .xlsx: an existing one may hold verdicts.")
    senses = connection.execute("FROM item_senses WHERE dataset = ? AND model = ? ORDER BY item", [dataset, model]).df()
    if senses.empty:
        known = [
            name for (name,) in connection.sql("SELECT DISTINCT model || ' on ' || dataset FROM item_senses").fetchall()
        ]
        raise InputError(
            f"There are no senses of {model} on {dataset}. {format_valid_choices(f'{model} on {dataset}', known)}"
        )
    senses = senses.groupby("item").sample(random_state=seed)  # An item has one verdict, and a triplet has three pairs.
    sample = pd.concat(
        group.sample(min(SAMPLE_SIZES.get(pos, SAMPLE_SIZES["N"]), len(group)), random_state=seed)
        for pos, group in senses.groupby("pos", dropna=False)
    )
    with pd.ExcelWriter(path, engine="openpyxl") as workbook:
        sample.assign(valid=None).to_excel(workbook, index=False, sheet_name="senses", freeze_panes=(1, 0))
        for column in workbook.sheets["senses"].columns:
            longest = max(len(str(cell.value)) for cell in column)
            workbook.sheets["senses"].column_dimensions[column[0].column_letter].width = min(longest + 2, 50)
            for cell in column:
                if cell.data_type in "fe":  # a word such as =1+1 is text
                    cell.data_type = "s"
    return len(sample)


def load_verdicts(connection: writing.Connection, path: Path) -> None:
    """Store each non-empty verdict of the workbook, replacing any earlier verdict on the same item.

    Raises:
        InputError: `path` is not such a workbook, has no verdict, or has a row that is invalid or matches no item.
    """
    try:
        sheet = pd.read_excel(path, dtype=str, keep_default_na=False, engine="openpyxl")[[*_MATCH_KEY, "item", "valid"]]
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a workbook from `simatlas senses sample`: {error}") from error
    answers = sheet["valid"].str.strip().str.lower()
    sheet = sheet.assign(valid=answers.map(_VERDICTS))[answers != ""]
    if sheet.empty:
        raise InputError(f"{path} has no verdicts. Write yes or no in its column `valid`.")
    unmatched_items = defaultdict(list)
    for *key, item in connection.sql(
        f"SELECT {', '.join(_MATCH_KEY)}, item::TEXT FROM item_senses ORDER BY item"
    ).fetchall():
        unmatched_items[_normalize_match_key(*key)].append(item)
    for row in sheet.itertuples():
        if pd.isna(row.valid):
            raise InputError(f"{path}, row {row.Index + 2}: `valid` is {answers[row.Index]!r}. Write yes or no.")
        # The rows may have been renumbered since the sample was drawn, so `item` only selects among repeated pairs.
        if not (candidates := unmatched_items[_normalize_match_key(*row[1:-2])]):
            raise InputError(f"{path}, row {row.Index + 2}: the database does not have these senses for this pair.")
        item = row.item if row.item in candidates else candidates[0]
        if len(candidates) > 1:
            candidates.remove(item)
        verdict = pd.DataFrame({"sense1": [row.sense1], "sense2": row.sense2, "valid": bool(row.valid)})
        writing.replace_rows(
            connection, {"sense_verdicts": verdict}, dataset=row.dataset, model=row.model, item=int(item)
        )


def _normalize_match_key(dataset: str, model: str, sense1: str, sense2: str, *words: str) -> tuple[str, ...]:
    return dataset, model, sense1, sense2, *map(normalize_word, words)


def remap_verdicts(connection: writing.Connection, dataset: str, edited_items: pd.DataFrame) -> None:
    """Renumber the verdicts for `edited_items`, before those are stored. A removed pair's verdicts are deleted."""
    verdicts = connection.execute("SELECT * EXCLUDE dataset FROM sense_verdicts WHERE dataset = ?", [dataset]).df()
    if verdicts.empty:
        return
    new_items = invert_item_keys(compute_item_keys(edited_items))
    verdicts["item"] = verdicts["item"].map(read_item_keys(connection, dataset)).map(new_items)
    writing.replace_rows(connection, {"sense_verdicts": verdicts.dropna(subset="item")}, dataset=dataset)


def update_sense_precision(connection: writing.Connection) -> None:
    """Recompute `sense_precision` from the verdicts on the senses that each model currently chooses."""
    from simatlas.stats.intervals import compute_wilson_interval

    writing.delete_rows(connection, "sense_precision")
    if not connection.execute("FROM sense_verdicts LIMIT 1").fetchall():
        return
    counts = connection.sql(f"""
        SELECT dataset, model, pos, count_if(valid), count(*)
        FROM sense_verdicts JOIN item_senses USING ({", ".join(_KEY)}) GROUP BY ALL
    """).fetchall()
    rows = [
        {"dataset": dataset, "model": model, "pos": pos, "n": count} | compute_wilson_interval(valid_count, count)
        for dataset, model, pos, valid_count, count in counts
    ]
    writing.insert_rows(connection, "sense_precision", pd.DataFrame(rows))
