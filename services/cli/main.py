"""The `duebell` command line."""

import traceback
from importlib import import_module

import click

from services.cli.commands import COMMANDS, SECTIONS
from services.cli.decoding import decoded, not_text
from services.cli.hints import hinted
from services.cli.hosting import Hosting
from services.cli.printing import prepare_streams, warn
from sync.text import Refused, say


class _Lazy(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:
            raise click.NoSuchCommand(error.command_name, possibilities=COMMANDS, ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, _load(name).get_short_help_str(64)) for name in names])


@click.group(
    cls=_Lazy,
    context_settings={"help_option_names": ["-h", "--help"], "token_normalize_func": str.lower},
)
@click.version_option(package_name="duebell")
def duebell() -> None:
    """Runs tasks on this computer, and asks you before anything risky.

    \b
      duebell                       (opens the app)
      duebell add Tea "in 5 minutes" --remind "The tea is ready"
      duebell add Backup "daily at 2am" --command "restic backup ~/Documents"
      duebell add News "weekdays at 8" --prompt "Summarise lwn.net"
      duebell runs --since yesterday

    Every command takes --help, and --json after its arguments.
    """


def run_command(argv: list[str], hosting: Hosting) -> int:
    """Runs one command line, and returns its exit code."""
    prepare_streams()
    try:
        words = list(map(decoded, argv))
        # Left alone, click would expand the stars of a cron expression on Windows.
        code = duebell.main(
            words, "duebell", standalone_mode=False, obj=hosting, windows_expand_args=False
        )
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return 130
    except Refused as error:
        warn(hinted(error.text))
    except UnicodeDecodeError as error:
        warn(not_text(say("The input"), error.encoding))
    except OSError as error:
        if error.filename:
            path, cause = str(error.filename), str(error.strerror)
            warn(say("{path} cannot be used: {cause}.", path=path, cause=cause))
        else:
            warn(say("{error}. Run `duebell doctor` to check this computer.", error=str(error)))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{error!r} at {place.filename}:{place.lineno}"
        warn(say("Duebell hit a fault of its own: {fault}. Please report it.", fault=fault))
    else:
        return code if isinstance(code, int) else 0
    return 1


def _load(name: str) -> click.Command:
    module, _, attribute = COMMANDS[name].partition(":")
    found: click.Command = getattr(import_module(f"services.cli.{module}"), attribute)
    return found
