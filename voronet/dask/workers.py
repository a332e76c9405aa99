"""A model that stays on the workers of a cluster."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Client, WorkerPlugin, get_worker

from voronet.model import Model


class _Holder(WorkerPlugin):
    """Keeps a model on a worker.

    Dask may drop and fetch again a copy of a task's input, and scattered data dies with its
    worker. A plugin is sent once to each worker, later ones included, and stays.
    """

    def __init__(self, model: Model) -> None:
        self.model = model


@contextmanager
def on_workers(model: Model, client: Client) -> Iterator[str]:
    """Put `model` on every worker, and yield the key by which tasks find it."""
    if not isinstance(model, Model):
        raise ValueError(f"model must be a voronet.Model, not {type(model).__name__}")
    key = f"voronet-{uuid.uuid4().hex}"
    client.register_plugin(_Holder(model), name=key)
    try:
        yield key
    finally:
        client.unregister_worker_plugin(key)


def held_model(key: str) -> Model:
    """Within a task, the model under `key`. Run it on one thread: the worker fills its cores."""
    holder = get_worker().plugins.get(key)
    if not isinstance(holder, _Holder):
        raise ValueError("the model has left the workers; compute inside the `deployed` block")
    return holder.model
