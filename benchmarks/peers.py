"""Compare Meshwright with Annif and PECOS: install, train, then measure all in one run.

    python benchmarks/peers.py DATA --work DIR [--model DIR] [--fast-model DIR]

DATA holds train/, mesh/, validation.jsonl.gz and test/. The peers and their models stay in the
work folder for the next run. Needs Linux, and Python 3.11 or 3.12 for PECOS.
"""

import argparse
import compileall
import logging
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
import peer_measures as measures
from common import CORES, MESHWRIGHT, CommandError, best_run, log, megabytes, table
from peer_measures import Result, Scaling, Texts
from peer_plot import plot
from peer_setup import PEERS, Workshop

import meshwright

Row = tuple[str, str, str, str]


def at_least(what: str, figure: float | None, target: float, layout: str = "{:.2f}x") -> Row:
    if figure is None:
        return what, f"at least {layout.format(target)}", "not measured", ""
    met = "yes" if figure >= target else "**no**"
    return what, f"at least {layout.format(target)}", layout.format(figure), met


def at_most(what: str, figure: float | None, target: float, layout: str = "{:.2f} s") -> Row:
    if figure is None:
        return what, f"at most {layout.format(target)}", "not measured", ""
    met = "yes" if figure <= target else "**no**"
    return what, f"at most {layout.format(target)}", layout.format(figure), met


def ratio(first: float | None, second: float | None) -> float | None:
    return first / second if first and second else None


def ratio_targets(results: dict[str, Result]) -> Iterator[Row]:
    in_memory, fast, hybrid = results["in-memory"], results["fast"], results["hybrid"]
    peers = [result for name, result in results.items() if name in PEERS]
    pecos = [result for name, result in results.items() if name.startswith("pecos")]
    fastest = max((result.speed for result in pecos), default=None)
    unseen = max((result.unseen_speed for result in pecos), default=None)
    ensemble, bigrams = results.get("annif-ensemble"), results.get("pecos-bigrams")
    soonest = min((peer.cold_seconds for peer in peers), default=None)

    yield at_least("`fast` in memory over PECOS at its fastest", ratio(in_memory.speed, fastest), 2)
    yield at_least("the same on unseen abstracts", ratio(in_memory.unseen_speed, unseen), 2)
    yield at_least("`fast` in memory, micro F", in_memory.micro_f, 0.57, "{:.3f}")
    yield at_least("`fast` file to file over PECOS in memory", ratio(fast.speed, fastest), 1)
    yield at_least(
        "`hybrid` file to file over Annif's ensemble",
        ratio(hybrid.speed, ensemble and ensemble.speed),
        10,
    )
    for label, peer, target in (("Annif's ensemble", ensemble, 0.5), ("PECOS bigrams", bigrams, 1)):
        share = ratio(fast.training_seconds, peer and peer.training_seconds)
        yield at_most(f"`train --preset fast`, time over {label}", share, target, "{:.2f}x")
        share = ratio(fast.training_cpu_seconds, peer and peer.training_cpu_seconds)
        yield "the same in CPU time", "", f"{share:.2f}x" if share else "not measured", ""
    for method, result in (("hybrid", hybrid), ("fast", fast)):
        yield at_most(f"cold `index --text`, `{method}`", result.cold_seconds, 1)
        yield at_least("the soonest peer's over that", ratio(soonest, result.cold_seconds), 3)


def own_targets(model: Path, texts: Texts, scalings: dict[str, Scaling]) -> Iterator[Row]:
    yield at_most("first run, with nothing compiled", measures.first_run_seconds(model), 5)
    yield at_most("`--help`", best_run(5, *MESHWRIGHT, "--help").seconds, 0.2)
    median = measures.suggest_milliseconds(model, texts)
    yield at_most("warm `suggest`, median", median, 5, "{:.1f} ms")
    for method, scaling in scalings.items():
        jobs = f"`{method}`, `--jobs {CORES}` over `--jobs 1`"
        yield at_least(f"{jobs}: speed", scaling.speed_ratio, 0.9 * CORES)
        yield f"{jobs}: peak memory", "one model", f"{scaling.memory_ratio:.2f}x", ""
        same = ("the same", "yes") if scaling.same_results else ("different", "**no**")
        yield f"{jobs}: results", "the same", *same


