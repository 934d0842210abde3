"""Conversion of items to prompts. Nothing here depends on a backend."""

from collections.abc import Sequence
from itertools import permutations
from string import ascii_uppercase
from typing import NamedTuple

import pandas as pd

from simatlas.core.errors import InputError
from simatlas.core.items import ItemBatch, Stimulus
from simatlas.core.language_model import Prompt
from simatlas.core.normalization import fold_word, normalize_spelling
from simatlas.inference.templates import find_placeholders
from simatlas.models.prompting import default_prompts
from simatlas.models.prompting.examples import ItemRows, parse_example
from simatlas.models.prompting.prompt_settings import PromptSettings

_MAX_PERMUTED_OPTIONS = 3
"""More options are shown in every rotation, which also puts each of them in each position equally often."""


class Trial(NamedTuple):
    """One presentation of an item."""

    prompt: Prompt
    answers: tuple[str, ...]
    """The valid answers: the points of the scale, or the letters of the options."""
    rows: tuple[int, ...]
    """The item's row, or the rows of its options in the order shown."""

    def list_candidates(self) -> tuple[str, ...]:
        """Return `answers`, and the invalid answer 10 after a shorter scale: its first token may be counted as 1."""
        return (*self.answers, "10") if "1" in self.answers and "10" not in self.answers else self.answers


class PromptBuilder:
    """Builds the prompts of one dataset."""

    def __init__(self, settings: PromptSettings, items: ItemBatch) -> None:
        self.items, self.task = items, items.task
        low, high = settings.scale
        self._scale_points = tuple(map(str, range(low, high + 1)))
        question = items.question or default_prompts.get_default_question(self.task)
        self._fields = {"question": question, "low": low, "high": high}
        # The instruction ends at the last blank line before the first placeholder of the item.
        paragraphs = settings.get_template(self.task).split("\n\n")
        self._placeholders = default_prompts.get_item_placeholders(self.task)
        query_start = next(i for i, text in enumerate(paragraphs) if find_placeholders(text) & self._placeholders)
        self._instruction = "\n\n".join(paragraphs[:query_start]).format(**self._fields)
        self._query_template = "\n\n".join(paragraphs[query_start:])

        self._examples: list[tuple[tuple[str, str], set[frozenset[str]]]] = []
        examples = filter(None, (parse_example(row, self.task) for row in settings.get_example_rows(self.task)))
        for index, (rows, rating) in enumerate(examples):
            answer_index = index % len(rows)  # the correct option moves through the positions
            shown_rows = [*rows[1 : answer_index + 1], rows[0], *rows[answer_index + 1 :]]
            answer = ascii_uppercase[answer_index] if rating is None else str(rating)
            self._examples.append(((self._format_query(shown_rows), answer), self._get_operand_keys(rows)))

    def build_trials(self) -> list[Trial]:
        """Return one trial per rated item, or one per order of an item's options.

        An example that shares an operand (a word, or a pair in either order) with an item is left out of its prompt.

        Raises:
            InputError: An item has more options than there are letters.
        """
        positions = [position for side in self.task.operand_positions for position in side]
        stimuli = [tuple(self.items.stimuli[i] for i in row) for row in self.items.stimulus_indices[:, positions]]
        item_numbers = self.items.item_numbers if self.task.has_options else range(len(stimuli))
        trials = []
        for item, indices in pd.Series(range(len(stimuli))).groupby(list(item_numbers)).indices.items():
            if len(indices) > len(ascii_uppercase):
                raise InputError(
                    f"Item {item} has {len(indices)} options. A prompt has at most {len(ascii_uppercase)}."
                )
            # Sorting makes the orders independent of the file's, where the correct option may come first.
            rows = sorted(map(int, indices), key=lambda row: [stimulus.text for stimulus in stimuli[row]])
            operand_keys = self._get_operand_keys([stimuli[row] for row in rows])
            examples = tuple(example for example, keys in self._examples if keys.isdisjoint(operand_keys))
            answers = tuple(ascii_uppercase[: len(rows)]) if self.task.has_options else self._scale_points
            for order in _list_orders(rows):
                query = self._format_query([stimuli[row] for row in order])
                trials.append(Trial(Prompt(self._instruction, examples, query), answers, order))
        return trials

    def build_generic_prompt(self) -> Prompt:
        """Return the prompt with every example, and with placeholders for the item."""
        query = self._query_template.format(**self._fields, **{name: f"{{{name}}}" for name in self._placeholders})
        return Prompt(self._instruction, tuple(example for example, _ in self._examples), query)

    def _format_query(self, rows: ItemRows) -> str:
        texts = [[self._format_stimulus(stimulus) for stimulus in row] for row in rows]
        fields = dict(zip(default_prompts.STIMULUS_PLACEHOLDERS, texts[0], strict=False))
        is_analogy = default_prompts.has_stem(self.task)
        options = [" : ".join(row[self.task.operand_size :]) if is_analogy else ", ".join(row) for row in texts]
        lines = [f"{letter}. {option}" for letter, option in zip(ascii_uppercase, options, strict=False)]
        return self._query_template.format(**self._fields, **fields, options="\n".join(lines))

    def _format_stimulus(self, stimulus: Stimulus) -> str:
        text = stimulus.text
        if stimulus.context is not None and stimulus.span is not None:
            start, end = stimulus.span
            text = f"{stimulus.context[:start]}[{stimulus.surface_form}]{stimulus.context[end:]}"
        return normalize_spelling(text, self.items.language)

    def _get_operand_keys(self, rows: ItemRows) -> set[frozenset[str]]:
        size, language = self.task.operand_size, self.items.language
        operands = [operand for row in rows for operand in (row[:size], row[size:])]
        return {
            frozenset(fold_word(getattr(stimulus, form), language) for stimulus in operand)
            for operand in operands
            for form in ("text", "surface_form")
        }


def _list_orders(rows: Sequence[int]) -> list[tuple[int, ...]]:
    if len(rows) <= _MAX_PERMUTED_OPTIONS:
        return list(permutations(rows))
    return [(*rows[start:], *rows[:start]) for start in range(len(rows))]
