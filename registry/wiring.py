"""Which part gives which key to which: the wiring check, and the graph that it checks."""

from collections.abc import Iterable
from typing import NamedTuple

from registry import keys, names
from registry.component import Component, is_registered, registered
from registry.errors import Refusal
from registry.recipe import Recipe
from registry.roles import role_of
from registry.settings import parts_of

SLOTS = ("env", "preprocessor", "encoder", "head", "exploration", "returns", "replay", "target", "loss", "optimizer")


class Edge(NamedTuple):
    """The part in the slot `reader` takes `key` from the part in the slot `writer`."""

    writer: str
    key: str
    reader: str


type Parts = dict[str, Component | type[Component]]


def _offers(parts: Parts) -> dict[str, dict[str, str]]:
    """For each slot, the keys that its part may read, and the slot that each comes from."""

    def written(slot: str, prefixes: Iterable[str] = ("",)) -> dict[str, str]:
        return {prefix + key: slot for prefix in prefixes for key in parts[slot].writes}

    rollout = dict.fromkeys(keys.STEP, "env") | written("preprocessor") | {"action": "head"}
    rollout |= written("head", (keys.ACTED, keys.ACTED_NEXT)) | written("exploration")
    passes = written("head", [each.prefix for each in keys.PASSES if not each.on_target])
    passes |= dict.fromkeys(written("head", [each.prefix for each in keys.PASSES if each.on_target]), "target")
    return {
        "preprocessor": written("env"),
        "encoder": {"observation": "preprocessor"},
        "head": written("encoder"),
        "exploration": {"observation": "preprocessor", "first": "env", "action": "head"} | written("head"),
        "returns": rollout,
        "replay": rollout | written("returns") | written("loss"),
        "loss": rollout | written("returns") | written("replay") | passes,
    }


def _parts(recipe: Recipe) -> Parts:
    return {slot: getattr(recipe, slot) for slot in SLOTS}


def _unmet(parts: Parts) -> list[tuple[str, str]]:
    offers = _offers(parts)
    return [(slot, key) for slot in SLOTS for key in parts[slot].reads if key not in offers.get(slot, {})]


def edges(recipe: Recipe) -> list[Edge]:
    """Every key that passes between two parts of a well-wired recipe."""
    parts = _parts(recipe)
    found = [Edge(offer[key], key, slot) for slot, offer in _offers(parts).items() for key in parts[slot].reads]
    actor = "exploration" if "action" in recipe.exploration.writes else "head"
    if is_weighted(recipe):
        found.append(Edge("replay", "weight", "loss"))
    if not recipe.replay.reads:
        found.append(Edge("env", "rollout", "replay"))
    return [*found, Edge("replay", "batch", "loss"), Edge(actor, "action", "env"), Edge("loss", "loss", "optimizer")]


def is_weighted(recipe: Recipe) -> bool:
    """Whether the runtime multiplies each loss by the replay part's `weight`. A loss that reads it does so itself."""
    return "weight" in recipe.replay.writes and "weight" not in recipe.loss.reads


def rollout_keys(recipe: Recipe) -> set[str]:
    """The keys that a rollout must carry for the parts after it."""
    wanted = {*recipe.returns.reads, *recipe.replay.reads, *recipe.loss.reads}
    wanted |= {each.source for each in passes(recipe)}
    return wanted & _offers(_parts(recipe))["returns"].keys()


def passes(recipe: Recipe) -> list[keys.Pass]:
    """The forward passes that the loss asks for."""
    return [each for each in keys.PASSES if any(each.prefix + key in recipe.loss.reads for key in recipe.head.writes)]


def graph_text(recipe: Recipe) -> str:
    """The graph as a table, a line for each slot."""
    lines = []
    for slot, part in _parts(recipe).items():
        sources: dict[str, list[str]] = {}
        for edge in edges(recipe):
            if edge.reader == slot:
                sources.setdefault(edge.writer, []).append(edge.key)
        inputs = "; ".join(f"{', '.join(taken)} from {writer}" for writer, taken in sources.items())
        lines.append(f"{slot:<14}{type(part).__name__:<20}{inputs}".rstrip())
    return "\n".join(lines)


def check(recipe: Recipe) -> None:
    """Raise a `Refusal` that lists every fault in how the parts of `recipe` fit together."""
    parts = _parts(recipe)
    unmet = _unmet(parts)
    faults = [_explain(recipe, slot, [key for each, key in unmet if each == slot]) for slot in dict(unmet)]
    if "loss" not in recipe.loss.writes:
        faults.append(f"loss {type(recipe.loss).__name__} must write the key 'loss'. Add it to `writes`.")
    faults += [
        f"{slot} {type(part).__name__} is not registered, so its run could not be opened again. Put @component on it."
        for slot, part in parts_of(recipe).items()
        if not is_registered(type(part))
    ]
    faults += [fault for part in parts_of(recipe).values() for fault in part.faults(recipe)]
    if faults:
        raise Refusal(*faults)


def _explain(recipe: Recipe, slot: str, missing: list[str]) -> str:
    parts = _parts(recipe)
    unmet = set(_unmet(parts))
    offered = _offers(parts).get(slot, {})
    mends = []
    for other in SLOTS:
        swaps = {
            cls.__name__: set(_unmet(parts | {other: cls})) for cls in registered(role_of(type(getattr(recipe, other))))
        }
        # A part fits if it mends some of this fault and adds no other.
        fits = [
            name for name, left in swaps.items() if left <= unmet and any((slot, key) not in left for key in missing)
        ]
        if fits:
            mends.append(f"--{other}={' or '.join(fits)}")
    return (
        f"{slot} {type(parts[slot]).__name__} reads {', '.join(map(repr, missing))}, which no part before it writes. "
        f"It can read: {', '.join(offered) or 'nothing'}. "
        + (f"These would fit: {'; '.join(mends)}." if mends else names.hint(missing[0], offered))
    ).strip()
