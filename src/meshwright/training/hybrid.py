"""Fitting `hybrid` or `fast`: its ranker, then its calibration and cut-offs."""

import logging
from pathlib import Path

import msgspec
from msgspec.structs import replace

from meshwright.arrays import load_arrays
from meshwright.methods.hybrid import WIDTHS, Ranker, Sources, ranker_logits
from meshwright.methods.record import RecordArrays, RecordNet
from meshwright.model.folder import Model
from meshwright.sources.dense import session
from meshwright.training.calibration import calibrate
from meshwright.training.parts import CALIBRATION, RANKER
from meshwright.training.prepare import Prepared
from meshwright.training.ranker import (
    as_title,
    as_users_bring,
    examples_of,
    fit_ranker,
    forget_some,
    has_title_and_text,
    in_french,
)
from meshwright.training.record import pair_threshold
from meshwright.training.settings import Settings

logger = logging.getLogger(__name__)

_FAST_WIDTH = 64
_FEWEST_TO_RECALIBRATE = 100  # citations; with fewer, an earlier model's cut-offs are better


def fit_method(
    method: str,
    prepared: Prepared,
    sources: tuple[Sources, Sources],
    settings: Settings,
    earlier: Model | None,
    model: Path,
) -> float | None:
    """Write the method's folder into `model`, from the trial and final `sources`.

    Its micro F, unless the calibration part was too small to replace an earlier model's cut-offs.
    """
    (trial, final), width = sources, WIDTHS[method]
    examples = examples_of(as_users_bring(prepared.held_out[RANKER], settings.seed), trial, width)
    own = settings.ranker
    if method == "fast":
        own = replace(own, width=min(own.width, _FAST_WIDTH))
    forget_some(examples, settings.seed)
    earlier = earlier if earlier and earlier.has(method) else None
    start = earlier.folder / method / "ranker.onnx" if earlier else None
    graph = fit_ranker(examples, own, settings.seed, start)

    typical = prepared.held_out[CALIBRATION]
    english = [one for one in typical if not one.french] or typical
    titles = map(as_title, filter(has_title_and_text, english))
    examples = examples_of([*english, *titles, *in_french(typical)], final, width)
    logits = ranker_logits(session(graph), examples._asdict())
    calibration, f_measure = calibrate(logits, examples)
    recalibrated = not earlier or len(typical) >= _FEWEST_TO_RECALIBRATE
    if earlier:
        before = earlier.ranker(method).calibration
        starred = sum(bool(one.majors) for one in typical) >= _FEWEST_TO_RECALIBRATE
        kept = starred or max(before.star_thresholds) < 0
        stars = (calibration if kept else before).star_thresholds
        cuts = calibration if recalibrated else before
        calibration = replace(cuts, star_thresholds=stars, pair_threshold=before.pair_threshold)
    if recalibrated:
        message = "%s: micro F %.3f on the %d citations that set its cut-offs"
        logger.info(message, method, f_measure, len(typical))
    else:
        logger.info("%s keeps its cut-offs: too few citations could set new ones", method)

    if recalibrated and (model / "record").exists():
        arrays = load_arrays(model / "record", RecordArrays)
        net = RecordNet(arrays, model / "record" / "record.onnx", prepared.thesaurus, final.lore)
        if fitted := pair_threshold(english, net, final, Ranker(graph, calibration), width):
            logger.info("%s: F %.3f on their heading/qualifier pairs", method, fitted[1])
            calibration = replace(calibration, pair_threshold=round(fitted[0], 4))
    (model / method).mkdir()
    (model / method / "ranker.onnx").write_bytes(graph)
    (model / method / "calibration.json").write_bytes(msgspec.json.encode(calibration))
    return f_measure if recalibrated else None
