"""Accuracy, speed, memory and start-up of each trained system, each in a process of its own."""

import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from common import (
    CORES,
    MESHWRIGHT,
    Usage,
    abstracts,
    best_run,
    documents,
    log,
    raw_text,
    run,
    unlabelled,
)
from peer_corpus import NN_CUT_OFF_STEP
from peer_setup import PEERS, RUNNERS, Workshop
from runners.job import ONE_TEXT

import meshwright
from meshwright.document import Document

Ranking = tuple[list[str], list[float]]

ROUNDS = 3
# Abstracts in a timed round: a second or two of work for each kind of system.
ROUND_SIZES = {"annif": 256, "pecos": 8000, "fast": 8000}
FILE_SIZES = {"fast": 60_000, "hybrid": 16_000}
START_UP_DOCUMENTS = 64  # enough to load the compiled kernels
# And the language library, which a long run loads once, at its first text in doubt.
DOUBTFUL = Document("0", "Ostéoporose masculine")


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """A row of the table. `unseen_speed` is on abstracts that were not trained on."""

    label: str
    micro_f: float
    speed: float
    unseen_speed: float | None = None
    training: list[Usage]
    usage: Usage
    model_bytes: int
    cold_seconds: float
    note: str = ""

    @property
    def training_seconds(self) -> float | None:
        return sum(stage.seconds for stage in self.training) or None

    @property
    def training_cpu_seconds(self) -> float | None:
        return sum(stage.cpu_seconds for stage in self.training) or None


class Accuracy(msgspec.Struct):
    """A peer's score on the test set, at the cut-off that was best on the validation file."""

    micro_f: float
    threshold: float
    limit: int


class Answers(msgspec.Struct):
    answered_at: float
    rankings: list[Ranking]
    speeds: list[float]


class Scaling(NamedTuple):
    """One method from file to file on every core, beside the same on one."""

    speed_ratio: float
    memory_ratio: float
    same_results: bool


class Texts:
    """What every system is given."""

    def __init__(self, data: Path, scale: float) -> None:
        self.scale = scale
        self.test = list(documents(data / "test" / "broad.jsonl.gz"))
        self.validation = list(documents(data / "validation.jsonl.gz"))
        most = max(ROUNDS * max(ROUND_SIZES.values()), *FILE_SIZES.values())
        self.timed = [unlabelled(each) for each in abstracts(data, self.scaled(most))]
        self.unseen = list(documents(data / "test" / "topical.jsonl.gz"))

    def scaled(self, size: int) -> int:
        return max(round(size * self.scale), 4 * START_UP_DOCUMENTS)

    def rounds(self, kind: str) -> list[list[Document]]:
        """No abstract comes twice. The first round also warms up, and the last is unseen."""
        size = min(self.scaled(ROUND_SIZES[kind]), len(self.timed) // ROUNDS)
        return [*(self.timed[size * n : size * (n + 1)] for n in range(ROUNDS)), self.unseen[:size]]


def micro_f(gold: Sequence[Document], predicted: Iterable[Iterable[str]]) -> float:
    right = total = 0
    for document, ids in zip(gold, map(set, predicted), strict=True):
        true = {heading.id for heading in document.headings}
        right += len(true & ids)
        total += len(true) + len(ids)
    return 2 * right / total


def cut(rankings: Iterable[Ranking], threshold: float, limit: int) -> list[list[str]]:
    return [
        [id_ for score, id_ in sorted(zip(scores, ids, strict=True))[-limit:] if score >= threshold]
        for ids, scores in rankings
    ]


def best_cut_off(gold: Sequence[Document], rankings: list[Ranking]) -> tuple[float, int]:
    """The threshold and limit of the highest micro F."""
    scores = np.concatenate([scores for _, scores in rankings])
    thresholds = np.quantile(scores, np.linspace(0, 0.95, 96)).tolist()
    grid = itertools.product(thresholds, (10, 12, 15, 18, 20, 25, 40))
    return max(grid, key=lambda cut_off: micro_f(gold, cut(rankings, *cut_off)))


def run_job(
    command: list[object],
    environment: dict[str, Path],
    scored: Sequence[Document] = (),
    rounds: Sequence[Sequence[Document]] = (),
) -> tuple[Answers, Usage, float]:
    """A runner's answers, what it used, and the seconds until its first answer."""
    job = {
        "scored": [raw_text(document) for document in scored],
        "rounds": [[raw_text(document) for document in round_] for round_ in rounds],
    }
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "job.json").write_text(json.dumps(job))
        started_at = time.time()
        usage = run(*command, folder, **environment)
        answers = msgspec.json.decode((Path(folder) / "answers.json").read_bytes(), type=Answers)
    return answers, usage, answers.answered_at - started_at


def peer_accuracy(name: str, workshop: Workshop, texts: Texts) -> Accuracy:
    """Kept with the training, since it cannot change until that does."""
    record = workshop.records / f"{name}.accuracy.json"
    if not record.exists():
        log.info("Scoring %s", PEERS[name].label)
        gold = texts.validation[:: NN_CUT_OFF_STEP if name == "annif-nn" else 1]
        command = workshop.ranking_command(name)
        rankings = run_job(command, workshop.environment, [*gold, *texts.test])[0].rankings
        cut_off = best_cut_off(gold, rankings[: len(gold)])
        score = micro_f(texts.test, cut(rankings[len(gold) :], *cut_off))
        record.write_bytes(msgspec.json.encode(Accuracy(score, *cut_off)))
    return msgspec.json.decode(record.read_bytes(), type=Accuracy)


