"""Real storages for the benchmarks and the tests. Servers listen on loopback only."""

import contextlib
import multiprocessing
import os
import socket
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import optuna
from optuna.storages import journal

KINDS = ("sqlite", "postgresql", "journal", "grpc")
POSTGRES_VARIABLE = "OPTUNA_META_TEST_POSTGRES"


@dataclass(frozen=True)
class Backend:
    """A picklable address, which each process opens for itself."""

    kind: str
    address: str

    def open(self) -> optuna.storages.BaseStorage:
        match self.kind:
            case "memory":
                return optuna.storages.InMemoryStorage()
            case "journal":
                lock = journal.JournalFileOpenLock(self.address, grace_period=3)
                return optuna.storages.JournalStorage(
                    journal.JournalFileBackend(self.address, lock)
                )
            case "grpc":
                proxy = optuna.storages.GrpcStorageProxy(host="127.0.0.1", port=int(self.address))
                proxy.wait_server_ready(60)
                return proxy
            case _:
                return optuna.storages.get_storage(self.address)


@contextlib.contextmanager
def backend(kind: str) -> Iterator[Backend]:
    """A storage that is empty, or for PostgreSQL the one at $OPTUNA_META_TEST_POSTGRES."""
    with tempfile.TemporaryDirectory() as folder:
        if kind == "postgresql":
            yield Backend(kind, os.environ[POSTGRES_VARIABLE])
        elif kind == "sqlite":
            yield Backend(kind, f"sqlite:///{folder}/study.db?timeout=60")
        elif kind == "grpc":
            port = _free_port()
            server = multiprocessing.Process(target=_serve, args=(folder, port), daemon=True)
            server.start()
            try:
                yield Backend(kind, str(port))
            finally:
                server.kill()
                server.join()
        else:
            yield Backend(kind, str(Path(folder, "study.log")))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _serve(folder: str, port: int) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = Backend("journal", f"{folder}/study.log").open()
    optuna.storages.run_grpc_proxy_server(storage, host="127.0.0.1", port=port)
