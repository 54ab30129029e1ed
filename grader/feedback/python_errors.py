"""Python's commonest errors, in a beginner's words and language."""

import re

from grader.i18n import _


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
