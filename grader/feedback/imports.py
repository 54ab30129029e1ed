"""Words for an import that the sandbox refused."""

import sys
from collections.abc import Collection

from grader.i18n import _

_KNOWN_PACKAGES = {
    *("IPython", "PIL", "bs4", "cv2", "hypothesis", "jax", "keras", "matplotlib", "more_itertools"),
    *("networkx", "numba", "numpy", "pandas", "pytest", "requests", "scipy", "seaborn", "skimage"),
    *("sklearn", "sortedcontainers", "sympy", "tensorflow", "torch", "torchvision", "tqdm"),
    *("typing_extensions", "yaml"),
}


def may_be_own_file(module: str, allowed: Collection[str] = ()) -> bool:
    """Whether the module is neither in the standard library nor a package that we know of."""
    known = {*sys.stdlib_module_names, *_KNOWN_PACKAGES, *(a.partition(".")[0] for a in allowed)}
    return module.partition(".")[0] not in known


def refused_import(module: str, allowed: Collection[str], absent: Collection[str]) -> str:
    """Why the import failed. `absent` are the allowed packages that are not installed."""
    if module.partition(".")[0] in absent:
        message = _("The module {module} is not installed here. Install it, or do without it.")
    else:
        message = _("The module {module} cannot be imported. Allowed modules: {allowed}.")
        if may_be_own_file(module, allowed):
            message += "\n" + _(
                "If this is a file of your own, keep all your code in one file: only one is graded."
            )
    standard = _("the standard ones that only compute, such as math, collections and itertools")
    return message.format(module=module, allowed=", ".join([*sorted(allowed), standard]))
