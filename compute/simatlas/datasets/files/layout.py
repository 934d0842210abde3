"""Reading options. Each field is a study key and a command-line option; an unset field is inferred from the file."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, StringConstraints

from simatlas.core.settings import Settings, TaskSetting


def _split_commas(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _resolve_delimiter_name(value: Any) -> Any:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(value, value) if isinstance(value, str) else value


def _check_scale(scale: tuple[float, ...]) -> tuple[float, ...]:
    if len(scale) != 2 or scale[0] >= scale[1]:
        raise ValueError("give the lowest and then the highest rating, such as 1,7")
    return scale


def _convert_conditions(value: Any) -> Any:
    """Also accept one condition, or a mapping from a column to a value or a list of values."""
    if isinstance(value, dict):
        return [f"{name}={one}" for name, values in value.items() for one in _wrap_scalar(values)]
    return _wrap_scalar(value)


def _check_condition(condition: str) -> str:
    if not condition.partition("=")[0].removesuffix("!").strip() or "=" not in condition:
        raise ValueError(f"{condition!r} is not COLUMN=VALUE or COLUMN!=VALUE")
    return condition


def _convert_codes(value: Any) -> Any:
    return [str(code) for code in _wrap_scalar(_split_commas(value))]


def _wrap_scalar(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


ColumnName = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
"""A header, or a column's number from 1. In a list, `3-15` stands for a range of numbers."""
ColumnNames = Annotated[tuple[ColumnName, ...], BeforeValidator(_split_commas)]
Delimiter = Annotated[str, StringConstraints(pattern=r'^[^"\r\n]$'), BeforeValidator(_resolve_delimiter_name)]
Direction = Literal["similarity", "distance"]
"""Whether a higher number means more similar or less similar."""
Scale = Annotated[tuple[FiniteFloat, ...], BeforeValidator(_split_commas), AfterValidator(_check_scale)]
Conditions = Annotated[
    tuple[Annotated[str, AfterValidator(_check_condition)], ...], BeforeValidator(_convert_conditions)
]
LetterCase = Literal["keep", "lower", "title"]


class TableLayout(Settings):
    words: ColumnNames | None = None
    contexts: ColumnNames | None = None
    """The two columns of sentences, or one whose cells hold both targets."""
    split: Annotated[str, StringConstraints(min_length=1)] | None = None
    """The separator between the words in one cell."""
    direction: Direction | None = None
    sheet: ColumnName | None = None
    header: bool | None = None
    decimal: Literal[".", ","] | None = None
    delimiter: Delimiter | None = None
    encoding: str | None = None

    def list_column_names(self) -> list[str]:
        """Return the headers and numbers that the options name, by which a header row can be recognised."""
        selections = self.model_dump(include={*COLUMN_OPTIONS, "score"}, exclude_none=True).values()
        return [name for selection in selections for name in _wrap_scalar(selection)]


class Layout(TableLayout):
    task: TaskSetting | None = None
    layout: Literal["matrix", "survey"] | None = None
    """The shape of a table that does not have one row per item or answer."""
    case: LetterCase | None = None
    """By default, words in capitals are converted to lowercase and other words are unchanged."""
    rating: ColumnName | None = None
    raters: ColumnNames | None = None
    """One column per rater."""
    rater: ColumnName | None = None
    """The column that names the rater, where there is one row per rater and item."""
    correct: ColumnName | None = None
    accuracy: ColumnName | None = None
    """The share of people who solved each analogy."""
    choice: ColumnName | None = None
    choice_base: Annotated[int, Field(ge=0, le=1)] | None = None
    """The position of the first option, if `choice` holds positions."""
    counts: ColumnNames | None = None
    anchor: ColumnName | None = None
    pos: ColumnName | None = None
    group: ColumnNames | None = None
    covariate: ColumnNames | None = None
    within: ColumnName | None = None
    """The column of the categories within which the ratings compare."""
    where: Conditions | None = None
    """Each is COLUMN=VALUE or COLUMN!=VALUE."""
    scale: Scale | None = None
    """The lowest and the highest valid rating."""
    missing: Annotated[tuple[str, ...], BeforeValidator(_convert_codes)] | None = None
    """The codes that stand for no answer."""
    unrated: bool | None = None
    """Whether the table has only stimuli. A list of words then stands for all of their pairs."""
    pool_orders: bool | None = None
    """Whether the two presentation orders of a comparison are one item."""


AnyLayout = TypeVar("AnyLayout", bound=Layout)


COLUMN_OPTIONS = {
    "words",
    "contexts",
    "rating",
    "raters",
    "rater",
    "correct",
    "accuracy",
    "choice",
    "counts",
    "anchor",
    "pos",
    "group",
    "covariate",
    "within",
}
"""The fields of `Layout` that name columns. Each is a role in `Roles.assigned`."""
