"""The order of a run's jobs. A model whose large source file is missing waits while a subprocess downloads it."""

import io
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import redirect_stderr

from simatlas.core.errors import InputError, UnavailableError
from simatlas.models.model_entry import ModelEntry
from simatlas.pipeline.background_process import BackgroundProcess
from simatlas.pipeline.jobs import Job, convert_exception_to_failure
from simatlas.pipeline.planning import DeferredModel
from simatlas.pipeline.run_report import RunReport
from simatlas.resources.progress import ProgressBar
from simatlas.resources.sources import Source

log = logging.getLogger("simatlas")

_PROGRESS_INTERVAL_SECONDS = 0.5


class JobQueue:
    """An iterator that yields the cheapest job whose files have arrived, and blocks only if there is none.

    Attributes:
        models: The models that have been or may still be yielded.
        wait_seconds: The time for which the iterator has blocked.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        deferred_models: Sequence[DeferredModel],
        plan_job: Callable[[ModelEntry], Job | None],
        downloader: BackgroundProcess,
        report: RunReport,
    ) -> None:
        """Submit the downloads to `downloader`, in the order of `deferred_models`. `report` receives their failures."""
        self._jobs, self._deferred_models = list(jobs), list(deferred_models)
        self._plan_job, self._report = plan_job, report
        sources = dict.fromkeys(source for model in deferred_models for source in model.sources)
        self._downloads: dict[Source, Future[None]] = {
            source: downloader.submit_call(_fetch_without_progress_bar, source) for source in sources
        }
        if sources:
            log.info("Downloading %s in the background.", ", ".join(source.name for source in sources))
        self.models = [job.entry for job in jobs] + [model.entry for model in deferred_models]
        self.wait_seconds = 0.0

    def __iter__(self) -> Iterator[Job]:
        while self._jobs or self._deferred_models:
            if not self._jobs:
                self._wait_for_download()
            for model in list(self._deferred_models):
                if all(self._downloads[source].done() for source in model.sources):
                    self._deferred_models.remove(model)
                    self._enqueue_model(model)
            self._jobs.sort(key=lambda job: job.entry.cost)
            if self._jobs:
                yield self._jobs.pop(0)

    def estimate_next_job_seconds(self) -> float:
        """Return the cost of the next job: infinity if only deferred models are left, and 0 if none is."""
        return self._jobs[0].entry.cost if self._jobs else math.inf if self._deferred_models else 0

    def _enqueue_model(self, model: DeferredModel) -> None:
        try:
            for source in model.sources:
                self._downloads[source].result()
            job = self._plan_job(model.entry)
        except (UnavailableError, InputError) as error:
            self._report.add_failure(model.entry.name, convert_exception_to_failure(error))
            job = None
        if job:
            self._jobs.append(job)
        else:
            self.models = [entry for entry in self.models if entry is not model.entry]

    def _wait_for_download(self) -> None:
        """Return when the first deferred model has its files. The downloader is sequential, so no other is earlier."""
        start_time = time.monotonic()
        for source in self._deferred_models[0].sources:
            if (download := self._downloads[source]).done():
                continue
            log.info("Waiting for %s.", source.name)
            with ProgressBar(desc=source.name, initial=source.get_partial_size(), unit="B", unit_scale=True) as bar:
                while not wait([download], _PROGRESS_INTERVAL_SECONDS).done:
                    bar.update(max(source.get_partial_size() - bar.n, 0))
        self.wait_seconds += time.monotonic() - start_time


def _fetch_without_progress_bar(source: Source) -> None:
    with redirect_stderr(io.StringIO()):  # the parent process draws its own bars on the same terminal
        source.fetch_file()
