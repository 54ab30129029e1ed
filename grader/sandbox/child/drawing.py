"""Calls a course's generators in a trusted child, which gets `draw` as a value of each case."""

import random
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from grader.model.values.arrays import pickle_inputs

_rng = random.Random()
_unseeded: dict[str, list[int]] = {}  # the seed for each library that is not loaded yet


def draw(generator: Callable[..., object], size: int, seed: bytes | None) -> object:
    """What the generator returns, pickled, or else why it cannot be. A seed starts a check."""
    if seed is not None:
        _rng.seed(seed)
        _seed_libraries(seed)
    drawn: Any = generator(_rng, size)
    kind = next((kind for kind in (str, dict, list, tuple) if isinstance(drawn, kind)), None)
    try:
        pickled = pickle_inputs(kind(drawn) if kind else None)
    except RecursionError:
        return "the arguments are nested too deeply"
    except Exception as error:
        return f"a value cannot be used ({error}): convert it to a plain type"
    numpy = sys.modules.get("numpy")
    return numpy.frombuffer(pickled, "uint8") if numpy else pickled  # an array is sent faster


def _seed_libraries(seed: bytes) -> None:
    """The global generators become as secret and as repeatable as `rng`, but differ from it."""
    random.seed(b"global/" + seed)
    words = [random.getrandbits(32) for _ in range(8)]
    _unseeded.update(numpy=words, torch=words)
    vars(sys.modules["solution"])["__builtins__"]["__import__"] = _import_and_seed
    _seed_loaded()


def _import_and_seed(*arguments: Any, **keywords: Any) -> object:
    """For an import inside a generator."""
    module = __import__(*arguments, **keywords)
    _seed_loaded()
    return module


def _seed_loaded() -> None:
    if "numpy" in sys.modules and (words := _unseeded.pop("numpy", None)):
        import_module("numpy.random").seed(words)
    if (torch := sys.modules.get("torch")) and (words := _unseeded.pop("torch", None)):
        torch.default_generator.manual_seed(random.Random(str(words)).getrandbits(63))
