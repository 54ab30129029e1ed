"""Imports all that a submission may need, since a confined child cannot open a file.

One with a working folder can, but importing would take much of its time.
"""

import contextlib
import io
import os
import sys
from collections.abc import Collection, Iterator
from importlib import import_module
from types import ModuleType

from grader.model.environment import COMMON, FOR_FILES, RARE, WITH_FILES, WITH_IMAGES, WITH_RARE

# The standard library loads these on first use. Some exist only in some versions of Python.
_LOADED_LATE = """
    _colorize _pydatetime _pylong _sha2 _sha512 _strptime _suggestions annotationlib
    collections.abc linecache
""".split()  # noqa: SIM905
_CODECS = """
    ascii cp437 cp866 cp1250 cp1251 cp1252 hex_codec iso8859_5 koi8_r koi8_u latin_1 mac_cyrillic
    raw_unicode_escape rot_13 unicode_escape utf_7 utf_8_sig utf_16 utf_16_be utf_16_le utf_32
    utf_32_be utf_32_le
""".split()  # noqa: SIM905
_NOT_LIBRARY_CODE = frozenset({"conftest", "distutils", "f2py", "setup", "test", "tests"})
# These take seconds to import, and need a network, a compiler or files to be of any use.
_TOOLS = frozenset(
    """torch.distributed torch.jit.supported_ops torch.jit.unsupported_tensor_ops torch.onnx
    torch.utils.benchmark torch.utils.hipify""".split()  # noqa: SIM905
)
# Optimizers, and printing a tensor, load these on first use.
_PRIVATE_PARTS = {
    "torch": (
        "torch._dynamo",
        "torch._subclasses.schema_check_mode",
        "torch.profiler._cupti_monitor",
    )
}
_OF_FOLDERS = [*sorted(FOR_FILES), "grader.sandbox.child.folder"]
# A library that is asked to use every core then starts no thread or process.
_ONE_CORE = {"cpu_count": lambda: 1, "sched_getaffinity": lambda _pid: {0}}


def preload(modules: Collection[str]) -> set[str]:
    """Imports the default modules, and the whole packages of the named ones.

    Gives the top-level names that the latter have brought in.
    """
    vars(os).update(_ONE_CORE)
    for name in sorted(COMMON) + (_OF_FOLDERS if WITH_FILES in modules else []):
        import_module(name)
    rare = sorted(RARE) if WITH_RARE in modules else []  # some builds of Python lack a few
    for name in [*_LOADED_LATE, *rare, *(f"encodings.{codec}" for codec in _CODECS)]:
        with contextlib.suppress(ImportError):
            import_module(name)
    named_modules = [name for name in modules if name not in (WITH_RARE, WITH_FILES, WITH_IMAGES)]
    before = set(sys.modules).difference(named_modules)
    # Some modules print as they load, and standard output may be the channel.
    with contextlib.redirect_stdout(sys.stderr):
        for name in named_modules:
            import_module(name)
        # One part of a package imports others as it runs, as Pillow does with its file formats.
        for name in dict.fromkeys(name.partition(".")[0] for name in named_modules):
            with _as_if_absent("IPython"):  # a viewer would bring it in, and double the start
                _import_submodules(sys.modules[name])
            for part in _PRIVATE_PARTS.get(name, ()):
                with contextlib.suppress(ImportError):
                    import_module(part)
        if WITH_IMAGES in modules:
            _rehearse_comparing_files()
    _settle_for_one_process()
    return {name for name in sys.modules.keys() - before if "." not in name}


def _settle_for_one_process() -> None:
    """These libraries manage their jobs by means that a confined child lacks."""
    if loading := sys.modules.get("torch.utils.data"):  # its workers would be processes
        loading.DataLoader.num_workers = property(lambda _: 0, lambda _, _wanted: None)
    if fourier := sys.modules.get("scipy.fft"):  # its first use asks the kernel for the cores
        fourier.fft2([[0.0] * 64] * 64)
    for part in ("basic", "realtransforms"):  # older ones start threads for `workers=2`
        if transforms := sys.modules.get(f"scipy.fft._pocketfft.{part}"):
            vars(transforms)["_workers"] = lambda _wanted: 1
    if pools := getattr(sys.modules.get("threadpoolctl"), "ThreadpoolController", None):
        found = pools().lib_controllers  # which it looks for in /proc
        pools._load_libraries = lambda self: self.lib_controllers.extend(found)


def _rehearse_comparing_files() -> None:
    """Loads Pillow's formats, and fills the caches that each child would otherwise fill anew."""
    from grader.sandbox.child.folder import described

    picture = io.BytesIO()
    with contextlib.suppress(ImportError):
        import PIL.Image

        PIL.Image.init()
        PIL.Image.new("RGB", (1, 1), "red").save(picture, "PNG")
    for _ in range(10):
        described({"a.png": picture.getvalue(), "a.txt": b"a"})


@contextlib.contextmanager
def _as_if_absent(name: str) -> Iterator[None]:
    sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if not sys.modules[name]:
            del sys.modules[name]


def _import_submodules(package: ModuleType) -> None:
    import pkgutil

    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        name = f"{package.__name__}.{found.name}"
        if found.name.startswith("_") or found.name in _NOT_LIBRARY_CODE or name in _TOOLS:
            continue
        # A part that needs something absent could not be used outside the sandbox either.
        with contextlib.suppress(Exception, SystemExit):
            _import_submodules(sys.modules.get(name) or import_module(name))
