"""Cached, concurrent requests to an OpenAI-compatible server. No message contains the API key or the address."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property
from threading import Event
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from simatlas.core.errors import InputError, SimatlasError, UnavailableError
from simatlas.resources.cache import CacheEntry, compute_cache_key, is_entry_cached, load_or_compute_entry
from simatlas.resources.progress import track_progress

if TYPE_CHECKING:
    from openai import APIStatusError, OpenAI

Request = dict[str, Any]
"""The JSON values that determine a response, apart from the server and the model."""
RequestSender = Callable[["OpenAI", Request], CacheEntry]

_CACHE_KIND = "requests"
_DEFAULT_BASE_URL = "https://api.openai.com/v1"
_MAX_DETAIL_LENGTH = 300
_NO_MODEL_LIST_STATUSES = (400, 401, 403, 404, 405, 501)
_RESUME_HINT = "Completed requests are cached, so another run resumes."


class ServerError(SimatlasError):
    """A request failed after its retries. `status` is the HTTP status, if there was a response."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def _get_base_url() -> str:
    """Return `OPENAI_BASE_URL`, or OpenAI's own address."""
    return os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/") or _DEFAULT_BASE_URL


def _find_model_card(client: "OpenAI", model: str) -> CacheEntry:
    """Return the entry of `model` in the server's list, or else its only entry. Without either, it is empty."""
    from openai import APIStatusError

    try:
        cards = [card.to_dict(warnings=False) for card in client.models.list().data]
    except APIStatusError as error:
        if error.status_code not in _NO_MODEL_LIST_STATUSES:
            raise
        return {}
    except (AttributeError, TypeError, ValueError):  # the response is not a list of models
        return {}
    matches = [card for card in cards if card.get("id") in (model, f"{model}:latest")] or cards
    return matches[0] if len(matches) == 1 else {}