def cached_size(files: Iterable[Path]) -> int:
    """Reading a model first keeps the disk's speed out of its cold start."""
    return sum(len(path.read_bytes()) for path in files if path.is_file())


def measure_peer(name: str, training: list[Usage], workshop: Workshop, texts: Texts) -> Result:
    peer, command = PEERS[name], workshop.ranking_command(name)
    accuracy = peer_accuracy(name, workshop, texts)
    size = cached_size(workshop.model_files(name))
    rounds = texts.rounds(peer.environment)
    answers, usage, cold = run_job(command, workshop.environment, rounds=rounds)
    if peer.environment == "pecos":  # the quickest to start, so the target rests on it
        cold = min(cold, *(run_job(command, workshop.environment)[2] for _ in range(2)))
    return Result(
        label=peer.label,
        micro_f=accuracy.micro_f,
        speed=max(answers.speeds[:-1]),
        unseen_speed=answers.speeds[-1],
        training=training,
        usage=usage,
        model_bytes=size,
        cold_seconds=cold,
        note=f"threshold {accuracy.threshold:.3g}, limit {accuracy.limit}",
    )


def one_text_command(model: Path, method: str) -> list[object]:
    return [*MESHWRIGHT, "index", "--model", model, "--method", method, "--text", ONE_TEXT]


def measure_in_memory(model: Path, training: list[Usage], texts: Texts) -> Result:
    """`fast` on the same bare texts as the peers, without journal or year."""
    size = cached_size(model.rglob("*"))
    command = [MESHWRIGHT[0], RUNNERS / "run_meshwright.py", model]
    answers, usage, cold = run_job(command, {}, texts.test, texts.rounds("fast"))
    return Result(
        label="Meshwright fast, in memory",
        micro_f=micro_f(texts.test, (ids for ids, _ in answers.rankings)),
        speed=max(answers.speeds[:-1]),
        unseen_speed=answers.speeds[-1],
        training=training,
        usage=usage,
        model_bytes=size,
        cold_seconds=cold,
    )


def measure_files(
    model: Path, method: str, training: list[Usage], texts: Texts
) -> tuple[Result, Scaling]:
    """The command, from JSON Lines to whole records. Start-up is a run on a few documents."""
    size = cached_size(model.rglob("*"))
    count = min(texts.scaled(FILE_SIZES[method]), len(texts.timed))
    inputs = {
        "test": map(unlabelled, texts.test),
        "few": [DOUBTFUL, *texts.timed[1:START_UP_DOCUMENTS]],
        "many": [DOUBTFUL, *texts.timed[1:count]],
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, records in inputs.items():
            meshwright.write(records, folder / f"{name}.jsonl")

        def index(name: str, jobs: int, repeats: int) -> Usage:
            files = (folder / f"{name}.jsonl", "-o", folder / f"{name}-{jobs}.jsonl")
            options = ("--model", model, "--method", method, "--jobs", jobs)
            return best_run(repeats, *MESHWRIGHT, "index", *files, *options)

        def indexed(name: str, jobs: int) -> Iterable[dict[str, float]]:
            return _heading_scores(folder / f"{name}-{jobs}.jsonl")

        index("test", CORES, 1)
        start_up = index("few", CORES, 3).seconds
        every, one = index("many", CORES, 2), index("many", 1, 2)
        score = micro_f(texts.test, indexed("test", CORES))
        same = all(map(_agree, indexed("many", 1), indexed("many", CORES)))
    note = f"{count / every.seconds:,.0f} a second with its {start_up:.2f} s of start-up"
    if min(every.seconds, one.seconds) < 1.5 * start_up:  # the difference would be mostly noise
        note = f"includes {start_up:.2f} s of start-up: too short a run to take it off"
        start_up = 0
    else:
        count -= START_UP_DOCUMENTS
    result = Result(
        label=f"Meshwright {method}, file to file",
        micro_f=score,
        speed=count / (every.seconds - start_up),
        training=training,
        usage=every,
        model_bytes=size,
        cold_seconds=best_run(3, *one_text_command(model, method)).seconds,
        note=note,
    )
    speed_ratio = (one.seconds - start_up) / (every.seconds - start_up)
    return result, Scaling(speed_ratio, every.peak_bytes / one.peak_bytes, same)


def _heading_scores(path: Path) -> Iterable[dict[str, float]]:
    """A refused record has no headings."""
    for record in map(msgspec.json.decode, path.read_bytes().splitlines()):
        yield {heading["id"]: heading["score"] for heading in record.get("headings", ())}


def _agree(ours: dict[str, float], theirs: dict[str, float]) -> bool:
    return ours.keys() == theirs.keys() and all(
        round(abs(score - theirs[id_]), 6) <= 1e-4 for id_, score in ours.items()
    )


def first_run_seconds(model: Path) -> float:
    """With nothing compiled by Numba yet."""
    with tempfile.TemporaryDirectory() as empty:
        return run(*one_text_command(model, "hybrid"), NUMBA_CACHE_DIR=empty).seconds


def suggest_milliseconds(model: Path, texts: Texts) -> float:
    """The median of `suggest` with the best method, on unseen abstracts."""
    indexer = meshwright.load(model)
    seconds = []
    for text in map(raw_text, texts.unseen[:300]):
        start = time.perf_counter()
        indexer.suggest(text)
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds[100:])
