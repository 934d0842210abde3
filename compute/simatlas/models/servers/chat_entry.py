"""The entry of `openai:MODEL`."""

from typing import TYPE_CHECKING

from pydantic import Field

from simatlas.core.items import ItemBatch
from simatlas.core.protocols import ItemScorer
from simatlas.core.runtime import Runtime
from simatlas.inference.server_backend import OpenAICompatibleBackend
from simatlas.inference.server_client import Request
from simatlas.models.model_entry import ModelKind
from simatlas.models.prompting.prompt_builder import PromptBuilder
from simatlas.models.prompting.prompt_scorer import PromptScorer
from simatlas.models.prompting.prompt_settings import ParticipantSettings
from simatlas.models.servers.server_entry import ServerEntry
from simatlas.resources.cache import CacheEntry

if TYPE_CHECKING:
    from openai import OpenAI


class ChatEntry(ParticipantSettings, ServerEntry):
    """A chat model on a server that answers a prompt."""

    kind: ModelKind = "generative"
    max_tokens: int = Field(default=8, ge=2)
    """The limit on a reply, including any reasoning tokens."""
    cost: float = 60

    def list_requests(self, items: ItemBatch) -> list[Request]:
        prompts = [trial.prompt for trial in PromptBuilder(self, items).build_trials()]
        return self._create_backend().build_requests(prompts, self.samples)

    def send_probe(self, client: "OpenAI") -> CacheEntry:
        response = client.chat.completions.create(
            model=self.model,
            messages=[{"role": "user", "content": "Name a word."}],
            max_tokens=1,
            temperature=0,
            logprobs=True,
            top_logprobs=5,
            extra_body={"cache_prompt": False},  # llama.cpp's prompt cache changes the low-order digits
        )
        return response.choices[0].to_dict(warnings=False)

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        return PromptScorer(self, self._create_backend())

    def _create_backend(self) -> OpenAICompatibleBackend:
        return OpenAICompatibleBackend(self.create_client(), self.max_tokens, self.scale)
