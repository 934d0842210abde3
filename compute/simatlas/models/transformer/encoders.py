"""Word and pair vectors from every layer of a transformer (Snefjella et al. 2022, and other contexts)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from simatlas.core.arrays import convert_to_numpy, get_widest_float_dtype
from simatlas.core.errors import InputError
from simatlas.core.items import Pair
from simatlas.core.normalization import canonicalize_word, normalize_spelling
from simatlas.core.protocols import Detail, Embeddings
from simatlas.core.runtime import Runtime
from simatlas.inference.loading import load_network
from simatlas.inference.network_runner import UNKNOWN_TOKEN, SpanStates, compute_mean_and_variance
from simatlas.inference.templates import SpannedText, fill_template
from simatlas.models.transformer import reference_text
from simatlas.models.transformer.transformer_entry import LEE_HASH_KEY, TransformerEntry
from simatlas.resources.cache import load_or_compute_entry
from simatlas.scoring.cosine_scorer import TOKEN_COLLISION
from simatlas.scoring.embeddings import WordEncoder

Moments = tuple[torch.Tensor, torch.Tensor]
"""The mean and the standard deviation of each hidden unit, as layers × units."""

_MIN_REFERENCE_SPANS = 10
_MOMENT_FINGERPRINT_KEYS = ("method", "checkpoint", "revision", "leading_space", "wordfreq", "acceleration")


class _TransformerEncoder(WordEncoder):
    """Loads the network, and z-scores its hidden units against reference text."""

    def __init__(self, entry: TransformerEntry, runtime: Runtime) -> None:
        runtime = entry.resolve_runtime(runtime)
        self.entry, self.fingerprint = entry, entry.get_fingerprint(runtime)
        self.runner = load_network(entry.get_checkpoint(), runtime)
        self.text_prefix = " " if entry.leading_space else ""
        self.environment = self.runner.environment

    def _standardize_units(
        self, states: torch.Tensor, reference_key: list[object], compute_moments: Callable[[], Moments]
    ) -> torch.Tensor:
        """Z-score `states` in place, unless `units` is raw. The moments are cached under `reference_key`."""
        if self.entry.units == "z-scored":
            model_key = [self.fingerprint[name] for name in _MOMENT_FINGERPRINT_KEYS]
            moments = load_or_compute_entry(
                "reference",
                [model_key, self.runner.precision, reference_key],
                lambda: {"moments": convert_to_numpy(torch.stack(compute_moments()))},
            )["moments"]
            mean, deviation = torch.tensor(moments, device=states.device)
            states -= mean
            states /= deviation.where(deviation > 1e-6 * mean.abs() + 1e-12, torch.inf)  # a constant unit gives 0
        return states

    def _standardize_by_sentences(self, states: torch.Tensor) -> torch.Tensor:
        entry = self.entry

        def compute_moments() -> Moments:
            sentences = reference_text.read_sentences(entry.reference)[: entry.reference_sentences]
            return self.runner.compute_moments([self.text_prefix + sentence for sentence in sentences], bos=entry.bos)

        corpus_hashes = [self.fingerprint.get(name) for name in ("reference", "sources", LEE_HASH_KEY)]
        return self._standardize_units(states, [corpus_hashes, entry.reference_sentences, entry.bos], compute_moments)


class TemplateEncoder(_TransformerEncoder):
    """Encodes a word in isolation, and a pair inside a template."""

    def encode_words(self, words: Sequence[str], language: str) -> Embeddings:
        """Return words × layers × units. A word with an unknown token is missing."""
        entry = self.entry

        def encode_isolated_words(words: Sequence[str]) -> SpanStates:
            template = self.text_prefix + "{word}"
            texts = [fill_template(template, word=normalize_spelling(word, language)) for word in words]
            return self.runner.encode_spans(texts, bos=entry.word_bos, pooling=entry.pooling)

        def compute_moments() -> Moments:
            frequent_words = reference_text.get_frequent_words(language, entry.reference_words)
            return _compute_span_moments(encode_isolated_words(frequent_words))

        if not reference_text.has_word_frequencies(language):
            self.environment[f"reference words for {language}"] = " ".join(reference_text.MIXED_LANGUAGES)
        states = encode_isolated_words(words)
        reference_key: list[object] = ["words", language, entry.reference_words, entry.word_bos, entry.pooling]
        return Embeddings(
            self._standardize_units(states.values[:, 0], reference_key, compute_moments),
            [UNKNOWN_TOKEN if is_unknown else None for is_unknown in states.is_unknown[:, 0]],
            _build_details(states),
        )

    def encode_pairs(self, pairs: Sequence[Pair], language: str) -> Embeddings:
        """Return pairs × layers × units: A − B, or the state of the last token if `pair_vector` is last-token."""
        words = self.encode_words_in_pairs(pairs, language)
        if self.entry.pair_vector == "last-token":
            return replace(words, values=words.values[:, 0])
        return replace(words, values=words.values[:, 0] - words.values[:, 1])

    def encode_words_in_pairs(self, pairs: Sequence[Pair], language: str) -> Embeddings:
        """Return pairs × 2 words (or only the last token) × layers × units, averaged over the templates."""
        templates = self.entry.templates or ("{a} is related to {b}" if language == "en" else "{a} : {b}",)
        if not self.entry.templates:
            self.environment["template"] = templates[0]
        states, values = self._encode_in_template(templates[0], pairs, language)
        for template in templates[1:]:
            values += self._encode_in_template(template, pairs, language)[1]
        values /= len(templates)
        missing = [
            _find_missing_reason(pair, tokens, is_unknown, language)
            for pair, tokens, is_unknown in zip(pairs, states.tokens, states.is_unknown.tolist(), strict=True)
        ]
        return Embeddings(values, missing, [detail for detail in _build_details(states) if detail.position <= 2])

    def _encode_in_template(
        self, template: str, pairs: Sequence[Pair], language: str
    ) -> tuple[SpanStates, torch.Tensor]:
        """Return the states of all spans, and the standardized values of the spans that `pair_vector` selects."""
        entry = self.entry
        last_token = entry.pair_vector == "last-token"
        selected_spans = slice(2, 3) if last_token else slice(0, 2)
        pooling = "last" if last_token else entry.pooling

        def encode_filled_templates(pairs: Sequence[Pair]) -> SpanStates:
            texts = [
                fill_template(
                    self.text_prefix + template, a=normalize_spelling(a, language), b=normalize_spelling(b, language)
                )
                for a, b in pairs
            ]
            return self.runner.encode_spans(texts, bos=entry.bos, pooling=pooling, last_token=last_token)

        def compute_moments() -> Moments:
            frequent_pairs = reference_text.sample_frequent_pairs(language, entry.reference_sentences)
            return _compute_span_moments(encode_filled_templates(frequent_pairs), selected_spans)

        states = encode_filled_templates(pairs)
        if not last_token and (language == "en" or isinstance(entry.reference, Path)):
            return states, self._standardize_by_sentences(states.values)
        # The bundled sentences are English, and do not represent the last token of a prompt.
        reference_key = ["pairs", template, last_token, language, entry.reference_sentences, entry.bos, entry.pooling]
        return states, self._standardize_units(states.values[:, selected_spans], reference_key, compute_moments)


class CorpusEncoder(_TransformerEncoder):
    """Encodes a word as its mean over occurrences in a corpus."""

    def encode_words(self, words: Sequence[str], language: str) -> Embeddings:
        """Return words × layers × units. A word that does not occur in the corpus is missing.

        Raises:
            InputError: `language` is not English, and `reference` is not a text file.
        """
        corpus_path = self.entry.reference if isinstance(self.entry.reference, Path) else None
        if language != "en" and not corpus_path:
            raise InputError(f"{self.entry.name}: the bundled sentences are English. Set `reference` to a text file.")
        occurrences = reference_text.build_concordance(set(words), self.entry.contexts, corpus_path)
        row_shape = self._encode_occurrences([fill_template("{word}", word="word")]).shape[1:]
        values = torch.zeros((len(words), *row_shape), device=self.runner.device)
        for context_index in range(self.entry.contexts):
            if rows := [row for row, word in enumerate(words) if len(occurrences[word]) > context_index]:
                values[rows] += self._encode_occurrences([occurrences[words[row]][context_index] for row in rows])
        values /= values.new_tensor([max(len(occurrences[word]), 1) for word in words])[:, None, None]
        missing = [None if occurrences[word] else "not in the corpus" for word in words]
        details = [Detail(row, 1, "unknown") for row, reason in enumerate(missing) if reason]
        return Embeddings(self._standardize_by_sentences(values), missing, details)

    def _encode_occurrences(self, texts: Sequence[SpannedText]) -> torch.Tensor:
        return self.runner.encode_spans(texts, bos=self.entry.bos, pooling=self.entry.pooling).values[:, 0]


def _find_missing_reason(pair: Pair, tokens: Sequence[str], is_unknown: list[bool], language: str) -> str | None:
    """A pair is missing if a word has an unknown token, or if two distinct spellings have the same tokens."""
    if any(is_unknown[:2]):
        return UNKNOWN_TOKEN
    if tokens[0] == tokens[1] and len({canonicalize_word(word, language).casefold() for word in pair}) > 1:
        return TOKEN_COLLISION
    return None


def _compute_span_moments(states: SpanStates, spans: slice = slice(None)) -> Moments:
    is_known = ~states.is_unknown[:, spans]
    if is_known.sum() < _MIN_REFERENCE_SPANS:
        raise InputError(
            f"Only {is_known.sum()} of this language's frequent words are tokenised without an unknown token, "
            f"and z-scoring requires {_MIN_REFERENCE_SPANS}. Check --language."
        )
    layers = (layer[is_known].to(get_widest_float_dtype(layer)) for layer in states.values[:, spans].unbind(dim=2))
    mean, variance = torch.stack([compute_mean_and_variance(layer) for layer in layers], dim=1)
    return mean.float(), variance.sqrt().float()


def _build_details(states: SpanStates) -> list[Detail]:
    details = [
        Detail(row, span_index + 1, "tokens", text)
        for row, spans in enumerate(states.tokens)
        for span_index, text in enumerate(spans)
    ]
    return details + [Detail(int(row), int(index) + 1, "unknown") for row, index in np.argwhere(states.is_unknown)]
