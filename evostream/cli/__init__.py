"""The `evostream` command. Results go to stdout; progress and errors go to stderr."""

from __future__ import annotations

import logging
import os
import sys
from typing import NoReturn

import click

import evostream
from evostream.basics.logs import log
from evostream.cli import (
    care,
    control,
    embed,
    inspect,
    run,
    serve,
    shell,
    spec,
    steer,
    tables,
    watch,
)
from evostream.cli.load import load_option
from evostream.cli.output import say
from evostream.errors import Error, Finished, Wait


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(evostream.__version__, prog_name="evostream")
@click.option("-v", "--verbose", is_flag=True, help="Log connections and failed trials too.")
@click.pass_context
def command(context: click.Context, verbose: bool) -> None:
    """Optimize simulators and rigs that are slow, flaky and live elsewhere.

    TARGET is a spec (motor.toml), a study file (motor.evo) or an address (tcp://127.0.0.1:7878).
    Running a command again resumes.
    """
    log.setLevel(logging.INFO if verbose else logging.WARNING)
    if not context.invoked_subcommand:
        click.echo(context.get_help())


for _subcommand in (
    spec.init,
    run.run,
    run.deliver,
    serve.serve,
    shell.ask,
    shell.tell,
    shell.fail,
    inspect.status,
    inspect.best,
    inspect.optima,
    inspect.recommend,
    inspect.trials,
    watch.watch,
    watch.report,
    watch.dashboard,
    tables.export,
    tables.import_,
    steer.edit,
    steer.apply,
    steer.enqueue,
    steer.retract,
    steer.pause,
    steer.resume,
    steer.rollback,
    care.verify,
    care.backup,
    control.control,
    embed.embed,
):
    on_study = {"target", "spec"} & {param.name for param in _subcommand.params}
    command.add_command(load_option(_subcommand) if on_study else _subcommand)


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def _quit(code: int, message: object) -> NoReturn:
    say(f"evostream: {message}")
    sys.exit(code)


def main() -> None:
    log.addHandler(_ToStderr())
    try:
        sys.exit(command.main(prog_name="evostream", standalone_mode=False))
    except click.ClickException as error:
        _quit(error.exit_code, error.format_message())
    except click.Abort:
        _quit(130, "interrupted")
    except Finished as error:
        _quit(3, error)
    except Wait as error:
        _quit(4, error)
    except BrokenPipeError:  # as in `evostream trials | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (Error, OSError) as error:
        _quit(1, error)
