"""The adapter from `LanguageModel` to `ItemScorer`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from simatlas.core.items import ItemBatch
from simatlas.core.language_model import LanguageModel, LogProbabilitiesUnavailableError, SamplingOptions
from simatlas.core.protocols import ItemScores
from simatlas.models.prompting.prompt_builder import PromptBuilder, Trial
from simatlas.models.prompting.prompt_settings import ParticipantSettings

DEFAULT_SAMPLE_COUNT = 10
"""The number of replies per prompt if the backend has no log probabilities and `samples` is not set."""
LOW_VALID_MASS = "too little probability on valid answers"
INVALID_PROMPT = "the prompt is too long, or has an unknown or special token"

_BARE_ANSWER = re.compile(r"\s*(-?\w+)\.?\s*")


@dataclass(frozen=True)
class PromptScorer:
    """A rating is the expected value over the scale. An option's score is its probability, averaged over the orders.

    In each trial, the probabilities of the valid answers are first normalized to sum to 1.
    """

    scores_whole_items: ClassVar[bool] = True

    settings: ParticipantSettings
    model: LanguageModel

    def score_items(self, items: ItemBatch) -> ItemScores:
        builder = PromptBuilder(self.settings, items)
        trials = builder.build_trials()
        distributions, sample_count = self._estimate_distributions(trials)
        totals, trial_counts = np.zeros((2, len(items)))
        missing = np.full(len(items), None)
        for trial, probabilities in zip(trials, distributions, strict=True):
            rows, valid_mass = list(trial.rows), probabilities.sum()
            if np.isnan(valid_mass) or valid_mass + 1e-9 < self.settings.min_valid_mass:
                missing[rows] = INVALID_PROMPT if np.isnan(valid_mass) else LOW_VALID_MASS
                continue
            shares = probabilities / valid_mass
            totals[rows] += shares if items.task.has_options else shares @ np.array(trial.answers, float)
            trial_counts[rows] += 1
        environment = {
            "prompt": self.model.format_prompt(builder.build_generic_prompt()),
            "method": f"{sample_count} samples" if sample_count else "log probabilities",
        }
        # Rounding makes the options of a model that always gives the same letter tie exactly.
        scores = (totals / np.maximum(trial_counts, 1)).round(10)
        return ItemScores(scores, missing.tolist(), environment={**self.model.environment, **environment})

    def _estimate_distributions(self, trials: Sequence[Trial]) -> tuple[list[np.ndarray], int | None]:
        """Return the probabilities of each trial's answers, and the number of samples if they were sampled."""
        prompts = [trial.prompt for trial in trials]
        if self.settings.samples is None:
            try:
                rows = self.model.score_continuations(prompts, [trial.list_candidates() for trial in trials])
                return [np.exp(row[: len(trial.answers)]) for trial, row in zip(trials, rows, strict=True)], None
            except LogProbabilitiesUnavailableError:
                pass
        sample_count = self.settings.samples or DEFAULT_SAMPLE_COUNT
        replies = self.model.generate_text(prompts, SamplingOptions(sample_count))
        answers = np.array([parse_answer(reply) for reply in replies], object).reshape(len(trials), sample_count)
        return [
            np.array([np.mean(samples == answer) for answer in trial.answers])
            for trial, samples in zip(trials, answers, strict=True)
        ], sample_count


def parse_answer(reply: str) -> str | None:
    """Return the only word of `reply`, without a final full stop, or None if the reply has anything else."""
    return match[1] if (match := _BARE_ANSWER.fullmatch(reply)) else None
