"""Words for code that did not return: an exception, a limit, or a notebook's failed cell."""

import re
import sys

from grader.escaping import one_line, visible
from grader.feedback.examples import line_in
from grader.i18n import _
from grader.model.exercise import Exercise
from grader.model.observation import TIMEOUTS, Ending, Observation, Outcome
from grader.report import Verdict
from grader.submission.source import source_line

_PYTHONS_OWN = (Ending.EXCEPTION, Ending.EXIT, Ending.SYNTAX, Ending.TOO_DEEP)

_NEWER_SYNTAX = re.compile(
    r"""^\s*type\s+\w+\s*[=\[]  # 3.12: aliases
    | \b(def|class)\s+\w+\s*\[  # 3.12: type parameters
    | (?i:\br?fr?)(?P<quote>["']).*\{[^}]*((?P=quote)|\\|$)  # 3.12: any code in an f-string
    | (?<![\w\\"'])(?i:r?tr?)["']  # 3.14: template strings
    | ^\s*except\b[^(:]*,  # 3.14: several exceptions without brackets
    """,
    re.VERBOSE,
)
_F_STRING_LIMIT = re.compile(r"f-string(: (expecting '}'|unmatched|unterminated)| expression part)")
_LACKING_MODULE = re.compile(r"(?:from|module) '(\w+)")
_UNFIT_METHOD = re.compile(r"TypeError: (\w+)\.\w+\(\) (?:takes|missing|got) ")
_NEWER_LIBRARY = re.compile(
    r"ImportError: cannot import name"
    r"|AttributeError: (module|type object) "
    r"|TypeError: .*(no|unexpected|invalid) keyword argument"
)


def failure_message(exercise: Exercise, outcome: Outcome, time_factor: float = 1) -> str:
    """Quotes the submission, so it is only for a process that has seen no hidden input."""
    match outcome.ending:
        case Ending.IMPORT:
            return _refused_import(exercise, outcome.text)
        case Ending.INPUT:
            return _("input() has nothing to read here: the data comes in the arguments.")
        case Ending.FORBIDDEN:
            message = _("`{name}` is not available in this sandbox.").format(name=outcome.text)
            advice = _("This exercise has no files to read or write.")
            return f"{message} {advice}" if outcome.text == "open" else message
        case Ending.EXIT if not exercise.environment.names:
            return _("The program ends with an error status: {error}").format(error=outcome.text)
        case Ending.EXIT:
            return _("The code calls exit(), which ends the whole program. Use `return`.")
        case Ending.CRASHED:
            return _("The Python interpreter crashed. Recursion that is too deep can cause this.")
        case Ending.MEMORY:
            return without_details(exercise, "memory")
        case Ending.DISK:
            return _(
                "The code writes too much: one case may write {size} MiB, and make {count} files "
                "and folders. Look for a loop that keeps writing."
            ).format(size=exercise.limits.disk_mib, count=exercise.limits.file_count)
        case Ending.IDLE:
            return _("The call sleeps or waits, and does not return.")
        case Ending.CPU | Ending.BUDGET:
            return without_details(exercise, "timeout", time_factor)
    message = _("The code raised an exception: {error}").format(error=outcome.text)
    notes = [_meaning(exercise, outcome), _file_note(exercise, outcome)]
    lacking = _LACKING_MODULE.search(outcome.text)
    known = sys.stdlib_module_names | exercise.environment.packages
    # Neither a step nor a student's own module is written for a newer version.
    if outcome.lines and (not lacking or lacking[1] in known):
        notes.append(version_note(outcome.text))
    return "\n".join(filter(None, (message, *notes)))


def _meaning(exercise: Exercise, outcome: Outcome) -> str:
    """A step's call is right, but its object may be of another type: a Series for a DataFrame."""
    method = _UNFIT_METHOD.match(outcome.text)  # the exception names its function only there
    if outcome.lines or not method or method[1] in exercise.environment.names:
        return explain_error(outcome.text)
    return _(
        "The call does not fit this method of {name}. Is the value of the right type? If it is, "
        "compare the call with the method's parameters."
    ).format(name=method[1])


