"""`serve`: hold a study file and answer workers, until stopped."""

from __future__ import annotations

import click

from evostream.cli.output import say
from evostream.cli.signals import on_stop
from evostream.cli.target import Target
from evostream.net import address


@click.command()
@click.argument("target")
@click.option(
    "--listen",
    default=address.DEFAULT,
    metavar="ADDRESS",
    show_default=True,
    help="tcp://HOST:PORT, where port 0 picks a free one, or unix://PATH.",
)
@click.option(
    "--trusted-network",
    is_flag=True,
    help="Allow an address that other hosts can reach, unencrypted. Needs EVOSTREAM_TOKEN.",
)
def serve(target: str, listen: str, trusted_network: bool) -> None:
    """Serve a study to workers over MessagePack-RPC."""
    import anyio

    from evostream.cli.progress import Progress
    from evostream.net import server
    from evostream.net.listen import resolve

    resolve(address.parse(listen), address.token(None), trusted_network)  # before any file is made
    stop: list[int] = []

    async def main() -> None:
        async with server.serve(study, listen, trusted_network=trusted_network) as running:
            print(f"listening on {running.address}", flush=True)
            with Progress(study.status()) as progress:
                while not stop:
                    await anyio.sleep(0.1)
                    progress.show(study.status())

    with Target(target).own() as study:
        on_stop(stop.append)
        anyio.run(main)
    say("stopped with every result saved; run the same command to resume")
