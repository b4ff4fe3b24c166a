"""Getting the answers to score, from a model or from files of predictions."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, product
from typing import Any, cast, get_args

from meshwright.document import Failure, Record
from meshwright.errors import DataError, UsageError
from meshwright.evaluation.gold import Gold, read_gold
from meshwright.evaluation.labels import Indexing
from meshwright.evaluation.ranks import breakage_size
from meshwright.evaluation.results import Evaluation, Unit
from meshwright.evaluation.scoring import Run, score
from meshwright.formats.fields import one_line
from meshwright.methods.cutoffs import BREAKAGE_WINDOW
from meshwright.model.indexer import Indexer
from meshwright.model.options import Options, parse_options
from meshwright.model.ranking import PAPER_SYSTEMS

logger = logging.getLogger(__name__)

RANKING_DEPTH = max(40, BREAKAGE_WINDOW.stop)
CUT_OFFS = ("top", "threshold", "breakage", "predict_count", "prefer")


def combinations(
    methods: Sequence[str], paths: Sequence[str] = (), filters: Sequence[str] = ()
) -> dict[str, dict[str, Any]]:
    """The options of each run, by name: mti and maif run once for every path and filter."""
    if (paths or filters) and set(methods).isdisjoint(PAPER_SYSTEMS):
        raise UsageError("paths and filters belong to --method mti and --method maif")
    variants = [
        {option: value for option, value in (("path", path), ("filter", level)) if value}
        for path, level in product(paths or [""], filters or [""])
    ]
    # Strict filtering keeps what both paths found, so a table has no such row for one path.
    possible = [
        v for v in variants if v.get("filter") != "strict" or v.get("path", "both") == "both"
    ]
    return {
        " ".join([method, *variant.values()]): {"method": method, **variant}
        for method in methods
        for variant in ((possible or variants) if method in PAPER_SYSTEMS else [{}])
    }


def evaluate_model(
    gold: Iterable[Record],
    indexer: Indexer,
    runs: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    unit: str = "keywords",
    **options: Any,
) -> list[Evaluation]:
    """Index the gold documents that the model was not trained on, and score each of `runs`.

    A run's own options are added to `options`, which are those of `Indexer.index`.
    """
    unit = _checked(unit)
    runs = runs or {options.get("method") or indexer.manifest.methods[0]: {}}
    settings = {name: {**options, **own} for name, own in runs.items()}
    for setting in settings.values():
        list(indexer.index([], **setting))  # refuse a wrong call before any slow work
    standard = read_gold(gold, indexer.thesaurus, indexer.trained_on)
    if not any(each.title or each.abstract or each.body for each in standard.documents):
        raise DataError("the gold standard has no text to index; score a file with --predictions")
    return [
        score(standard, _ask(indexer, standard, name, setting), indexer.frequencies, unit)
        for name, setting in settings.items()
    ]


def _ask(indexer: Indexer, gold: Gold, name: str, options: dict[str, Any]) -> Run:
    def index(options: dict[str, Any]) -> list[Indexing | Failure]:
        return [
            result if isinstance(result, Failure) else gold.vocabulary.indexing(result)
            for result in indexer.index(gold.documents, **options)
        ]

    logger.info("%s: indexing %s documents", name, f"{len(gold.documents):,}")
    answers = index(options)
    uncut = {option: value for option, value in options.items() if option not in CUT_OFFS}
    rankings = index(uncut | {"top": RANKING_DEPTH})
    failures = [answer for answer in answers if isinstance(answer, Failure)]
    _warn(name, failures)
    return Run(name, _or_empty(answers), _or_empty(rankings), len(failures))


def evaluate_predictions(
    gold: Iterable[Record],
    predictions: Mapping[str, Iterable[Record]],
    indexer: Indexer,
    *,
    unit: str = "keywords",
    top: int | None = None,
    threshold: float | None = None,
    breakage: bool = False,
) -> list[Evaluation]:
    """Score named sets of any system's answers. `indexer` lends its thesaurus and frequencies."""
    unit = _checked(unit)
    options = parse_options({"top": top, "threshold": threshold, "breakage": breakage})
    standard = read_gold(gold, indexer.thesaurus, lambda _: False)
    evaluations = []
    for name, records in predictions.items():
        found = _match(standard, name, records)
        rankings = _or_empty(found)
        answers = [_cut(ranking, options, name) for ranking in rankings]
        unanswered = sum(not isinstance(each, Indexing) for each in found)
        run = Run(name, answers, rankings, unanswered)
        evaluations.append(score(standard, run, indexer.frequencies, unit))
    return evaluations


def _match(gold: Gold, name: str, records: Iterable[Record]) -> list[Indexing | None]:
    """Each gold document's prediction. Records that share an id are paired in order."""
    wanted = {document.id for document in gold.documents}
    by_id: dict[str, list[Indexing | None]] = defaultdict(list)
    failures = []
    for record in records:
        indexing = None
        if isinstance(record, Failure):
            failures.append(record)
        elif record.id in wanted and record.headings is not None:
            indexing = gold.vocabulary.indexing(record)
        if record.id in wanted:
            by_id[record.id].append(indexing)
    _warn(name, failures)
    found = [
        by_id.get(document.id, [None])[-1 - later :][0]
        for document, later in zip(gold.documents, gold.namesakes, strict=True)
    ]
    if all(indexing is None for indexing in found):
        raise DataError(
            f"{name}: has headings for none of the gold standard's ids, "
            f"such as {one_line(gold.documents[0].id)}"
        )
    return found


def _cut(ranking: Indexing, options: Options, name: str) -> Indexing:
    labels = ranking.labels[: options.top]
    if options.threshold is not None or options.breakage:
        if ranking.scores is None:
            raise DataError(f"{name}: some headings have no score, so only --top can cut them")
        if options.threshold is not None:
            labels = tuple(compress(labels, [s >= options.threshold for s in ranking.scores]))
        else:
            labels = labels[: breakage_size(ranking.scores)]
    return Indexing(labels, None, ranking.publication_types)


def _or_empty(results: Iterable[Indexing | Failure | None]) -> list[Indexing]:
    return [result if isinstance(result, Indexing) else Indexing() for result in results]


def _warn(name: str, failures: Sequence[Failure]) -> None:
    if failures:
        first = one_line(f"{failures[0].error} (id {failures[0].id})")
        logger.warning("%s: records with an error: %d. The first: %s", name, len(failures), first)


def _checked(unit: str) -> Unit:
    if unit not in get_args(Unit):
        raise UsageError(f"the unit is keywords or pairs, not {unit!r}")
    return cast(Unit, unit)
