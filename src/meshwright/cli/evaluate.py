"""`meshwright evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from meshwright.cli.files import Columns, read_files
from meshwright.cli.indexing import (
    BreakageOption,
    JobsOption,
    LanguageOption,
    ModelOption,
    PreferOption,
    ThresholdOption,
    TopOption,
)
from meshwright.errors import UsageError

GoldFiles = Annotated[
    list[Path],
    typer.Argument(metavar="GOLD...", help="Indexed citations in any known format, or folders."),
]
Predictions = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Score this file's headings, not a model's. Repeatable."),
]
Methods = Annotated[
    list[str] | None,
    typer.Option(metavar="M", help="hybrid, fast, probenet, mti, maif, or all. Repeatable."),
]
Paths = Annotated[
    list[str] | None,
    typer.Option(metavar="P", help="For mti and maif: both, dictionary or neighbours. Repeatable."),
]
Filters = Annotated[
    list[str] | None,
    typer.Option(metavar="F", help="For mti and maif: base, medium or strict. Repeatable."),
]
PredictCount = Annotated[
    bool, typer.Option("--predict-count", help="For probenet: let a network choose how many.")
]
UnitOption = Annotated[
    str, typer.Option(metavar="keywords|pairs", help="The terms that the table of ranks counts.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one line of JSON a run, not tables.")]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a report.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Also plot F by rank.")]


def evaluate(
    gold: GoldFiles,
    model: ModelOption = None,
    predictions: Predictions = None,
    method: Methods = None,
    path: Paths = None,
    filter: Filters = None,
    language: LanguageOption = None,
    top: TopOption = None,
    threshold: ThresholdOption = None,
    breakage: BreakageOption = False,
    predict_count: PredictCount = False,
    prefer: PreferOption = None,
    unit: UnitOption = "keywords",
    json: Json = False,
    report: Report = None,
    plot: Plot = None,
    column: Columns = None,
    jobs: JobsOption = None,
) -> None:
    """Score a model, or a file of predictions, against indexed citations."""
    import msgspec

    from meshwright import evaluation, formats
    from meshwright.atomic import atomic_file
    from meshwright.evaluation.plots import f_by_rank
    from meshwright.evaluation.report import as_html
    from meshwright.evaluation.tables import as_text
    from meshwright.model.indexer import load

    if predictions and (method or path or filter or language or predict_count or prefer):
        raise UsageError(
            "predictions are already made: only --top, --threshold or --breakage apply"
        )
    inputs = formats.expand([*gold, *(predictions or ())])
    if inputs.count(Path("-")) > 1:
        raise UsageError("standard input can be read only once")
    _check_destination(report, (".html", ".htm"), inputs)
    _check_destination(plot, (".svg",), inputs)
    indexer, records = load(model), read_files(gold, column)
    cut_off: dict[str, Any] = {"top": top, "threshold": threshold, "breakage": breakage}
    if predictions:
        files = {
            typer.format_filename(file): formats.read(file, keep_source=False)
            for file in predictions
        }
        runs = evaluation.evaluate_predictions(records, files, indexer, unit=unit, **cut_off)
    else:
        methods = indexer.manifest.methods if "all" in (method or ()) else method
        runs = evaluation.evaluate_model(
            records,
            indexer,
            evaluation.combinations(
                methods or indexer.manifest.methods[:1], path or (), filter or ()
            ),
            unit=unit,
            language=language,
            predict_count=predict_count,
            prefer=prefer,
            jobs=jobs,
            **cut_off,
        )
    for destination, draw in ((report, as_html), (plot, f_by_rank)):
        if destination:
            with atomic_file(destination) as draft:
                draft.write_text(draw(runs), encoding="utf-8")
    if json:
        typer.echo(b"\n".join(msgspec.json.encode(run.to_json()) for run in runs))
    else:
        typer.echo(as_text(runs))
    if runs[0].left_out.unreadable:
        raise typer.Exit(1)


def _check_destination(path: Path | None, suffixes: tuple[str, ...], inputs: list[Path]) -> None:
    if path and (path.suffix.lower() not in suffixes or path.is_dir() or not path.parent.is_dir()):
        raise UsageError(f"{path}: name a {suffixes[0]} file in a folder that exists")
    if path and path.resolve() in map(Path.resolve, inputs):
        raise UsageError(f"{path} is also an input; choose another name")
