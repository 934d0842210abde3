"""The `LanguageModel` of a local causal network."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from jinja2 import TemplateError

from simatlas.core.errors import InputError
from simatlas.core.language_model import Prompt, SamplingOptions
from simatlas.core.runtime import Runtime
from simatlas.inference.checkpoint import Checkpoint
from simatlas.inference.loading import load_network
from simatlas.inference.network_runner import NetworkRunner
from simatlas.inference.prompt_prefix import get_position_limit
from simatlas.inference.prompt_runners import TextOutput, iterate_outputs

_RESERVED_POSITIONS = 16
"""The positions that a prompt must leave for its answer."""
_FIXED_DATE = date(2025, 1, 1)
_CURRENT_DATE_CALL = re.compile(r"""strftime_now\((['"].*?['"])\)""")
"""Some chat templates insert today's date, which would change the scores from day to day."""

Tokens = tuple[int, ...]

_answer_cache: WeakKeyDictionary[NetworkRunner, dict[tuple[Tokens, tuple[str, ...]], np.ndarray]] = WeakKeyDictionary()
"""The log probabilities that a probe's forward passes gave, by prompt and candidates, while the network is loaded."""


class _Candidates(NamedTuple):
    tokens: list[Tokens]
    replaced_count: int
    """The number of final prompt tokens that merge with a candidate, and that `tokens` therefore replace."""
    branches: list[Tokens]
    """The fewest continuations of the prompt whose logits cover every token of every candidate."""


class TransformersBackend:
    """Prompts are formatted by the chat template, if there is one. The tokens that they share are run once."""

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.name = checkpoint.name
        self.runner = load_network(checkpoint, runtime, head=True)
        self.tokenizer = self.runner.tokenizer
        self._cached_answers = _answer_cache.setdefault(self.runner, {})

    @property
    def environment(self) -> Mapping[str, str]:
        return self.runner.environment

    def format_prompt(self, prompt: Prompt) -> str:
        if not self.tokenizer.chat_template:
            return (self.tokenizer.bos_token or "") + prompt.to_text()
        return self._apply_chat_template(prompt.to_messages(), add_generation_prompt=True)

    @torch.inference_mode()
    def score_continuations(self, prompts: Sequence[Prompt], candidates: Sequence[Sequence[str]]) -> np.ndarray:
        log_probabilities = np.full((len(prompts), max(map(len, candidates), default=0)), np.nan)
        token_ids, answer_texts = self._tokenize_prompts(prompts), list(map(tuple, candidates))
        for rows in _group_rows(prompts, token_ids, answer_texts):
            answers = self._tokenize_candidates(prompts[rows[0]], candidates[rows[0]])
            cached = {row: self._cached_answers.get((token_ids[row], answer_texts[row])) for row in rows}
            uncached_ids = [token_ids[row] for row in rows if cached[row] is None]
            contexts = [ids[: len(ids) - answers.replaced_count] for ids in uncached_ids]
            sequences = [(*context, *branch) for context in contexts for branch in answers.branches]
            outputs = self._iterate_outputs(sequences, 1 + max(map(len, answers.branches)))
            for row, values in cached.items():
                if values is None:
                    values = _compute_log_probabilities(answers, [next(outputs) for _ in answers.branches])
                log_probabilities[row] = -np.inf
                log_probabilities[row, : len(values)] = values
        return log_probabilities

    @torch.inference_mode()
    def generate_text(self, prompts: Sequence[Prompt], options: SamplingOptions) -> list[str]:
        """Sample from the whole distribution, with a seed that depends only on the prompt."""
        replies = []
        for ids in self._tokenize_prompts(prompts):
            generator = np.random.default_rng(zlib.crc32(str(ids).encode()))
            replies += self._sample_replies(ids, options, generator) if ids else [""] * options.sample_count
        return replies

    @torch.inference_mode()
    def iterate_final_states(
        self, prompts: Sequence[Prompt], candidates: Sequence[tuple[str, ...]]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the index of each prompt that can be run, and the layers × units of its last token.

        Where the same pass gives the log probabilities of `candidates`, they are cached for `score_continuations`.
        """
        token_ids = self._tokenize_prompts(prompts)
        for rows in _group_rows(prompts, token_ids, candidates):
            answers = self._tokenize_candidates(prompts[rows[0]], candidates[rows[0]])
            is_one_pass = not answers.replaced_count and len(answers.branches) == 1
            branch = answers.branches[0] if is_one_pass else ()
            outputs = self._iterate_outputs([(*token_ids[row], *branch) for row in rows], 1 + len(branch))
            for row, output in zip(rows, outputs, strict=True):
                if is_one_pass:
                    key = token_ids[row], candidates[row]
                    self._cached_answers[key] = _compute_log_probabilities(answers, [output])
                final_states = [states[-1 - len(branch)] for states in output.hidden_states]
                yield row, torch.stack(final_states).float().cpu().numpy()

    def _apply_chat_template(self, messages: list[dict[str, str]], **options: bool) -> str:
        template = self.tokenizer.get_chat_template()
        template = _CURRENT_DATE_CALL.sub(lambda match: _FIXED_DATE.strftime(match[1]), template)
        try:  # without thinking, the answer is the start of the reply
            return self.tokenizer.apply_chat_template(
                messages, chat_template=template, tokenize=False, enable_thinking=False, **options
            )
        except TemplateError as error:
            raise InputError(f"The chat template of {self.name} rejects the prompt: {error}") from error

    def _tokenize_texts(self, texts: list[str]) -> list[Tokens]:
        return list(map(tuple, self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]))

    def _tokenize_prompts(self, prompts: Sequence[Prompt]) -> list[Tokens]:
        """Return no tokens for a prompt that is too long, or whose query has a special or unknown token."""
        if not prompts:
            return []
        position_limit = get_position_limit(self.runner) or np.inf
        special_ids = {id_ for id_, token in self.tokenizer.added_tokens_decoder.items() if token.special}
        special_ids.update(self.tokenizer.all_special_ids)
        return [
            ids if len(ids) + _RESERVED_POSITIONS <= position_limit and special_ids.isdisjoint(query_ids) else ()
            for ids, query_ids in zip(
                self._tokenize_texts([self.format_prompt(prompt) for prompt in prompts]),
                self._tokenize_texts([prompt.query for prompt in prompts]),
                strict=True,
            )
        ]

    def _tokenize_candidates(self, prompt: Prompt, candidates: Sequence[str]) -> _Candidates:
        """Tokenize the candidates as they follow `prompt`. Every prompt ends in the same text."""
        text = self.format_prompt(prompt)
        separator = self._find_answer_separator(prompt, text)
        prompt_ids, *sequences = self._tokenize_texts([text, *(text + separator + answer for answer in candidates)])
        shared_count = _count_shared_tokens([prompt_ids, *sequences])
        tokens = [ids[shared_count:] for ids in sequences]
        if len(set(tokens)) < len(tokens):
            raise InputError(f"The tokenizer of {self.name} does not distinguish the answers {', '.join(candidates)}.")
        stems = sorted({ids[:-1] for ids in tokens})
        branches = [stem for stem in stems if not any(_is_proper_prefix(stem, other) for other in stems)]
        return _Candidates(tokens, len(prompt_ids) - shared_count, branches)

    def _find_answer_separator(self, prompt: Prompt, text: str) -> str:
        """Return the whitespace between a prompt's `text` and a reply, such as the space of Mistral's template."""
        if not self.tokenizer.chat_template:
            return " "
        conversation = self._apply_chat_template([*prompt.to_messages(), {"role": "assistant", "content": "0"}])
        separator = conversation[len(text) :].partition("0")[0]
        return separator if conversation.startswith(text) and separator.isspace() else ""

    def _iterate_outputs(self, sequences: Sequence[Tokens], logit_count: int) -> Iterator[TextOutput]:
        if not sequences:
            return iter(())
        prefix_length = max(0, min(_count_shared_tokens(sequences), min(map(len, sequences)) - logit_count))
        suffixes = [ids[prefix_length:] for ids in sequences]
        return iterate_outputs(self.runner, self.runner.model, sequences[0][:prefix_length], suffixes, logit_count)

    def _sample_replies(
        self, prompt_ids: Tokens, options: SamplingOptions, generator: np.random.Generator
    ) -> list[str]:
        configured_ids = getattr(getattr(self.runner.model, "generation_config", None), "eos_token_id", None)
        stop_ids = {self.tokenizer.eos_token_id, *np.atleast_1d(configured_ids or []).tolist()}
        distributions: dict[Tokens, np.ndarray] = {}
        replies = []
        for _ in range(options.sample_count):
            reply: Tokens = ()
            while len(reply) < options.max_tokens and "\n" not in self.tokenizer.decode(reply).lstrip():
                if reply not in distributions:
                    [output] = self._iterate_outputs([(*prompt_ids, *reply)], logit_count=1)
                    assert output.logits is not None
                    distributions[reply] = (output.logits[-1].cpu().double() / options.temperature).softmax(0).numpy()
                token = int(generator.choice(len(distributions[reply]), p=distributions[reply]))
                if token in stop_ids:
                    break
                reply += (token,)
            replies.append(self.tokenizer.decode(reply))
        return replies


def _group_rows(prompts: Sequence[Prompt], token_ids: Sequence[Tokens], keys: Sequence[object]) -> list[list[int]]:
    """Return the indices of the prompts that have tokens, grouped by instruction, examples and key.

    Each group is sorted by its tokens, so that prompts with a common prefix are adjacent.
    """
    groups = defaultdict(list)
    for row, (prompt, ids, key) in enumerate(zip(prompts, token_ids, keys, strict=True)):
        if ids:
            groups[prompt.instruction, prompt.examples, key].append(row)
    return [sorted(rows, key=token_ids.__getitem__) for rows in groups.values()]


def _count_shared_tokens(sequences: Sequence[Tokens]) -> int:
    first, last = min(sequences), max(sequences)  # in lexicographic order, no other two share less
    return next((index for index, token in enumerate(first) if token != last[index]), len(first))


def _is_proper_prefix(prefix: Tokens, tokens: Tokens) -> bool:
    return len(prefix) < len(tokens) and tokens[: len(prefix)] == prefix


def _compute_log_probabilities(candidates: _Candidates, outputs: Sequence[TextOutput]) -> np.ndarray:
    """Return the log probability of each candidate's tokens, less that of the candidates that extend them."""
    next_token_distributions: dict[Tokens, np.ndarray] = {}
    for branch, output in zip(candidates.branches, outputs, strict=True):
        assert output.logits is not None
        distributions = output.logits[-len(branch) - 1 :].float().log_softmax(dim=1).cpu().numpy()
        next_token_distributions |= {branch[:length]: row for length, row in enumerate(distributions)}
    probabilities: dict[Tokens, float] = {}
    for ids in sorted(candidates.tokens, key=len, reverse=True):
        total = np.exp(sum(float(next_token_distributions[ids[:index]][id_]) for index, id_ in enumerate(ids)))
        extension_mass = sum(p for other, p in probabilities.items() if _is_proper_prefix(ids, other))
        probabilities[ids] = total - extension_mass
    with np.errstate(divide="ignore"):
        return np.log([max(probabilities[ids], 0) for ids in candidates.tokens])
