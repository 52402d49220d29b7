"""`serve`: hold a study file and answer workers, until stopped."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

import click

from evostream.cli.output import say
from evostream.cli.signals import on_stop
from evostream.cli.target import Target
from evostream.net import address
from evostream.study import Study


def listen_options(command: Callable[..., None]) -> Callable[..., None]:
    trusted = click.option(
        "--trusted-network",
        is_flag=True,
        help="Allow an address that other hosts can reach, unencrypted. Needs EVOSTREAM_TOKEN.",
    )
    listen = click.option(
        "--listen",
        default=address.DEFAULT,
        metavar="ADDRESS",
        show_default=True,
        help="tcp:// or tls://HOST:PORT (port 0 picks one), unix://PATH or serial://PORT?baud=N.",
    )
    return listen(trusted(command))


def check_address(listen: str, trusted_network: bool) -> None:
    """To be called before any file is made."""
    from evostream.net import tls
    from evostream.net.listen import resolve

    if resolve(address.parse(listen), address.token(None), trusted_network).tls:
        tls.serving()


def until_stopped(subject: Any, listen: str, trusted_network: bool) -> None:
    import anyio

    from evostream.cli.progress import Progress
    from evostream.net import server

    stop: list[int] = []

    async def main() -> None:
        async with server.serve(subject, listen, trusted_network=trusted_network) as running:
            print(f"listening on {running.address}", flush=True)
            progress = Progress(subject.status()) if isinstance(subject, Study) else None
            with progress or nullcontext():
                while not stop:
                    await anyio.sleep(0.1)
                    if progress:
                        progress.show(subject.status())

    with suppress(ImportError, ValueError, OSError):  # the usual limit is too low for 1,000 workers
        import resource

        resource.setrlimit(
            resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2
        )
    on_stop(stop.append)
    anyio.run(main)


@click.command()
@click.argument("target")
@listen_options
def serve(target: str, listen: str, trusted_network: bool) -> None:
    """Serve a study to workers over MessagePack-RPC."""
    check_address(listen, trusted_network)
    with Target(target).own() as study:
        until_stopped(study, listen, trusted_network)
    say("stopped with every result saved; run the same command to resume")
