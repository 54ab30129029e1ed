"""What a notebook gets in place of things that the student's Jupyter had and the sandbox lacks.

One rule covers whatever is missing: see `StandIn`. The libraries that only show things are offered
beside the allowed modules, since graded code may use them too.
"""

import copy
import dis
import sys
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any, NoReturn

DRAWING = ("matplotlib", "seaborn")  # graded code may draw too, to no effect

_CARRIED = """getitem setitem delitem neg pos abs invert round enter lt le gt ge eq ne""".split()  # noqa: SIM905
_OPERATORS = "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift".split()  # noqa: SIM905
_NEED_A_VALUE = "bool len int float index contains next instancecheck subclasscheck".split()  # noqa: SIM905


class NotebookLoading:
    """What the stand-ins of one run of a notebook share."""

    def __init__(self, is_program: bool) -> None:
        self.is_program = is_program
        self.is_over = False

    def lasting(self, error: BaseException) -> "StandIn":
        """A stand-in that does nothing even after this loading is over."""
        return StandIn(error, NotebookLoading(self.is_program))


class StandIn:
    """A value that could not be made here, such as `plt`, and all that is computed from it.

    While the notebook loads, using one does nothing, so the code around a plot still runs. Asking
    for its content, or any use after loading, raises the error that explains its absence.
    """

    __slots__ = ("_error", "_loading")
    _error: BaseException
    _loading: NotebookLoading
    __array_ufunc__ = None  # NumPy's operators then leave the work to ours

    def __init__(self, error: BaseException, loading: NotebookLoading) -> None:
        object.__setattr__(self, "_error", error)
        object.__setattr__(self, "_loading", loading)

    def _fail(self, *args: object) -> NoReturn:
        raise copy.copy(self._error)

    def _carry(self, /, *args: object, **kwargs: object) -> "StandIn":
        return self._fail() if self._loading.is_over else self

    def __getattr__(self, name: str) -> "StandIn":
        return self._fail() if name.startswith("__") and name != "__version__" else self._carry()

    def __setattr__(self, name: str, value: object) -> None:
        self._carry()

    def __iter__(self) -> Iterator["StandIn"]:
        """Has as many items as are being unpacked, as in `figure, axes = plt.subplots()`."""
        frame = sys._getframe(1)
        operation, count = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
        if operation != dis.opmap["UNPACK_SEQUENCE"]:
            self._fail()
        return iter([self._carry()] * count)

    def __format__(self, spec: str = "") -> str:
        if self._loading.is_program:  # its text would be taken for the answer
            self._fail()
        self._carry()
        return "..."

    def __exit__(self, *exception: object) -> None:
        pass

    __call__ = _carry
    __str__ = __repr__ = __format__
    __hash__ = object.__hash__


for _name in (*_CARRIED, *_OPERATORS, *(f"r{each}" for each in _OPERATORS)):
    setattr(StandIn, f"__{_name}__", StandIn._carry)
for _name in _NEED_A_VALUE:
    setattr(StandIn, f"__{_name}__", StandIn._fail)


def cause_of(value: object) -> BaseException | None:
    """The error that a value stands in for, if it is a stand-in."""
    return value._error if type(value) is StandIn else None


def cause_behind(error: BaseException, values: Iterable[object]) -> BaseException:
    """The error itself, unless a library has refused a stand-in, such as one among these values."""
    if not isinstance(error, TypeError | ValueError):
        return error
    if cause := next(filter(None, map(cause_of, values)), None):
        return copy.copy(cause).with_traceback(error.__traceback__)
    if isinstance(error, TypeError) and StandIn.__name__ in str(error):
        return OSError("a value is not available here").with_traceback(error.__traceback__)
    return error


class Silent:
    """For what only shows things, such as `display`: every call and attribute does nothing."""

    def __getattr__(self, name: str) -> "Silent":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, /, *args: object, **kwargs: object) -> "Silent":
        return self


class _ProgressBar(Silent):
    def __init__(self, iterable: Iterable[Any] = (), *args: object, **kwargs: object) -> None:
        self._items: Any = iterable

    def __iter__(self) -> Iterator[Any]:
        yield from self._items

    def __len__(self) -> int:
        return len(self._items)

    def __enter__(self) -> "_ProgressBar":
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    write = pandas = Silent()


def _bar_over_range(*bounds: int, **options: object) -> _ProgressBar:
    return _ProgressBar(range(*bounds))


def showing_modules() -> dict[str, Any]:
    """A notebook's means of showing output and progress. Each serves for its submodules too."""
    tqdm = ModuleType("tqdm")
    vars(tqdm).update(dict.fromkeys(("auto", "autonotebook", "notebook"), tqdm))
    vars(tqdm).update(tqdm=_ProgressBar, tqdm_notebook=_ProgressBar, trange=_bar_over_range)
    return {"IPython": Silent(), "tqdm": tqdm}
