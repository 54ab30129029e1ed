"""A course with one exercise of each kind, for the tests of the front ends."""

import textwrap

FILES = {
    "cases/stack/exercise.yaml": """
        names: [Stack, Empty, LIMIT]
        given: |
          def label(x):
              return f"<{x}>"
        checks:
          - id: pops
            cases:
              - public: true
                raises: Empty
                inputs: {items: [1, 2]}
                run: |
                  stack = Stack()
                  for item in items:
                      stack.push(item)
                  label(stack.pop())
                  stack.pop()
                  stack.pop()
              - run: "LIMIT + 4242"
    """,
    "reference/stack.py": """
        LIMIT = 77

        class Empty(Exception):
            pass

        class Stack:
            def __init__(self):
                self._secret = []

            def push(self, item: int) -> None:
                self._secret.append(item)

            def pop(self) -> int:
                if not self._secret:
                    raise Empty("nothing is left")
                return self._secret.pop()
    """,
    "cases/area/exercise.yaml": """
        checks:
          - {id: prints, cases: [{stdin: "3\\n4\\n", public: true}]}
    """,
    "reference/area.py": """
        import sys

        def main():
            width, height = int(input("Width? ")), int(input())
            print("debug", file=sys.stderr)
            print("<area>")
            print(width * height)

        if __name__ == "__main__":
            main()
    """,
    "cases/flip/exercise.yaml": """
        function: flip
        compare: arguments
        checks: [{id: a, cases: [{args: [[1, 2]], public: true}]}]
    """,
    "reference/flip.py": "def flip(row):\n    row.reverse()\n",
    "cases/lacking/exercise.yaml": """
        function: f
        modules: [absent_module.part]
        checks: [{id: a, cases: [{args: [1]}]}]
    """,
    "reference/lacking.py": "import absent_module\ndef f(x): return x\n",
}
INSTALL = "the package that provides absent_module"
WRONG_AREA = 'print("<area>")\nprint(int(input()) + int(input()))\n'


def source(name):
    return textwrap.dedent(FILES[f"reference/{name}.py"])


WRONG_STACK = source("stack").replace("_secret.pop()", "_secret.pop(0)")


def write_kinds(root):
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text), encoding="utf-8")
    return root
