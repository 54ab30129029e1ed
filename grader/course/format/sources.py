"""Where an exercise's files are, and what they held when they were first read."""

from pathlib import Path
from typing import TYPE_CHECKING

from grader.errors import CourseError

if TYPE_CHECKING:
    from grader.course.format.work_files import Listing

PRACTICE_MARKER = "practice-course.json"  # at the root of what `grader export` writes
_ATTACHMENT_BYTES = 256 * 2**20


def is_practice(root: Path) -> bool:
    """Whether `grader export` wrote this course."""
    return (root / PRACTICE_MARKER).is_file()


def read(path: Path) -> bytes:
    """The content of a course's file."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise CourseError.at(path, None, error.strerror or str(error)) from None


def as_saved_anywhere(content: bytes) -> bytes:
    """A text for a fingerprint, which an editor's byte order mark or line ends must not change."""
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


class Attachment:
    """A file that exercise.yaml names. The cache and the fingerprint cover its bytes."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name, path = name, (folder / name).resolve()
        self.is_image = not name.lower().endswith(".npy")
        if not path.is_relative_to(folder.resolve()):
            raise ValueError(f"`{name}` is outside the exercise's folder: move it there")
        if not path.is_file():
            raise ValueError(f"there is no file `{name}` in {folder}")
        try:
            if path.stat().st_size > _ATTACHMENT_BYTES:
                raise ValueError(f"`{name}` is larger than {_ATTACHMENT_BYTES // 2**20} MiB")
            self.content = path.read_bytes()
        except OSError as error:
            raise ValueError(f"`{name}`: {error.strerror}") from None


class Sources:
    """Each file is read once, so an edit meanwhile cannot mix two versions."""

    def __init__(self, root: Path, exercise_id: str, earlier: "Sources | None" = None) -> None:
        """What `earlier` has read is not read again."""
        self.root, self.id = root, exercise_id
        self.folder = root / "cases" / exercise_id
        self.spec_path = self.folder / "exercise.yaml"
        self.checks_path = self.folder / "checks.py"
        self.mistakes_path = self.folder / "mistakes.py"
        self.starter_path = self.folder / "starter.py"
        self.course_path = root / "cases" / "course.yaml"
        self._contents: dict[Path, bytes] = earlier._contents if earlier else {}
        self.attachments: dict[str, Attachment] = dict(earlier.attachments) if earlier else {}
        self.listings: dict[tuple[str, ...], Listing] = earlier.listings if earlier else {}

    def listing(self, patterns: tuple[str, ...]) -> "Listing":
        """What the patterns of a `files` key match. Raises ValueError."""
        from grader.course.format.work_files import Listing

        if patterns not in self.listings:
            self.listings[patterns] = Listing(self.folder, patterns)
        return self.listings[patterns]

    def read(self, path: Path) -> bytes:
        """The content of one of the files."""
        if path not in self._contents:
            self._contents[path] = read(path)
        return self._contents[path]

    def has(self, path: Path) -> bool:
        """Whether one of the files exists, or did when it was read."""
        return path in self._contents or path.is_file()

    def contents(self) -> list[bytes | None]:
        """Of the files whose names are fixed, with None for one that the exercise does without."""
        paths = self.spec_path, self.course_path, self.checks_path, self.mistakes_path
        return [self.read(e) if self.has(e) else None for e in (*paths, self.starter_path)]

    def own_starter(self) -> tuple[bytes, ...]:
        """For a fingerprint, since it decides what is not attempted. Empty if there is none."""
        path = self.starter_path
        return (as_saved_anywhere(self.read(path)),) if self.has(path) else ()
