"""The settings that every model on a server has."""

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import Field

from simatlas.core.items import ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.inference.server_client import Request, ServerClient
from simatlas.models.model_entry import PRIVATE_FINGERPRINT_KEY, ModelEntry
from simatlas.resources.cache import CacheEntry

if TYPE_CHECKING:
    from openai import OpenAI

log = logging.getLogger("simatlas")


class ServerEntry(ModelEntry):
    """A model at `OPENAI_BASE_URL`. The excluded fields cannot change a score, so they are not in the fingerprint."""

    model: str = Field(min_length=1)
    """The model's name on the server."""
    revision: str | None = None
    """A label that is not sent. Changing it invalidates the cached responses."""
    max_requests: int = Field(default=20_000, ge=0, exclude=True)
    concurrency: int = Field(default=8, ge=1, le=256, exclude=True)
    timeout: float = Field(default=120, gt=0, allow_inf_nan=False, exclude=True)
    retries: int = Field(default=5, ge=0, exclude=True)
    cost: float = 60

    def create_client(self) -> ServerClient:
        """Return a client with a new budget of `max_requests`."""
        return ServerClient(self.model, **self._get_client_settings(), identity=self._identity)

    def send_probe(self, client: "OpenAI") -> CacheEntry:
        """Return the JSON values of the response to a fixed, deterministic request. Each family implements this."""
        raise NotImplementedError

    @cached_property
    def _identity(self) -> str:
        """It is requested once for each entry, and so once in a run."""
        return ServerClient(self.model, **self._get_client_settings()).identify_model(self.send_probe)

    def _get_client_settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("revision", "max_requests", "concurrency", "timeout", "retries")}

    def list_requests(self, items: ItemBatch) -> list[Request]:
        """Return the requests that scoring `items` requires. Each family implements this."""
        raise NotImplementedError

    def check_workload(self, batches: Sequence[ItemBatch]) -> None:
        requests = (request for items in batches for request in self.list_requests(items))
        request_count = self.create_client().check_request_count(requests)
        log.info("%s: %s requests to send (max_requests = %s).", self.name, f"{request_count:,}", self.max_requests)

    def get_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        """The identity is private, because a search could recover the address from its digest."""
        return super().get_fingerprint(runtime) | {PRIVATE_FINGERPRINT_KEY: self._identity}

    def is_picklable(self) -> bool:
        """The key and the address are in this process's environment, and a Dask worker's may differ."""
        return False

    def get_origin(self) -> str:
        return f"{self.family}:{self.model}"
