"""`python -m benchmarks.fit_hybrid_translations`: fit the hybrid's `TRANSLATION_COEFFICIENTS`.

A conditional logit selects the English original of a French or Spanish Multi-SimLex word among its translation
candidates. It uses no rating, no Romanian word and no pair of SimLex-999.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from simatlas import catalogue
from simatlas.core.normalization import canonicalize_word
from simatlas.core.runtime import Runtime
from simatlas.models.hybrid.hybrid_entry import HybridEntry
from simatlas.models.hybrid.meanings import TRANSLATION_COEFFICIENTS, MeaningResolver, Word, load_wordnet

DEVELOPMENT_LANGUAGES = ("fr", "es")


class ChoiceSet(NamedTuple):
    features: np.ndarray
    """One row per candidate."""
    correct_index: int


def load_development_translations(language: str) -> list[tuple[Word, str]]:
    """Return the distinct (word, English original) tuples of the Multi-SimLex pairs that are not in SimLex-999."""
    simlex, english, translated = (
        catalogue.create_dataset_entry(name).load_dataset().items
        for name in ("simlex", "multisimlex-en", f"multisimlex-{language}")
    )
    simlex_pairs = set(map(frozenset, simlex[["word1", "word2"]].to_numpy()))
    translations = set()
    for row in translated.merge(english, on="item", suffixes=("", "_en")).to_dict("records"):
        originals = [row["word1_en"].lower(), row["word2_en"].lower()]
        if frozenset(originals) not in simlex_pairs:
            words = [
                Word(canonicalize_word(row[column], language), row["pos"].lower()) for column in ("word1", "word2")
            ]
            translations.update(zip(words, originals, strict=True))
    return sorted(translations)


def build_choice_sets(
    resolver: MeaningResolver, translations: Sequence[tuple[Word, str]], language: str
) -> Iterator[ChoiceSet]:
    """Yield a choice set for each of `translations` whose English original is among the word's candidates."""
    wordnet = load_wordnet(language)
    listed_senses = {word: resolver.find_listed_senses(word, wordnet) for word, _ in translations}
    candidates = resolver.find_translation_candidates(listed_senses, language)
    for word, original in translations:
        english_words, features = candidates[word]
        if original in english_words:
            yield ChoiceSet(features, english_words.index(original))


def fit_conditional_logit(choice_sets: Sequence[ChoiceSet]) -> np.ndarray:
    """Return the maximum likelihood coefficients."""

    def compute_loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = 0.0, np.zeros_like(coefficients)
        for features, correct_index in choice_sets:
            log_probabilities = log_softmax(features @ coefficients)
            loss -= log_probabilities[correct_index]
            gradient += np.exp(log_probabilities) @ features - features[correct_index]
        return loss / len(choice_sets), gradient / len(choice_sets)

    initial = np.zeros(choice_sets[0].features.shape[1])
    result = minimize(compute_loss_and_gradient, initial, jac=True, method="BFGS", options={"gtol": 1e-6})
    if not result.success:
        raise RuntimeError(f"The conditional logit did not converge: {result.message}")
    return result.x


def compute_accuracy(choice_sets: Sequence[ChoiceSet], coefficients: np.ndarray) -> float:
    return float(np.mean([(features @ coefficients).argmax() == index for features, index in choice_sets]))


def main() -> None:
    entry = catalogue.create_model_entry("hybrid")
    assert isinstance(entry, HybridEntry)
    resolver = entry.create_feature_extractor(Runtime()).meaning_resolver
    choice_sets: dict[str, list[ChoiceSet]] = {}
    for language in DEVELOPMENT_LANGUAGES:
        translations = load_development_translations(language)
        choice_sets[language] = list(build_choice_sets(resolver, translations, language))
        print(f"{language}: {len(choice_sets[language])} of {len(translations)} originals are among the candidates")

    for test_language, training_language in zip(DEVELOPMENT_LANGUAGES, reversed(DEVELOPMENT_LANGUAGES), strict=True):
        accuracy = compute_accuracy(choice_sets[test_language], fit_conditional_logit(choice_sets[training_language]))
        print(f"accuracy on {test_language}, fitted on {training_language}: {accuracy:.3f}")

    pooled = [choice_set for language in DEVELOPMENT_LANGUAGES for choice_set in choice_sets[language]]
    print(f"{'feature':20}{'fitted':>8}{'in use':>8}")
    for (name, in_use), fitted in zip(TRANSLATION_COEFFICIENTS.items(), fit_conditional_logit(pooled), strict=True):
        print(f"{name:20}{fitted:8.1f}{in_use:8.1f}")


if __name__ == "__main__":
    main()
