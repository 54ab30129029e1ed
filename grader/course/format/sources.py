"""Where an exercise's files are, and what they held when they were first read."""

from pathlib import Path

from grader.course.format.author_code import read
from grader.course.format.written_arrays import Attachment

PRACTICE_MARKER = "practice-course.json"  # at the root of what `grader export` writes


def is_practice(root: Path) -> bool:
    """Whether `grader export` wrote this course."""
    return (root / PRACTICE_MARKER).is_file()


class Sources:
    """Each file is read once, so an edit meanwhile cannot mix two versions."""

    def __init__(self, root: Path, exercise_id: str, earlier: "Sources | None" = None) -> None:
        """What `earlier` has read is not read again."""
        self.root, self.id = root, exercise_id
        self.folder = root / "cases" / exercise_id
        self.spec_path = self.folder / "exercise.yaml"
        self.reference_path = root / "reference" / f"{exercise_id}.py"
        self.checks_path = self.folder / "checks.py"
        self.mistakes_path = self.folder / "mistakes.py"
        self.course_path = root / "cases" / "course.yaml"
        self._contents: dict[Path, bytes] = earlier._contents if earlier else {}
        self.attachments: dict[str, Attachment] = dict(earlier.attachments) if earlier else {}

    def read(self, path: Path) -> bytes:
        """The content of one of the files."""
        if path not in self._contents:
            self._contents[path] = read(path)
        return self._contents[path]

    def has(self, path: Path) -> bool:
        """Whether one of the files exists, or did when it was read."""
        return path in self._contents or path.is_file()

    @property
    def code_paths(self) -> tuple[Path, ...]:
        """The Python files that an exercise may have."""
        return self.reference_path, self.checks_path, self.mistakes_path

    def contents(self) -> list[bytes | None]:
        """Every file's content, with None for one that the exercise does without."""
        paths = self.spec_path, self.course_path, *self.code_paths
        return [self.read(path) if self.has(path) else None for path in paths]
