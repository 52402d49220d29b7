"""`watch`, `report` and `dashboard`: seeing a study, running or not."""

from __future__ import annotations

import socket
import time
from contextlib import suppress
from pathlib import Path

import click

from evostream.basics import extras
from evostream.cli.output import say
from evostream.cli.target import Target, reconnect_option
from evostream.errors import Disconnected, Invalid, Replaced


def _title(target: Target) -> str:
    return target.address or Path(target.text).name


@click.command()
@click.argument("target")
@click.option("--once", is_flag=True, help="Print it once, and exit.")
@click.option(
    "--every", type=click.FloatRange(0.05), default=1.0, metavar="SECONDS", show_default=True
)
def watch(target: str, once: bool, every: float) -> None:
    """Show progress, workers and failures until the study ends."""
    from rich.console import Console
    from rich.live import Live

    from evostream.cli.screen import Screen

    found, console = Target(target), Console()
    screen, source = Screen(_title(found)), found.read(reconnect=0)
    with suppress(KeyboardInterrupt), Live(console=console, auto_refresh=False) as live:
        while True:
            trouble, seq = "", screen.ledger.seq
            try:
                screen.update(source)
            except Replaced:
                raise
            except Disconnected as error:
                trouble = f"{error}; trying again"
            live.update(screen.render(trouble), refresh=True)
            if once or screen.ledger.status.get("finished"):
                break
            if not console.is_terminal and screen.ledger.seq > seq:  # as in a log
                console.print(screen.render(trouble), "")
            time.sleep(every)
            if not screen.ledger.seq and not found.address:  # it may have started since
                source.close()
                source = found.read()
    source.close()
    if not console.is_terminal:
        print()


@click.command()
@click.argument("target")
@click.option("-o", "--output", default="report.html", show_default=True, metavar="FILE")
@reconnect_option
def report(target: str, output: str, reconnect: float) -> None:
    """Write a page of charts, as one file that needs no network."""
    from evostream.report import write

    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise Invalid(f"the name of a report ends in .html, and {output} does not")
    found = Target(target)
    with found.read(reconnect=reconnect) as source:
        write(source, output, title=_title(found))
    say(f"wrote {output}")


@click.command()
@click.argument("target")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=7879,
    show_default=True,
    help="0 picks a free one.",
)
def dashboard(target: str, port: int) -> None:
    """Serve the report on this machine, and keep it up to date."""
    from evostream.report.dashboard import Feed, serve

    for module in ("aiohttp", "plotly"):
        extras.need(module, "report")
    found = Target(target)
    found.read(reconnect=3).close()  # a mistake is better told here than on the page
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Invalid(f"cannot listen on port {port}: {error.strerror}; try --port 0") from None
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    serve(Feed(lambda: found.read(reconnect=0), _title(found)), listener)