def results_table(results: list[Result]) -> str:
    header = ["System", "Micro F", "Documents a second", "On unseen abstracts", "Training"]
    header += ["Memory, training", "Memory, indexing", "Model", "Cold start", "Notes"]
    rows = [
        [
            result.label,
            f"{result.micro_f:.3f}",
            f"{result.speed:,.0f}",
            f"{result.unseen_speed:,.0f}" if result.unseen_speed else "",
            f"{result.training_seconds:,.0f} s" if result.training else "not timed",
            megabytes(max(s.peak_bytes for s in result.training)) if result.training else "",
            megabytes(result.usage.peak_bytes),
            megabytes(result.model_bytes),
            f"{result.cold_seconds:.2f} s",
            result.note,
        ]
        for result in results
    ]
    return table(header, rows)


def training_table(workshop: Workshop) -> str:
    rows = [
        [
            stage,
            f"{usage.seconds:,.0f} s",
            f"{usage.cpu_seconds:,.0f} s",
            megabytes(usage.peak_bytes),
            f"{usage.load_before:.1f}, {usage.load_after:.1f}",
            "reused from an earlier run" if stage in workshop.reused else "this run",
        ]
        for stage, usage in workshop.used.items()
    ]
    return table(["Training stage", "Wall", "CPU", "Memory", "Load before, after", "When"], rows)


def compare(arguments: argparse.Namespace) -> None:
    workshop = Workshop(arguments.data, arguments.work)
    if arguments.retrain:
        workshop.forget_training()
    peers = [name for name in PEERS if name not in arguments.skip]
    trainings = {name: workshop.train_peer(PEERS[name]) for name in peers}
    models = {"fast": arguments.fast_model, "hybrid": arguments.model}
    for method, preset in (("fast", "fast"), ("hybrid", "default")):
        trainings[method] = []
        if models[method] is None:
            models[method], usage = workshop.train_meshwright(preset)
            trainings[method] = [usage]

    # As pip does when it installs, and has done for the peers.
    compileall.compile_dir(Path(meshwright.__file__).parent, quiet=1)
    started, load = time.perf_counter(), os.getloadavg()[0]
    texts = Texts(arguments.data, arguments.scale)
    results, scalings = {}, {}
    for method, model in models.items():
        log.info("Measuring Meshwright %s", method)
        results[method], scalings[method] = measures.measure_files(
            model, method, trainings[method], texts
        )
    results["in-memory"] = measures.measure_in_memory(models["fast"], trainings["fast"], texts)
    for name in peers:
        log.info("Measuring %s", PEERS[name].label)
        results[name] = measures.measure_peer(name, trainings[name], workshop, texts)
    targets = [*ratio_targets(results), *own_targets(models["hybrid"], texts, scalings)]

    print(
        results_table(list(results.values())),
        table(["What", "Target", "Measured", "Met"], targets),
        training_table(workshop),
        f"Peers not run: {', '.join(arguments.skip) or 'none'}. "
        f"Measured in {time.perf_counter() - started:.0f} s on {CORES} cores; "
        f"the load was {load:.1f} before and {os.getloadavg()[0]:.1f} after.",
        sep="\n\n",
    )
    (workshop.work / "results.json").write_bytes(msgspec.json.encode(results))
    picture = arguments.plot or workshop.work / "accuracy-speed.svg"
    picture.write_text(plot(list(results.values())), encoding="utf-8")
    log.info("The plot is %s", picture)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a folder of its own; 6 GB")
    parser.add_argument("--model", type=Path, help="a trained hybrid model, not to train one")
    parser.add_argument("--fast-model", type=Path, help="the same for --preset fast")
    parser.add_argument("--skip", nargs="+", choices=PEERS, default=[], help="peers to leave out")
    parser.add_argument("--retrain", action="store_true", help="discard the work folder's models")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the abstracts timed")
    parser.add_argument("--plot", type=Path, help="the SVG to write; by default in the work folder")
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        compare(parser.parse_args())
    except CommandError as error:
        sys.exit(f"Failed: {error}")


if __name__ == "__main__":
    main()