class ServerClient:
    """Sends at most `max_requests` requests for one model, not counting retries.

    The official client retries a timeout, a connection error and the statuses 408, 409, 429 and 5xx, with exponential
    backoff or after `Retry-After`.
    """

    def __init__(
        self,
        model: str,
        *,
        revision: str | None,
        max_requests: int,
        concurrency: int,
        timeout: float,
        retries: int,
        identity: str = "",
    ) -> None:
        """`identity` is the result of `identify_model`, which is part of each response's cache key."""
        self.model, self._identity = model, identity
        self._revision, self._max_requests, self._concurrency = revision, max_requests, concurrency
        self._timeout, self._retries = timeout, retries
        self._base_url, self._api_key = _get_base_url(), os.environ.get("OPENAI_API_KEY", "").strip()
        self._sent_keys: list[str] = []

    def identify_model(self, send_probe: Callable[["OpenAI"], CacheEntry]) -> str:
        """Return a digest of the address and of what distinguishes the model that the server now runs as `model`.

        Only llama.cpp receives `send_probe`'s request: its list does not identify the weights, and it is not billed.

        Raises:
            UnavailableError: The server cannot be reached, so no cached response is known to be valid.
        """
        if self._base_url == _DEFAULT_BASE_URL:
            return compute_cache_key(self._base_url)
        try:
            card = self._send_request(self._client, {}, lambda client, _: _find_model_card(client, self.model))
            # vLLM's `root` is the checkpoint. Ollama's `created` is a modification time; others send the current time.
            fields = ["id", "root", *["created"] * (card.get("owned_by") == "library")]
            identity = [card.get(field) for field in fields]
            if card.get("owned_by") == "llamacpp":
                identity.append(self._send_request(self._client, {}, lambda client, _: send_probe(client)))
        except ServerError as error:
            raise UnavailableError(f"The server's model cannot be identified. {error}") from None
        return compute_cache_key(self._base_url, identity)

    def check_request_count(self, requests: Iterable[Request]) -> int:
        """Return the number of distinct uncached `requests`. Raise `InputError` if they exceed `max_requests`."""
        keys = set(map(self._compute_key, requests))
        request_count = sum(not is_entry_cached(_CACHE_KIND, key) for key in keys)
        if (total := len(self._sent_keys) + request_count) > self._max_requests:
            raise InputError(
                f"{self.model} requires {total:,} requests, which exceeds max_requests = {self._max_requests:,}. "
                "Set a higher max_requests for this model in a study, or score fewer items."
            )
        return request_count

    def fetch_responses(self, requests: Sequence[Request], send_request: RequestSender) -> list[CacheEntry]:
        """Return the response to each request, from the cache or from `send_request`.

        Raises:
            InputError: The uncached requests exceed `max_requests`. None is sent.
            ServerError: A request failed. Those in progress are completed and cached, and no other is started.
            UnavailableError: Neither a key nor an address is set.
        """
        keys = list(map(self._compute_key, requests))
        client = self._client if self.check_request_count(requests) else None  # created before any thread starts
        is_cancelled = Event()

        def fetch_response(key: str, request: Request) -> CacheEntry:
            def send_uncached_request() -> CacheEntry:
                self._sent_keys.append(key)
                return self._send_request(client or self._client, request, send_request)

            try:
                return {} if is_cancelled.is_set() else load_or_compute_entry(_CACHE_KIND, key, send_uncached_request)
            except BaseException:
                is_cancelled.set()
                raise

        distinct_requests = dict(zip(keys, requests, strict=True))
        with ThreadPoolExecutor(self._concurrency) as pool, track_progress("requests", len(distinct_requests)) as step:
            try:
                futures = {key: pool.submit(fetch_response, key, request) for key, request in distinct_requests.items()}
                for future in as_completed(futures.values()):
                    future.result()
                    step(1)
            finally:
                is_cancelled.set()
        return [futures[key].result() for key in keys]

    def redact_text(self, text: str) -> str:
        """Return the server's `text` without the key, the address or any other URL."""
        address = urlsplit(self._base_url)
        secrets = filter(None, [self._api_key, address.netloc, address.hostname, address.password])
        return re.sub("|".join([r"\w+://\S+", r"\bsk-\S+", *map(re.escape, secrets)]), "[redacted]", text)

    def _compute_key(self, request: Request) -> str:
        return compute_cache_key(self._identity, self.model, self._revision, request)

    @cached_property
    def _client(self) -> "OpenAI":
        from openai import OpenAI

        if not self._api_key and self._base_url == _DEFAULT_BASE_URL:
            raise UnavailableError("Set OPENAI_API_KEY or, for a server other than OpenAI's, OPENAI_BASE_URL.")
        try:
            if urlsplit(self._base_url).scheme not in ("http", "https"):
                raise ValueError
            api_key = self._api_key or "unset"  # the client requires one, and a local server does not
            return OpenAI(api_key=api_key, base_url=self._base_url, timeout=self._timeout, max_retries=self._retries)
        except Exception:  # the original message may quote the address
            raise InputError("OPENAI_BASE_URL is invalid. Its form is http://HOST:PORT/v1, or https.") from None

    def _send_request(self, client: "OpenAI", request: Request, send_request: RequestSender) -> CacheEntry:
        """Replace each exception, whose text or request may hold the key or the address, by a `ServerError`."""
        import openai

        status = None
        try:
            return send_request(client, request)
        except openai.APIStatusError as error:
            status, message = error.status_code, self._describe_status_error(error)
        except openai.APITimeoutError:
            message = f"The server did not respond within timeout = {self._timeout:g} s. {_RESUME_HINT}"
        except openai.APIConnectionError:
            message = f"The connection to the server failed or was cut. Check OPENAI_BASE_URL. {_RESUME_HINT}"
        except Exception as error:
            message = (
                f"The request or its response does not follow the OpenAI API ({type(error).__name__}). "
                f"Check OPENAI_BASE_URL, which usually ends in /v1, and OPENAI_API_KEY. {_RESUME_HINT}"
            )
        raise ServerError(message, status)

    def _describe_status_error(self, error: "APIStatusError") -> str:
        if error.status_code == 401:  # its body often quotes a part of the key
            return "The server rejected the API key (HTTP 401). Check OPENAI_API_KEY."
        body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        detail = " ".join(self.redact_text(str(body or "")).split())[:_MAX_DETAIL_LENGTH]
        hint = "Check the model's name, and OPENAI_BASE_URL." if error.status_code == 404 else _RESUME_HINT
        return f"The server responded with HTTP {error.status_code}: {detail!r}. {hint}"
