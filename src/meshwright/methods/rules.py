"""The base filter: five kinds of indexing rule, read from `rules.toml`."""

from importlib.resources import files
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from meshwright.arrays import Bools, Floats, Ints, Ragged, offsets_of, rows_of
from meshwright.mesh.thesaurus import Thesaurus
from meshwright.mesh.tree import CATEGORY_BITS
from meshwright.methods.candidates import Candidates, follow, maxima
from meshwright.sources.keys import keys_of, places_in
from meshwright.text.lexicon import analyse_all
from meshwright.text.tokens import Tokens

Kind = Literal["add", "remove", "boost", "disambiguate", "substitute"]

# A heading is "in the list", for other rules' purposes, if its score is this near to the best.
LISTED = 0.25
_WORDS_A_MENTION = 1_000  # in a long text, one stray word meets no condition
_ROOT_SLOTS = 1 << 16


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The head of `rules.toml` explains each field."""

    headings: list[str]
    when: list[str] = []
    words: list[str] = []
    unless: list[str] = []
    strength: float = 1.0
    qualifier: str = ""


class Rules(NamedTuple):
    """The rules that one thesaurus can follow, numbered. A Ragged gives rule numbers."""

    kinds: Ints  # each rule's Kind
    strengths: Floats
    qualifiers: Ints
    unconditional: Bools
    targets: Ragged  # by rule: its headings
    about: Ragged  # by heading
    when: Ragged  # by heading
    unless: Ragged  # by heading
    roots: Ints  # of the rules' words, sorted
    root_slots: Bools  # by a root's low bits: whether it may be one of them
    words: Ragged  # by place in `roots`


class Revision(NamedTuple):
    """The revised list, and the subheadings that took the place of headings."""

    candidates: Candidates
    keys: Ints  # of the headings that get one
    qualifiers: Ints


def read_rules() -> dict[Kind, list[Rule]]:
    text = files(__package__).joinpath("rules.toml").read_bytes()
    return msgspec.toml.decode(text, type=dict[Kind, list[Rule]])


def _select(names: list[str], thesaurus: Thesaurus) -> Ints:
    """The headings that a rule names. One that this MeSH lacks is passed over."""
    chosen = np.zeros(len(thesaurus), bool)
    for name in names:
        code = name.split()[0]
        if code in CATEGORY_BITS:
            chosen |= thesaurus.tree.categories & CATEGORY_BITS[code] > 0
        elif code in thesaurus.numbers:
            reached = np.zeros(len(thesaurus), bool)
            frontier = np.array([thesaurus.numbers[code]])
            while len(frontier):
                reached[frontier] = True
                below = thesaurus.tree.children.take(frontier).values
                frontier = below[~reached[below] & name.endswith("+")]
            chosen |= reached
    return np.flatnonzero(chosen)


def _invert(rows: list[Ints], size: int) -> Ragged:
    values = np.concatenate([np.empty(0, np.int64), *rows])
    owners = rows_of(offsets_of([len(row) for row in rows]))
    offsets = offsets_of(np.bincount(values, minlength=size))
    return Ragged(offsets, owners[np.argsort(values, kind="stable")])


def compile_rules(written: dict[Kind, list[Rule]], thesaurus: Thesaurus) -> Rules:
    kinds = [kind for kind, rules in written.items() for _ in rules]
    rules = [rule for of_kind in written.values() for rule in of_kind]
    targets = [_select(rule.headings, thesaurus) for rule in rules]
    own_roots = [analyse_all(rule.words, "en")[1]["root"] for rule in rules]
    roots = np.sort(np.concatenate([np.empty(0, np.uint64), *own_roots]))
    root_slots = np.zeros(_ROOT_SLOTS, bool)
    root_slots[roots % _ROOT_SLOTS] = True
    qualifier = {record.id: number for number, record in enumerate(thesaurus.qualifiers)}
    return Rules(
        np.array(kinds, str),
        np.array([rule.strength for rule in rules]),
        np.array([qualifier.get(rule.qualifier.partition(" ")[0], -1) for rule in rules], int),
        np.array([not (rule.when or rule.words) for rule in rules], bool),
        Ragged.of([row.tolist() for row in targets]),
        _invert(targets, len(thesaurus)),
        _invert([_select(rule.when, thesaurus) for rule in rules], len(thesaurus)),
        _invert([_select(rule.unless, thesaurus) for rule in rules], len(thesaurus)),
        roots,
        root_slots,
        _invert([np.searchsorted(roots, own) for own in own_roots], len(roots)),
    )


def _words_met(tokens: Tokens, rules: Rules) -> Bools:
    """[document, rule]: whether the text has the rule's words, in English or translated."""
    roots = tokens.english["root"]
    likely = np.flatnonzero(rules.root_slots[roots & np.uint64(_ROOT_SLOTS - 1)])
    places = places_in(rules.roots, roots[likely])
    origin, rule = follow(rules.words, places[places >= 0])
    document = np.searchsorted(tokens.offsets, likely[places >= 0], side="right") - 1
    mentions = np.zeros((len(tokens.french), len(rules.kinds)), np.int64)
    np.add.at(mentions, (document[origin], rule), 1)
    return np.greater(mentions * _WORDS_A_MENTION, np.diff(tokens.offsets)[:, None])


