"""Running calls on a Ray cluster."""

import logging
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

from meshwright.errors import DataError, MeshwrightError, needs_extra
from meshwright.formats.fields import one_line

RETRIES = 3  # of a call whose worker died
Name = TypeVar("Name")
Result = TypeVar("Result")


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """A connection that the caller made is used and left open."""
    with needs_extra("ray"):
        import ray
    if ray.is_initialized():
        yield ray
        return
    try:
        place = urlsplit(address if "://" in address else f"//{address}")
        if place.port:  # Ray itself would go on trying for minutes
            socket.create_connection((place.hostname, place.port), timeout=10).close()
        ray.init(address, logging_level=logging.WARNING, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise DataError(
            f"cannot join a Ray cluster at {address} ({one_line(str(error))})"
        ) from error
    try:
        yield ray
    finally:
        ray.shutdown()


def on_cluster(
    address: str,
    function: Callable[..., Result],
    calls: Mapping[Name, tuple[Any, ...]],
    cores: int,
    gpus: int,
) -> Iterator[tuple[Name, Result | Exception]]:
    """Each call's result as it comes, or why Ray gave it up. An error of our own ends them all."""
    with _connected(address) as ray:
        task = ray.remote(
            num_cpus=cores,
            num_gpus=gpus,
            max_retries=RETRIES,
            max_calls=0,  # keep the worker, and its loaded model, even on a GPU
        )(function)
        names = {task.remote(*arguments): name for name, arguments in calls.items()}
        waiting = list(names)
        while waiting:
            (finished,), waiting = ray.wait(waiting)
            try:
                yield names[finished], ray.get(finished)
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", None) or error
                if isinstance(cause, MeshwrightError):
                    raise cause from None
                yield names[finished], cause
