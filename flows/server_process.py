"""The embedded Prefect server's own process. It prints its port when ready, or why it failed."""

import asyncio
import gc
import os
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Any
from uuid import UUID

from filelock import FileLock

from outsample.core.errors import one_line
from outsample.system.ports import HOST
from outsample.tracking.location import home


def serve(port: int) -> None:
    """On a given port with the scheduler and the UI; with 0, on any port and without them."""
    gc.disable()  # the imports make millions of objects and no garbage, so collecting wastes time
    from prefect.settings import PREFECT_API_URL

    if PREFECT_API_URL.value():  # from a profile or a file, which the parent has not read yet
        return

    _migrate(home() / "prefect")

    import uvicorn
    from prefect.server.api.server import create_app

    listener = socket.create_server((HOST, port))
    app = create_app(ephemeral=not port)
    gc.freeze()
    gc.enable()

    class Server(uvicorn.Server):
        async def main_loop(self) -> None:
            print(listener.getsockname()[1], flush=True)
            await _warm_up(app)
            await super().main_loop()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            await super().shutdown(sockets)
            os._exit(0)  # everything is written, and a normal exit would keep the run waiting

    Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=2)).run([listener])


async def _warm_up(app: Any) -> None:
    """The first requests build every route and the database's mappings, which takes half a second.

    The parent is still importing, so it loses no time by these.
    """
    from httpx import ASGITransport, AsyncClient

    user, _, password = os.environ["PREFECT_SERVER_API_AUTH_STRING"].partition(":")
    transport = ASGITransport(app, raise_app_exceptions=False)
    async with AsyncClient(transport=transport, auth=(user, password)) as client:
        for path in ("no-such-route", f"flow_runs/{UUID(int=0)}"):
            await client.get(f"http://{HOST}/api/{path}")


def _migrate(folder: Path) -> None:
    """Migrate under a lock, and start again after a kill: Prefect guards against neither."""
    from prefect import __version__

    folder.mkdir(parents=True, exist_ok=True)
    made_by = folder / "version"
    with FileLock(folder / "database.lock"):
        if not (made_by.exists() and (folder / "prefect.db").exists()):
            made_by.unlink(missing_ok=True)
            for unfinished in folder.glob("prefect.db*"):
                unfinished.unlink()
        else:
            _check(folder / "prefect.db")
            if made_by.read_bytes() == __version__.encode():
                return
        from prefect.server.database import provide_database_interface

        asyncio.run(provide_database_interface().create_db())
        made_by.write_bytes(__version__.encode())


def _check(file: Path) -> None:
    """The server starts on a damaged database too, and its clients then retry for minutes."""
    with closing(sqlite3.connect(file, timeout=60)) as database:
        (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(f"{file.name} is malformed")
        database.execute("SELECT 1 FROM flow_run LIMIT 1")  # an emptied file passes the check


if __name__ == "__main__":
    try:
        serve(int(sys.argv[1]))
    except Exception as error:
        print(one_line(error), flush=True)
        os._exit(1)
