"""The entry of `openai-embeddings:MODEL`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from simatlas.core.items import ItemBatch
from simatlas.core.normalization import normalize_spelling
from simatlas.core.protocols import Embeddings
from simatlas.core.runtime import Runtime
from simatlas.core.settings import TaskSetting
from simatlas.core.tasks import TASKS, Task
from simatlas.inference.server_client import Request, ServerClient, ServerError
from simatlas.models.model_entry import EncoderEntry, ModelKind
from simatlas.models.servers.server_entry import ServerEntry
from simatlas.resources.cache import CacheEntry
from simatlas.scoring.embeddings import WordEncoder

if TYPE_CHECKING:
    from openai import OpenAI

_TASKS_WITHOUT_CONTEXTS = tuple(task for task in TASKS.values() if not task.has_contexts)


class EmbeddingsEntry(ServerEntry, EncoderEntry):
    """One vector for each word or phrase. Each is a request of its own, so datasets share the cached ones."""

    supported_tasks: ClassVar[tuple[Task, ...]] = _TASKS_WITHOUT_CONTEXTS

    kind: ModelKind = "transformer"
    tasks: tuple[TaskSetting, ...] = _TASKS_WITHOUT_CONTEXTS

    def list_requests(self, items: ItemBatch) -> list[Request]:
        operands, _ = items.find_distinct_operands()
        return _build_requests({stimulus.text for operand in operands for stimulus in operand}, items.language)

    def send_probe(self, client: "OpenAI") -> CacheEntry:
        response = client.embeddings.create(model=self.model, input=["word"], encoding_format="float")
        return {"vector": response.data[0].embedding}

    def load_encoder(self, runtime: Runtime) -> WordEncoder:
        return _ServerEncoder(self.create_client())


def _build_requests(words: Iterable[str], language: str) -> list[Request]:
    return [{"input": normalize_spelling(word, language)} for word in words]


class _ServerEncoder(WordEncoder):
    def __init__(self, client: ServerClient) -> None:
        self._client = client

    def encode_words(self, words: Sequence[str], language: str) -> Embeddings:
        responses = self._client.fetch_responses(_build_requests(words, language), self._send_request)
        if len({response["vector"].shape for response in responses}) > 1:
            raise ServerError("The server's vectors differ in length. If its model has changed, set a new `revision`.")
        return Embeddings(np.stack([response["vector"] for response in responses]), [None] * len(words))

    def _send_request(self, client: "OpenAI", request: Request) -> CacheEntry:
        response = client.embeddings.create(model=self._client.model, input=[request["input"]], encoding_format="float")
        [result] = response.data
        if (vector := np.array(result.embedding, np.float32)).ndim != 1 or not vector.size:
            raise ValueError("embedding is not a vector")
        return {"vector": vector}
