"""Which items an item-level query covers, and the SQL fragments that those queries share."""

from collections.abc import Iterable
from dataclasses import dataclass

from simatlas_db.queries.query import Parameter, Query, build_query
from simatlas_db.reading import ANSWER_KEY

_WORD_PAIR_TEXT = "any_value(word1 || ' – ' || word2)"
_TWO_PAIRS_TEXT = "any_value(word1 || ' : ' || word2 || ' – ' || word3 || ' : ' || word4)"
_STEM_TEXT = "any_value(word1 || ' : ' || word2 || ' :: ' || word3 || ' : ')"

_CONTEXT_TEXT_SELECT = r"""SELECT item, string_agg(
                if(span_start <= 45, left(context, span_start),
                   regexp_replace(right(left(context, span_start), 45), '^(\S{0,20} )?', '…'))
                || '[' || text || ']' ||
                if(length(context) - span_end <= 45, substring(context, span_end + 1),
                   regexp_replace(substring(context, span_end + 1, 45), ' \S{0,20}$', '') || '…'),
                ' – ' ORDER BY position) AS words
            FROM item_stimuli WHERE dataset = $dataset GROUP BY item"""
"""The text of an item with contexts: each target in brackets, with up to 45 characters on each side, cut at a space."""

BLOCK_START = "(item - 1) // $block_size * $block_size + 1 AS _start"
"""The SQL for the first item number in an item's block."""


@dataclass(frozen=True)
class ItemScope:
    """The items of one dataset that a query returns.

    Attributes:
        dataset: The dataset's name.
        raters: The rater group whose ratings are joined to the items.
        operand_size: The number of words on each side of a comparison.
        has_options: True if the response is a choice among options, False if it is a rating.
        block_size: The number of consecutive item numbers in a block.
        sample_size: The size of a fixed pseudo-random sample, or None for every item.
        search_text: Text that an item must contain, ignoring case and diacritics. It applies before sampling.
        block_start: The first item number of the only block to return, or None for every block.
        has_contexts: True if the stimuli are words in context.
    """

    dataset: str
    raters: str
    operand_size: int
    has_options: bool
    block_size: int
    sample_size: int | None = None
    search_text: str = ""
    block_start: int | None = None
    has_contexts: bool = False

    @property
    def has_choices(self) -> bool:
        """Whether the options have counts of people's choices instead of an answer key."""
        return self.has_options and self.raters != ANSWER_KEY

    def build_query(
        self, select: str, *common_tables: str, batch_by: Iterable[str] | None = None, **parameters: Parameter
    ) -> Query:
        """Return `select` after the common table `listed (item, words)` and `common_tables`.

        The SQL may use `parameters`, `$dataset`, `$raters` and `$block_size`. For `batch_by`, see `build_query`.
        """
        with_clause = ",\n        ".join(table.strip() for table in (self._build_listed_table(), *common_tables))
        return build_query(
            f"\n        WITH {with_clause}\n        {select.strip()}",
            batch_by,
            dataset=self.dataset,
            raters=self.raters,
            block_size=self.block_size,
            search_text=self.search_text,
            **parameters,
        )

    def build_layer_scores_table(self, condition: str = "true") -> str:
        """Return the common table `layer_scores`: a `score` for each listed item, model and layer in `condition`.

        With options, `score` is that of the correct or most chosen option, and `rival` is the highest of the others.
        """
        choices = " LEFT JOIN item_choices USING (dataset, item, option)" * self.has_choices
        is_target = "is_most_chosen" if self.has_choices else "correct"
        source = f"""FROM item_scores{choices}
            WHERE dataset = $dataset AND {condition} AND item IN (SELECT item FROM listed)"""
        if self.block_start is not None:  # lets DuckDB skip the other items before the join
            source += f" AND {self._build_block_condition()}"
        if not self.has_options:
            return f"layer_scores AS (\n            SELECT item, model, layer, score, missing {source})"
        return f"""layer_scores AS (
            SELECT item, model, layer, max(missing) AS missing, max(score) FILTER (NOT {is_target}) AS rival,
                   CASE WHEN count(score) = count(*) THEN max(score) FILTER ({is_target}) END AS score
            {source} GROUP BY item, model, layer)"""

    def _build_block_condition(self) -> str:
        assert self.block_start is not None
        return f"item BETWEEN {self.block_start:d} AND {self.block_start + self.block_size - 1:d}"

    def _build_text_expression(self) -> str:
        """Return the SQL for an item's text. The correct or most chosen option is first."""
        if not self.has_options:
            return _WORD_PAIR_TEXT if self.operand_size == 1 else _TWO_PAIRS_TEXT
        stem, option = ("", "word1 || ' – ' || word2") if self.operand_size == 1 else (f"{_STEM_TEXT} || ", "word4")
        count = " || coalesce(' (' || n_choices || ')', '')" * self.has_choices
        order = "n_choices DESC" if self.has_choices else "NOT correct"
        return f"{stem}string_agg({option}{count}, ' / ' ORDER BY {order}, option)"

    def _build_listed_table(self) -> str:
        counts = " LEFT JOIN choice_counts USING (dataset, item, option)" * self.has_choices
        select = f"""SELECT item, {self._build_text_expression()} AS words
            FROM items{counts} WHERE dataset = $dataset GROUP BY item"""
        if self.has_contexts:
            select = _CONTEXT_TEXT_SELECT
        if self.search_text:
            select += " HAVING contains(strip_accents(lower(words)), strip_accents(lower($search_text)))"
        if self.sample_size is not None:
            select += f" ORDER BY hash(item) LIMIT {self.sample_size:d}"
        if self.block_start is not None:
            select = f"FROM ({select}) WHERE {self._build_block_condition()}"
        return f"listed AS (\n            {select})"


def build_percentile_expression(column: str, partition: str) -> str:
    """Return SQL for the percentile (0 to 100) of `column` within `partition`. Ties share their middle rank."""
    window = f"OVER (PARTITION BY {partition} ORDER BY {column})"
    return f"round(50 * (percent_rank() {window} + cume_dist() {window}), 1)"


def build_rounding_expression(score: str) -> str:
    """Return SQL for `score` at four decimals, which halves a site's size, or three digits if it is under 0.001."""
    return f"if(abs({score}) >= 0.001, round({score}, 4), printf('%.3g', {score})::DOUBLE)"
