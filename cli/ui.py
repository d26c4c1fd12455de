"""Open the MLflow UI on the store."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from contextlib import suppress

from outsample.core.text import printable

_MOST_LINKS = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", metavar="N", type=int, default=5000, help="default: 5000")


def run(args: Namespace) -> int:
    from outsample.tracking.calls import StoreError
    from outsample.tracking.location import locate
    from outsample.tracking.store import open_store
    from outsample.tracking.ui import history_links, serve_ui

    location = locate(args.store)
    if not location.is_database:
        print(f"This store has its own UI, at {location}", flush=True)
        with suppress(StoreError):  # the browser may reach a server that this machine cannot
            _print_links(history_links(open_store(location)))
        return 0
    store = open_store(location)

    def on_ready(address: str) -> None:
        print(f"MLflow is at {address} (Ctrl-C stops it)", flush=True)
        _print_links(history_links(store, address))

    serve_ui(store, args.port, on_ready)
    return 0


def _print_links(links: Mapping[str, str]) -> None:
    for name, link in list(links.items())[:_MOST_LINKS]:
        print(f"The runs of {printable(name)}:\n  {link}", flush=True)
