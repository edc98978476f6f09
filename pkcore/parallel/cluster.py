"""A Dask client: of a cluster on this machine, or of the user's."""

import logging
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from pkcore.errors import PkError, UsageError

LOOPBACK = "127.0.0.1"


def installed() -> bool:
    return find_spec("distributed") is not None


@contextmanager
def connected(workers: int | None, scheduler: str | None) -> Iterator[Any]:
    if workers and scheduler:
        raise UsageError("give --workers or --scheduler, not both")
    if not installed():
        raise UsageError("--workers and --scheduler need Dask; install pk with its extra, as in pip install '.[dask]'")
    import dask
    from distributed import Client, KilledWorker

    with ExitStack() as stack:
        # A round's lines travel inside its tasks, so that Dask can run them again; it would warn of their size.
        quiet = {"distributed.admin.large-graph-warning-threshold": "4GB", "distributed.worker.profile.enabled": False}
        stack.enter_context(dask.config.set(quiet))
        address = scheduler or stack.enter_context(local(workers))
        try:
            client = stack.enter_context(Client(address, set_as_default=False))
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise UsageError(f"the scheduler {scheduler} has no workers") from None
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot join the scheduler {scheduler}: {error}") from None
        try:
            yield client
        except KeyboardInterrupt:
            logging.getLogger("asyncio").disabled = True  # which would report each task that is given up
            raise
        except (KilledWorker, CancelledError) as error:
            raise PkError(f"the cluster has failed: {error}") from None
        except ModuleNotFoundError as error:
            raise UsageError(f"every worker needs pk and its plugins: {error}") from None


def local(workers: int | None) -> Any:
    """Ctrl-C reaches every process of a terminal's job. Workers must outlive it, to finish the round that is saved."""
    from distributed import LocalCluster

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # the first workers inherit this from their start
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        return LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=LOOPBACK,
            # Without a dashboard there is still a status server, which would listen on every interface.
            dashboard_address=f"{LOOPBACK}:0",
            worker_dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],  # for one that is restarted
        )


def placements(client: Any) -> list[dict[str, Any]]:
    """For each thread, the options that send a task there. By itself, Dask queues two on one worker for a while."""
    workers = [worker for worker, count in client.nthreads().items() for _ in range(count)]
    return [{"workers": worker, "allow_other_workers": True} for worker in workers] or [{}]
