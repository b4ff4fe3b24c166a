"""`meshwright index`."""

import gc
import logging
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from meshwright.cli import files as shared
from meshwright.cli import indexing
from meshwright.errors import UsageError

if TYPE_CHECKING:
    from meshwright.document import Record

logger = logging.getLogger(__name__)


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


def index(
    files: shared.Files = None,
    text: Annotated[str | None, _option("TEXT", "Index this text.")] = None,
    model: indexing.ModelOption = None,
    method: Annotated[
        str | None,
        _option("M", "hybrid, fast, probenet, mti or maif. By default, the model's best."),
    ] = None,
    language: indexing.LanguageOption = None,
    top: indexing.TopOption = None,
    threshold: indexing.ThresholdOption = None,
    breakage: indexing.BreakageOption = False,
    prefer: indexing.PreferOption = None,
    predict_count: Annotated[
        bool, typer.Option("--predict-count", help="probenet: let a network say how many to give.")
    ] = False,
    filter: Annotated[
        str | None, _option("base|medium|strict", "mti and maif: the filter.")
    ] = None,
    path: Annotated[
        str | None, _option("dictionary|neighbours", "mti and maif: run one path alone.")
    ] = None,
    include: Annotated[
        list[str] | None,
        _option("BRANCH", "Give only this heading or tree number, and those below it. Repeatable."),
    ] = None,
    exclude: Annotated[
        list[str] | None, _option("BRANCH", "Never give this one, nor those below it. Repeatable.")
    ] = None,
    labels: Annotated[str | None, _option("en|fr", "The language of the names printed.")] = None,
    format: shared.Format = None,
    output: shared.Output = None,
    columns: shared.Columns = None,
    replace_headings: shared.ReplaceHeadings = False,
    output_folder: Annotated[
        Path | None, _option("DIR", "Write one file for each input, skipping those already done.")
    ] = None,
    ray: Annotated[
        str | None, _option("ADDRESS", "With --output-folder: use this Ray cluster.")
    ] = None,
    device: Annotated[str | None, _option("cpu|cuda", "Where the probe net runs.")] = None,
    jobs: indexing.JobsOption = None,
) -> None:
    """Assign MeSH headings to files or a text."""
    if not files and text is None:
        raise UsageError("give files to index, - for standard input, or --text")
    options: dict[str, Any] = {
        **{"method": method, "language": language, "top": top, "threshold": threshold},
        **{"breakage": breakage, "prefer": prefer, "predict_count": predict_count},
        **{"filter": filter, "path": path, "include": include, "exclude": exclude},
        **{"labels": labels, "device": device, "jobs": jobs},
    }
    if output_folder or ray:
        from meshwright.model.bulk import index_files

        if not output_folder or output or text is not None:
            raise UsageError("bulk indexing takes files and --output-folder, not -o or --text")
        summary = index_files(
            files or (),
            output_folder,
            model=model,
            format=format,
            options=options,
            ray_address=ray,
            columns=shared.named_columns(columns),
            replace=replace_headings,
        )
        raise typer.Exit(summary.exit_status)

    from meshwright import formats, load

    gc.set_threshold(50_000)  # records make no cycles, so frequent collections find nothing
    attention = formats.choose_format(output, format) == "html"
    records = shared.read_files(files, columns) if files else ()
    texts = [] if text is None else [text]
    results = load(model).index(chain(texts, records), attention=attention, **options)
    inputs = files or ()
    shared.write_records(
        _summarised(results), output, format, inputs=inputs, replace=replace_headings
    )


def _summarised(results: "Iterable[Record]") -> "Iterator[Record]":
    started, total, failed, bare = time.perf_counter(), 0, 0, 0
    for result in results:
        total += 1
        if hasattr(result, "error"):
            failed += 1
        elif not result.headings:
            bare += 1
        yield result
    notes = [f"Indexed {total - failed:,} of {total:,} in {time.perf_counter() - started:.1f} s"]
    if bare:
        notes.append(f"{bare:,} got no headings, having no usable text or none above the cut-off")
    logger.info("; ".join(notes))
