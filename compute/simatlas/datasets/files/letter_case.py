"""Convert stimuli that a file displays in capitals to the case in which their language writes them."""

import pandas as pd

from simatlas.core.normalization import to_lowercase
from simatlas.datasets.files.layout import LetterCase
from simatlas.datasets.files.table import Table

_MIN_UPPERCASE_FRACTION = 0.9
_MAX_MEAN_ACRONYM_LENGTH = 4
_LOST_IN_UPPERCASE = {
    "de": "which words are capitalised nouns, or whether SS is ß",
    "lb": "which words are capitalised nouns",
    "el": "the accents",
}


def normalize_case(
    table: Table, words: pd.DataFrame, language: str, case: LetterCase | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return `words` converted to `case`, and notes for the user. If `case` is None, lowercase uppercase columns."""
    columns = list(words) if case else _find_uppercase_columns(words)
    if not columns:
        is_title_case = language not in {"de", "lb"} and bool(words.stack().str.istitle().all())
        return words, ["every word is capitalised; unless they are proper names, use --case lower"] * is_title_case
    if case is None and language in _LOST_IN_UPPERCASE:
        raise table.create_input_error(
            f"the words are in capitals, which in language {language!r} do not show {_LOST_IN_UPPERCASE[language]}. "
            "Write them in their normal spelling, or use --case lower, --case title or --case keep."
        )

    def convert_word(word: str) -> str:
        if case is None and not _is_uppercase(word):
            return word
        if case != "title":
            return to_lowercase(word, language)
        return word[0].upper() + to_lowercase(word, language)[len(to_lowercase(word[0], language)) :]

    converted = words.copy()
    for column in columns:
        converted[column] = words[column].map({word: convert_word(word) for word in words[column].unique()})
    return converted, [] if case else ["words in capitals were read in lowercase (--case keep disables this)"]


def merge_uppercase_trials(words: pd.DataFrame, language: str) -> pd.DataFrame:
    """Lowercase the uppercase words of each row whose item also occurs without them, as for another rater."""
    spellings = {word: to_lowercase(word, language) for word in words.stack().unique() if _is_uppercase(word)}
    if not spellings:
        return words
    lowercased = words.apply(lambda column: column.map(spellings).fillna(column))
    is_known_item = pd.MultiIndex.from_frame(lowercased).isin(pd.MultiIndex.from_frame(words))
    return words.mask(pd.Series(is_known_item, index=words.index), lowercased, axis="index")


def _is_uppercase(word: str) -> bool:
    return word.replace("ß", "").isupper()  # ß is often left as it is among capitals


def _find_uppercase_columns(words: pd.DataFrame) -> list[object]:
    """Return the columns in capitals. In a mixed-case file, a column of short uppercase words holds acronyms."""
    cased = {column: [word for word in words[column].unique() if word.lower() != word.upper()] for column in words}
    cased = {column: values for column, values in cased.items() if values}
    uppercase = {
        column: values
        for column, values in cased.items()
        if sum(map(_is_uppercase, values)) >= _MIN_UPPERCASE_FRACTION * len(values)
    }
    return [
        column
        for column, values in uppercase.items()
        if len(uppercase) == len(cased) or sum(map(len, values)) > _MAX_MEAN_ACRONYM_LENGTH * len(values)
    ]
