"""A subprocess that stores results or downloads files while a model loads and runs.

It does not use `multiprocessing`, whose spawn method would execute a user's script again in the child process.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, Self, TypeVar, cast

from simatlas.core.errors import SimatlasError

Result = TypeVar("Result")


class BackgroundProcess:
    """A context manager that executes calls sequentially in one subprocess.

    The subprocess starts with the first call. It terminates when the context exits or this process is killed.
    """

    def __init__(self, purpose: str) -> None:
        """`purpose` completes "the process that" in an error message."""
        self._purpose = purpose
        self._process: subprocess.Popen[bytes] | None = None
        self._dispatcher = ThreadPoolExecutor(max_workers=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        if self._process:
            self._process.kill()
        self._dispatcher.shutdown(cancel_futures=True)
        if self._process:
            with suppress(OSError), self._process:  # closes the pipes, which may hold an unsent request, and waits
                pass

    def submit_call(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """Schedule `function(*arguments)`. The function, its arguments and its result must be picklable.

        Returns:
            A future that raises the exception of the call, or `SimatlasError` if the subprocess was killed.
        """
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                start_new_session=True,  # Ctrl-C must interrupt only the parent
            )
        return self._dispatcher.submit(self._call_in_subprocess, self._process, function, arguments)

    def _call_in_subprocess(
        self, process: subprocess.Popen[bytes], function: Callable[..., Any], arguments: Any
    ) -> Any:
        try:
            _send_message(cast(IO[bytes], process.stdin), pickle.dumps((function, arguments)))
            result, error = pickle.load(cast(IO[bytes], process.stdout))
        except (OSError, EOFError, pickle.UnpicklingError) as pipe_error:
            raise SimatlasError(
                f"The process that {self._purpose} was killed, perhaps for lack of memory. Run again to resume."
            ) from pipe_error
        if error:
            raise error
        return result


def _send_message(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _receive_requests(requests: queue.SimpleQueue[bytes]) -> None:
    """Read stdin in a thread, so that the parent's exit closes it and terminates this process even during a call."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(1)


def _serve_requests() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    response_pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's output must not corrupt the responses
    requests = queue.SimpleQueue[bytes]()
    threading.Thread(target=_receive_requests, args=[requests], daemon=True).start()
    while True:
        response: tuple[Any, Exception | None]
        try:
            function, arguments = pickle.loads(requests.get())
            response = function(*arguments), None
        except Exception as error:
            response = None, error
        with suppress(BrokenPipeError):
            _send_message(response_pipe, response)


if __name__ == "__main__":
    _serve_requests()