def _file_note(exercise: Exercise, outcome: Outcome) -> str:
    is_about_a_path = outcome.exception_name in ("FileNotFoundError", "PermissionError")
    if not is_about_a_path or exercise.environment.workspace is None:
        return ""
    if not re.search(r"""['"](?:[/\\~]|\.\.|\w:)""", outcome.text):  # a path within the folder
        return _("The working folder starts with only the task's files.")
    return _(
        "Only the working folder can be used. Name files as the task or the arguments do, without "
        "the folders of your own computer."
    )


def without_details(exercise: Exercise, verdict: Verdict, time_factor: float = 1) -> str:
    """What can be said from the verdict alone."""
    limits = exercise.limits
    if verdict == "timeout" and limits.seconds_per_kib:
        return _(
            "Time ran out: a call on a small input may compute for {call:g} s, and all calls for "
            "{total:g} s. Look for a loop that never ends, a sleep, or work that is done again and "
            "again."
        ).format(call=limits.call_seconds * time_factor, total=limits.total_seconds * time_factor)
    if verdict == "timeout":
        return _(
            "Time ran out: a call may compute for {call:g} s, and all calls for {total:g} s. "
            "Look for a loop that never ends, a sleep, or work that is done again and again."
        ).format(call=limits.call_seconds * time_factor, total=limits.total_seconds * time_factor)
    if verdict == "memory":
        return _(
            "The code needs more than {size} MiB of memory. Look for a collection that keeps "
            "growing."
        ).format(size=limits.memory_mib)
    if not exercise.environment.functions:  # a program, or steps that may use a class
        if verdict == "error":
            return _("On a hidden case, the code raised an exception or stopped with an error.")
        return _("The code fails on a hidden case.")
    if verdict == "error":
        return _("On a hidden case, the function raised an exception or stopped the program.")
    return _("The function fails on a hidden case.")


def cell_notes(exercise: Exercise, source: str, observation: Observation) -> list[str]:
    """A sentence for each needed statement that failed, and each name that was given anew."""
    notes = [_cell_fault(exercise, source, each.outcome) for each in observation.cell_faults]
    rebound = _("Line {line} gives a new value to `{name}`, which the solution uses: {code}")
    notes += [
        rebound.format(line=line_in(source, line), name=name, code=source_line(source, line))
        for name, line in observation.rebound
    ]
    return [visible(note) for note in notes]


def _cell_fault(exercise: Exercise, source: str, outcome: Outcome) -> str:
    if outcome.ending in TIMEOUTS:
        message = _("Line {line} took too long and was cut short. The solution may depend on it.")
    else:
        message = _("Line {line} failed, and the solution may depend on it. {cause}")
    is_pythons = outcome.ending in _PYTHONS_OWN
    cause = one_line(outcome.text) if is_pythons else failure_message(exercise, outcome)
    return message.format(line=line_in(source, outcome.lines[0]), cause=cause)


def _refused_import(exercise: Exercise, module: str) -> str:
    if module.partition(".")[0] in exercise.absent_modules:
        message = _("The module {module} is not installed here. Install it, or do without it.")
    else:
        message = _("The module {module} cannot be imported. Allowed modules: {allowed}.")
        if module.partition(".")[0] not in sys.stdlib_module_names:
            message += "\n" + _("A file of your own must be handed in together with the solution.")
    standard = _("the standard ones that only compute, such as math, collections and itertools")
    return message.format(module=module, allowed=", ".join([*sorted(exercise.modules), standard]))


def version_note(error: str, line: str = "") -> str:
    """Names the Python if the error, raised on this line of code, may be due to its age."""
    in_syntax = error.startswith("SyntaxError") and (
        _F_STRING_LIMIT.search(error) or _NEWER_SYNTAX.search(line[:200])
    )
    if not (in_syntax or _NEWER_LIBRARY.match(error)):
        return ""
    return _(
        "Your code is graded with Python {version}. If it runs on your computer, it may"
        " use something from a newer version."
    ).format(version=sys.version.split()[0])


def explain_error(error: str) -> str:
    """What an error such as "KeyError: 1" means, or "" if there is nothing sure to say."""
    meanings = _syntax_errors() | _exceptions()
    return next((words for start, words in meanings.items() if re.match(start, error)), "")