def _grounds(candidates: Candidates, words_met: Bools, rules: Rules) -> Floats:
    """[document, rule]: 0 if its conditions fail, else the score of the heading that meets them.

    A word, or the lack of any condition, is as good as the document's best heading.
    """
    document_count, rule_count = words_met.shape
    best = maxima(candidates.documents, candidates.scores, document_count)
    listed = candidates.keep(candidates.scores >= LISTED * best[candidates.documents])

    def strongest(conditions: Ragged) -> Floats:
        origin, rule = follow(conditions, listed.headings)
        cells = listed.documents[origin] * rule_count + rule
        return maxima(cells, listed.scores[origin], words_met.size).reshape(words_met.shape)

    grounds = np.where(words_met | rules.unconditional, best[:, None], strongest(rules.when))
    return np.where(strongest(rules.unless) > 0, 0, grounds)


def _named(candidates: Candidates, rules: Rules, *kinds: Kind) -> tuple[Ints, Ints]:
    """Each candidate's place with each rule of these kinds that is about it."""
    place, rule = follow(rules.about, candidates.headings)
    chosen = np.isin(rules.kinds, kinds)[rule]
    return place[chosen], rule[chosen]


def revise(candidates: Candidates, tokens: Tokens, rules: Rules, allowable: Bools) -> Revision:
    """Disambiguate first, so that no other rule rests on a word taken in the wrong sense."""
    words_met = _words_met(tokens, rules)
    candidates = _disambiguate(candidates, _grounds(candidates, words_met, rules), rules)
    grounds = _grounds(candidates, words_met, rules)
    keys, qualifiers, replaced = _substitute(candidates, rules, allowable)
    candidates = _add(_boost(candidates.keep(~replaced), grounds, rules), grounds, rules)
    return Revision(_remove(candidates, grounds, rules), keys, qualifiers)


def _without(candidates: Candidates, places: Ints) -> Candidates:
    return candidates.keep(np.bincount(places, minlength=len(candidates.keys)) == 0)


def _disambiguate(candidates: Candidates, grounds: Floats, rules: Rules) -> Candidates:
    place, rule = _named(candidates, rules, "disambiguate")
    unfounded = grounds[candidates.documents[place], rule] == 0
    return _without(candidates, place[unfounded & (candidates.matched[place] > 0)])


def _remove(candidates: Candidates, grounds: Floats, rules: Rules) -> Candidates:
    place, rule = _named(candidates, rules, "remove")
    return _without(candidates, place[grounds[candidates.documents[place], rule] > 0])


def _boost(candidates: Candidates, grounds: Floats, rules: Rules) -> Candidates:
    place, rule = _named(candidates, rules, "boost")
    met = grounds[candidates.documents[place], rule] > 0
    scores = candidates.scores.copy()
    np.multiply.at(scores, place[met], rules.strengths[rule[met]])
    return candidates._replace(scores=scores)


def _add(candidates: Candidates, grounds: Floats, rules: Rules) -> Candidates:
    document, rule = np.nonzero(grounds * (rules.kinds == "add"))
    origin, headings = follow(rules.targets, rule)
    keys, which = np.unique(keys_of(document[origin], headings), return_inverse=True)
    scores = maxima(which, (grounds[document, rule] * rules.strengths[rule])[origin], len(keys))
    return candidates.join(Candidates.of(keys, scores=scores, ruled=scores))


def _substitute(candidates: Candidates, rules: Rules, allowable: Bools) -> tuple[Ints, Ints, Bools]:
    """The keys that take a subheading, those subheadings, and the candidates that they replace."""
    documents, headings = candidates.documents, candidates.headings
    rule_count = len(rules.kinds)
    place, rule = _named(candidates, rules, "substitute")
    chosen = (rules.qualifiers[rule] >= 0) & (candidates.matched[place] > 0)
    place, cells = place[chosen], (documents[place] * rule_count + rule)[chosen]

    listed = np.flatnonzero(candidates.scores >= LISTED * candidates.highest(candidates.scores))
    listed = listed[np.argsort(-candidates.scores[listed], kind="stable")]
    origin, offered = follow(rules.when, headings[listed])
    hosts = listed[origin]
    fit = np.isin(documents[hosts] * rule_count + offered, cells)
    fit[fit] = allowable[headings[hosts[fit]], rules.qualifiers[offered[fit]]]
    hosts, offered = hosts[fit], offered[fit]
    served, best = np.unique(documents[hosts] * rule_count + offered, return_index=True)
    replaced = np.bincount(place[np.isin(cells, served)], minlength=len(documents)) > 0
    return candidates.keys[hosts[best]], rules.qualifiers[offered[best]], replaced
