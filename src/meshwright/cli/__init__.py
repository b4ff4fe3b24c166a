"""The `meshwright` command. Each subcommand parses, calls the library and prints."""

import io
import logging
import os
import sys

import typer

from meshwright.cli import convert, download, evaluate, index, info, serve, train, update
from meshwright.errors import MeshwrightError

app = typer.Typer(
    help="Assign Medical Subject Headings to English and French text.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich would double the time that --help takes
)
app.command()(index.index)
app.command()(convert.convert)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(update.update)
app.command()(serve.serve)
app.command()(info.info)
app.add_typer(download.download, name="download")


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # it would garble accents in --text and file names
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):  # data is UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    logger = logging.getLogger("meshwright")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    try:
        app(prog_name="meshwright")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except MeshwrightError as error:
        logger.error("meshwright: %s", error)
        sys.exit(error.exit_status)
    except OSError as error:
        logger.error(
            "meshwright: %s%s",
            f"{error.filename}: " if error.filename else "",
            error.strerror or error,
        )
        sys.exit(1)