def _syntax_errors() -> dict[str, str]:
    return {
        "IndentationError: expected an": _(
            "After a line that ends in a colon, the next line must be indented."
        ),
        "IndentationError": _(
            "The indent is wrong: the lines of one block must begin at the same column."
        ),
        "TabError": _("The indents mix tabs and spaces. Use only spaces."),
        "SyntaxError: expected ':'": _("Python expects a colon on this line."),
        "SyntaxError: .*was never closed": _("A bracket is opened and never closed."),
        "SyntaxError: (unmatched|closing paren)": _(
            "A closing bracket has no opening bracket of its kind."
        ),
        "SyntaxError: unterminated": _("A string has no closing quote."),
        "SyntaxError: .*meant '=='": _("`=` assigns to a variable. To compare, write `==`."),
        "SyntaxError: .*forgot a comma": _(
            "A comma or an operator seems to be missing between two values."
        ),
        "SyntaxError: Missing parentheses": _("A call needs brackets, as in `print(x)`."),
        "SyntaxError: 'return' outside": _("`return` must be inside a function. Check its indent."),
        "SyntaxError: '(break|continue)'": _(
            "`break` and `continue` must be inside a loop. Check the indent."
        ),
        "SyntaxError: invalid decimal": _(
            "A number runs into a name. A name cannot begin with a digit, and a product needs `*`."
        ),
        "SyntaxError: invalid syntax": _(
            "Look for a missing or extra sign, or a misspelt keyword, on this line and the "
            "one above."
        ),
        r"(\w+Error: )?Exceeds the limit \(\d+": _(
            "A number has too many digits for Python to read or write it as text."
        ),
    }


def _exceptions() -> dict[str, str]:
    return {
        "IndexError: pop from (an )?empty": _("There is nothing to take: the collection is empty."),
        r"ValueError: list\.remove": _("The list does not have the value that is to be removed."),
        "ValueError: (math domain error|expected a (nonnegative|positive) input)": _(
            "The function is not defined for this number, as a root is not for a negative one."
        ),
        r"TypeError: sequence item \d+: expected str": _(
            "join() takes only strings. Convert each item with str()."
        ),
        "RuntimeError: (dictionary|Set) changed size": _(
            "A dict or a set cannot grow or shrink in a loop over itself. Loop over a copy."
        ),
        "EOFError: EOF when reading": _("The code reads more lines than the input has."),
        r"NameError: name '(?=\w*[a-zA-Z])\w*[а-яёА-ЯЁ]": _(
            "This name mixes Latin and Cyrillic letters. Type it again."
        ),
        "NameError: name": _(
            "This name has no value here. Check its spelling, and that it is assigned or "
            "imported first."
        ),
        "UnboundLocalError": _("The function reads this variable before it gives it a value."),
        "IndexError: .*out of range": _(
            "There is no item at this index. Indexes run from 0 to the length minus 1."
        ),
        "KeyError(?!: .pop)": _("The dictionary or set has no such key."),
        "ZeroDivisionError": _("The code divides by zero."),
        "RecursionError": _(
            "The calls are nested too deeply. Does the recursion always reach a case that ends it?"
        ),
        "(Type|Attribute)Error: .*NoneType": _(
            "A value here is None. A function without `return` gives None, and so do "
            "methods such as `sort` and `append`."
        ),
        "TypeError: (unsupported operand|can only concat|can't multiply|.* supported between)": _(
            "This operation does not work on values of these two types."
        ),
        "TypeError: .*not callable": _(
            "This value is called, but it is not a function. Does a variable have a "
            "function's name?"
        ),
        "TypeError: .*(not subscriptable|(not |non-)iterable|has no len)": _(
            "This value is used as a collection, but its type does not allow that."
        ),
        "TypeError: .*(indices must be|interpreted as an integer)": _("An integer is needed here."),
        "TypeError: .*item assignment": _(
            "A value of this type cannot be changed in place. Build a new one."
        ),
        "TypeError: .*unhashable": _(
            "A value that can change, such as a list, cannot be a key or a member of a set."
        ),
        "TypeError: .*(required positional|positional arguments? but)": _(
            "The call and the function's `def` have different numbers of arguments."
        ),
        "AttributeError: .*object has no attr": _(
            "A value of this type has no such method or attribute."
        ),
        "ValueError: .*values to unpack": _(
            "The number of values differs from the number of variables that receive them."
        ),
        "ValueError: (invalid literal|could not convert string)": _(
            "This text cannot be read as a number of that type."
        ),
        r"ValueError: (min|max)\(\).*empty": _(
            "An empty collection has no smallest or largest item."
        ),
    }
