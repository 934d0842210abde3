"""Remove the punctuation or markup that a list, a sentence or a web page leaves on a stimulus, as in `cat.`."""

import re

import pandas as pd

_DECORATED_WORD = re.compile(
    r"(?P<listed>[^.,;。<]*[^\W\d])[,;。]"
    r"|(?P<stopped>[^.,;。]*[^\W\d])\."  # not an abbreviation with an inner full stop, or an ordinal such as `3.`
    r"|(?:<\w[^<>]*>)+ ?(?P<tagged>\w[^<>]*?) ?(?:</\w+>)+(?:&nbsp;)?"
    r"|\*\*?(?P<starred>\w[^*]*)\*\*?"
)


def remove_punctuation(words: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return `words` without final punctuation and enclosing markup, and notes for the user.

    A full stop or markup may be intended, as in `etc.`. It is removed only if the word also occurs without it, or if
    most words of its column have one.
    """
    distinct_words = [words[column].dropna().unique() for column in words]
    vocabulary = {word.casefold() for values in distinct_words for word in values}
    replacements, retained = {}, []
    for values in distinct_words:
        matches = list(filter(None, map(_DECORATED_WORD.fullmatch, values)))
        for match in matches:
            word = next(filter(None, match.groups()))
            if match["listed"] or word.casefold() in vocabulary or 2 * len(matches) > max(len(values), 2):
                replacements[match[0]] = word
            else:
                retained.append(match[0])
    outcomes = {
        "punctuation or markup removed (--case keep disables this)": list(replacements),
        "punctuation or markup read as part of the word": [word for word in retained if word not in replacements],
    }
    notes = [f"{label}: {', '.join(map(repr, found[:5]))}" for label, found in outcomes.items() if found]
    return words.replace(replacements) if replacements else words, notes
