"""Hyper-parameters, from a preset, a TOML file or Python."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from meshwright.errors import DataError, UsageError
from meshwright.model.options import Method
from meshwright.training.probe.settings import PAPER, STARTER, Count, ProbeSettings, Rate, Share

IndexingMethod = Literal["manual", "curated", "automated"]
INDEXING_METHODS = get_args(IndexingMethod)
METHODS: tuple[Method, ...] = ("hybrid", "fast", "probenet", "mti", "maif")  # the best first


class CorpusSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Which citations are used, and how they are shared out."""

    first_year: int | None = None
    last_year: int | None = None
    indexing_methods: tuple[IndexingMethod, ...] = INDEXING_METHODS
    share: Rate = 1.0  # of the citations, drawn at random
    ranker_citations: Count = 28_000
    calibration_citations: Count = 3_000
    words: Count = 400_000  # the most in the lexicon, besides MeSH's own


class BagSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The bag net."""

    nets: Count = 3  # the hybrid hears them all; `fast` only the first
    width: Count = 256
    terms: Count = 40_000
    journals: Count = 2_000
    fewest_matches: Count = 5  # of a concept, to be an input
    epochs: Count = 7  # at most: a corpus of millions needs fewer
    input_rate: Rate = 0.12
    heading_rate: Rate = 0.015
    layer_rate: Rate = 0.002
    input_dropout: Share = 0.35
    dropout: Share = 0.1
    negatives: Count = 2_500  # headings drawn at each step, besides the batch's own


class RankerSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The ranker."""

    width: Count = 128
    epochs: Count = 6
    rate: Rate = 0.015


class RecordSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The network of qualifiers and publication types."""

    input_width: Count = 48
    width: Count = 128
    epochs: Count = 3


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """All that `train` can be told besides its files."""

    methods: tuple[Method, ...] = METHODS
    neighbours: bool = True  # for hybrid, mti and maif
    compact: bool = False  # keep only the supplementary concepts that the corpus mentions
    seed: Annotated[int, Meta(ge=0)] = 0
    corpus: CorpusSettings = CorpusSettings()
    bag: BagSettings = BagSettings()
    ranker: RankerSettings = RankerSettings()
    record: RecordSettings = RecordSettings()
    probe: ProbeSettings = ProbeSettings()

    def __post_init__(self) -> None:
        if not self.methods:
            raise ValueError("methods must name at least one")

    def builds(self, *methods: str) -> bool:
        """Whether any of them is wanted."""
        return any(method in self.methods for method in methods)

    def needs_bag(self) -> bool:
        warm = self.builds("probenet") and self.probe.vectors != "random"
        return warm or self.builds("hybrid", "fast")


PRESETS = {
    "default": Settings(),
    "fast": Settings(
        methods=("fast",),
        bag=BagSettings(width=192, epochs=4, input_dropout=0.3, negatives=1_200),
        ranker=RankerSettings(width=64, epochs=3),
    ),
    "paper": Settings(
        methods=("probenet",),
        corpus=CorpusSettings(ranker_citations=7_000),
        probe=PAPER,
    ),
    "starter": Settings(
        neighbours=False,
        compact=True,
        corpus=CorpusSettings(words=52_000),
        bag=BagSettings(nets=1, width=192, terms=22_000, journals=1_000, fewest_matches=20),
        record=RecordSettings(input_width=16),
        probe=STARTER,
    ),
}


def read_settings(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise DataError(f"{path}: not valid TOML ({error})") from error


def choose_settings(preset: str, *changes: Mapping[str, Any]) -> Settings:
    """A preset with `changes`, which are nested as the TOML file is."""
    if preset not in PRESETS:
        raise UsageError(f"there is no preset '{preset}': choose from {', '.join(PRESETS)}")
    values = msgspec.to_builtins(PRESETS[preset])
    for change in changes:
        for name, value in change.items():
            section = isinstance(value, Mapping) and isinstance(values.get(name), dict)
            values[name] = {**values[name], **value} if section else value
    try:
        return msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        raise UsageError(f"wrong setting: {error}") from error
