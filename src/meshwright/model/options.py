"""How to index: the same names on the command line, in Python and over HTTP."""

from typing import Any, Literal, get_args

import msgspec

from meshwright.errors import UsageError

Method = Literal["hybrid", "fast", "probenet", "mti", "maif"]
Language = Literal["en", "fr"]
Filter = Literal["base", "medium", "strict"]
SourcePath = Literal["both", "dictionary", "neighbours"]
Preference = Literal["precision", "recall"]
_CHOICES = {
    "method": get_args(Method),
    "language": get_args(Language),
    "filter": get_args(Filter),
    "path": get_args(SourcePath),
    "prefer": get_args(Preference),
}


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The keywords of `Indexer.index`, `suggest` and `rank`."""

    method: Method | None = None  # None: the model's best
    language: Language | None = None  # None: the document's own, else detected
    top: int | None = None
    threshold: float | None = None
    breakage: bool = False
    predict_count: bool = False  # probenet: a small network says how many headings to give
    prefer: Preference | None = None
    filter: Filter = "base"  # mti and maif
    path: SourcePath = "both"  # mti and maif
    include: tuple[str, ...] = ()  # headings or tree numbers, each with its branch
    exclude: tuple[str, ...] = ()
    labels: Language = "en"  # the language of the names printed
    attention: bool = False  # also give the probes' weights
    device: Literal["cpu", "cuda"] = "cpu"
    jobs: int | None = None  # None: every core

    def __post_init__(self) -> None:
        cut_offs = [self.top is not None, self.threshold is not None, self.breakage]
        if sum([*cut_offs, self.predict_count, self.prefer is not None]) > 1:
            raise ValueError("choose one of top, threshold, breakage, predict-count and prefer")
        if self.top is not None and self.top < 1:
            raise ValueError("top must be at least 1")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise ValueError("threshold must be between 0 and 1")
        if self.jobs is not None and self.jobs < 1:
            raise ValueError("jobs must be at least 1")


def checked_choice(name: str, value: Any, allowed: tuple[str, ...]) -> Any:
    if value not in allowed:
        raise UsageError(f"{name} cannot be '{value}': choose from {', '.join(allowed)}")
    return value


def parse_options(keywords: dict[str, Any]) -> Options:
    """Check a caller's keywords. None stands for the default."""
    given = {name: value for name, value in keywords.items() if value is not None}
    for name, value in given.items():
        if name in _CHOICES:
            checked_choice(name, value, _CHOICES[name])
    try:
        return msgspec.convert(given, Options)
    except msgspec.ValidationError as error:
        raise UsageError(f"wrong option: {error}") from error
