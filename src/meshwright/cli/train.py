"""`meshwright train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from meshwright.cli.indexing import MeshOption, ModelOutput, TermsOption, term_files
from meshwright.errors import UsageError


def _among(choices: tuple[str, ...], option: str, given: list[str]) -> list[str]:
    from meshwright.model.options import checked_choice

    return [checked_choice(option, value.lower(), choices) for value in given]


def train(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Indexed citations, or folders of them.")
    ],
    output: ModelOutput,
    mesh: MeshOption = None,
    terms: TermsOption = None,
    validation: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Citations like those to be indexed, for the cut-offs."),
    ] = None,
    parallel: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help='Translations, as JSON Lines with "fr" and "en".'),
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="P", help="default, fast, paper or starter.")
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="M", help="Build only this: hybrid, fast, probenet, mti or maif. Repeatable."
        ),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Hyper-parameters, in TOML.")
    ] = None,
    years: Annotated[
        str | None, typer.Option(metavar="FIRST-LAST", help="Only these, as 2000-2021 or 2010-.")
    ] = None,
    indexing_method: Annotated[
        list[str] | None,
        typer.Option(metavar="manual|curated|automated", help="Only citations indexed so."),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_FOLDER", help="A Hugging Face encoder, under the probes."),
    ] = None,
    start_from: Annotated[
        Path | None,
        typer.Option("--from", metavar="MODEL", help="Go on from this model, or from 'starter'."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on where the same command was stopped.")
    ] = False,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For the prepared corpus. By default, beside the model."),
    ] = None,
) -> None:
    """Train a model on indexed citations."""
    from meshwright.training import pipeline
    from meshwright.training.settings import INDEXING_METHODS, METHODS

    corpus: dict[str, Any] = {}
    if years:
        first, dash, last = years.partition("-")
        if not (first + last).isdecimal():
            raise UsageError(f"--years {years}: write 2015, 2000-2021, 2010- or -2021")
        corpus = {"first_year": int(first or 0), "last_year": int((last if dash else first) or 0)}
    if indexing_method:
        corpus["indexing_methods"] = _among(INDEXING_METHODS, "--indexing-method", indexing_method)
    settings: dict[str, Any] = {"corpus": corpus, "probe": {"encoder": encoder} if encoder else {}}
    if method:
        settings["methods"] = _among(METHODS, "--method", method)
    pipeline.train(
        files,
        output,
        mesh=mesh or (),
        terms=term_files(terms),
        validation=validation,
        parallel=parallel or (),
        preset=preset,
        config=config,
        settings=settings,
        start_from=start_from,
        resume=resume,
        cache=cache,
    )
