"""The features of a probe: a language model's state just before it answers a prompt."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from simatlas.core.items import ItemBatch
from simatlas.core.protocols import ItemScores
from simatlas.inference.transformers_backend import TransformersBackend
from simatlas.models.probes.ridge_scorer import FeatureAllocator, RidgeScorer
from simatlas.models.prompting.prompt_builder import PromptBuilder
from simatlas.models.prompting.prompt_scorer import INVALID_PROMPT
from simatlas.models.prompting.prompt_settings import PromptSettings


@dataclass(frozen=True)
class PromptProbe(RidgeScorer):
    """An option's features are the mean state over the orders that show it first."""

    settings: PromptSettings
    backend: TransformersBackend

    def extract_features(self, items: ItemBatch, allocate_features: FeatureAllocator) -> ItemScores:
        builder = PromptBuilder(self.settings, items)
        trials = builder.build_trials()
        trial_counts = Counter(trial.rows[0] for trial in trials)
        completed_counts = Counter[int]()
        features = None
        prompts, candidates = [trial.prompt for trial in trials], [trial.list_candidates() for trial in trials]
        for index, states in self.backend.iterate_final_states(prompts, candidates):
            if features is None:
                features = allocate_features(states.shape)
            row = trials[index].rows[0]
            features[row] += states / trial_counts[row]
            completed_counts[row] += 1
        return ItemScores(
            np.zeros((len(items), 1)) if features is None else features,
            [None if completed_counts[row] == trial_counts[row] else INVALID_PROMPT for row in range(len(items))],
            environment={
                **self.backend.environment,
                "prompt": self.backend.format_prompt(builder.build_generic_prompt()),
            },
        )
