"""Where an exercise's files are, and what they held when they were first read."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, partial
from pathlib import Path

from grader.errors import CourseError
from grader.model.environment import MIB, Limits, WorkFile

PRACTICE_MARKER = "practice-course.json"  # at the root of what `grader export` writes
_ATTACHMENT_BYTES = 256 * MIB
_HELD_BYTES = 2 * MIB  # of one list are held in memory and copied. The rest is linked
_LEAST_BYTES = 16 * 1024  # that a file counts for, since each copy is checked after each case
_MOST_FILES = 20_000
# These two are not compiled here, since every start imports this module and few need them.
_AUTHORS_OWN = (
    r"(?i)(exercise|homework)\.yaml|(checks|mistakes|starter)\.py|recorded\.json|statement.*\.md"
    r"|.*__pycache__.*"
)
# A part of a path that leads elsewhere, or that some system refuses.
_ODD_PART = r'(?s)\.{0,2}|.*[\\:*?"<>|\0-\x1f].*|.*[. ]|.{200,}'


def is_practice(root: Path) -> bool:
    """Whether `grader export` wrote this course."""
    return (root / PRACTICE_MARKER).is_file()


def read(path: Path) -> bytes:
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
                raise ValueError(f"`{name}` is larger than {_ATTACHMENT_BYTES // MIB} MiB")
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
        if patterns not in self.listings:
            self.listings[patterns] = Listing(self.folder, patterns)
        return self.listings[patterns]

    def read(self, path: Path) -> bytes:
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


class Listing:
    """The files that some patterns match in an exercise's folder. Raises ValueError."""

    def __init__(self, folder: Path, patterns: tuple[str, ...]) -> None:
        folder = folder.resolve()
        try:
            paths = {name: path for each in patterns for name, path in _matches(folder, each)}
            if len(paths) > _MOST_FILES:
                raise ValueError(f"these are more than {_MOST_FILES} files: pack them into fewer")
            found = {name: path.stat() for name, path in paths.items()}
            self._held: dict[str, bytes] = {}
            room = _HELD_BYTES
            for name in sorted(paths, key=lambda name: (found[name].st_size, name)):
                if (room := room - max(found[name].st_size, _LEAST_BYTES)) >= 0:
                    self._held[name] = paths[name].read_bytes()
        except OSError as error:
            raise ValueError(f"`{error.filename}`: {error.strerror}") from None
        self._paths = dict(sorted(paths.items()))
        # What changes with any of the files, and is known without reading the large ones.
        self.state = [
            (name, hashlib.sha256(self._held[name]).digest())
            if name in self._held
            else (name, each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns)
            for name, each in sorted(found.items())
        ]

    @cached_property
    def files(self) -> tuple[WorkFile, ...]:
        """In the order of their names."""
        return tuple(map(self._file, self._paths))

    def _file(self, name: str) -> WorkFile:
        if name in self._held:
            return WorkFile(name, self._held[name])
        try:
            with self._paths[name].open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").digest()
            return WorkFile(name, b"", self._paths[name], digest)
        except OSError as error:
            raise ValueError(f"`{name}`: {error.strerror}") from None


def _matches(folder: Path, pattern: str) -> list[tuple[str, Path]]:
    """A folder stands for all that it holds. A pattern skips hidden and the author's files."""
    import glob  # most exercises have no files

    if Path(pattern).anchor or ".." in Path(pattern).parts:
        raise ValueError(f"`{pattern}` is outside the exercise's folder: move it there")
    search = partial(glob.glob, root_dir=folder, recursive=True)  # unlike pathlib's, it skips .git
    is_name = (folder / pattern).exists()
    matches, inside, names = [], f"{folder}{os.sep}", [pattern] if is_name else search(pattern)
    listed = set[str]()  # what has come from a folder, whose inner folders need no second list
    real_folder = cache(os.path.realpath)  # asking for each of many files would be slow
    for name in map(os.path.normpath, names):
        above, last = os.path.split(name)
        path = Path(real_folder(inside + above), last)
        if path.is_symlink():
            path = path.resolve()
        if not f"{path}{os.sep}".startswith(inside):
            raise ValueError(f"`{name}` leads outside the exercise's folder: move it there")
        if re.fullmatch(_AUTHORS_OWN, str(path)[len(inside) :]):
            if is_name and len(names) == 1:
                raise ValueError(f"`{name}` is a part of the exercise, and is not for solutions")
        elif path.is_file():
            matches.append((name.replace(os.sep, "/"), path))
        elif path.is_dir() and name not in listed:
            inner = search(f"{glob.escape(name)}/**")
            listed.update(map(os.path.normpath, inner))
            names += inner
    if not matches:
        raise ValueError(f"no file in {folder} matches `{pattern}`")
    return matches


def written_files(texts: Mapping[str, object]) -> tuple[WorkFile, ...]:
    """The files of a mapping from each name to its text or bytes."""
    files = []
    for name, text in texts.items():
        if type(name) is not str or any(re.fullmatch(_ODD_PART, each) for each in name.split("/")):
            raise ValueError(f"{name!r} cannot be the name of a file in the working folder")
        if not isinstance(text, str | bytes):
            raise ValueError(f"the content of `{name}` must be text or bytes: put it in quotes")
        files.append(WorkFile(name, text.encode() if isinstance(text, str) else text))
    return tuple(files)


def require_fit(own: Iterable[WorkFile], common: Iterable[WorkFile], limits: Limits) -> None:
    """Raises ValueError unless a child can lay these files out beside the common ones."""
    if not (own := list(own)):
        return
    if sum(len(each.content) for each in own) > limits.disk_mib * MIB:
        raise ValueError("these files are too large: raise `limits.disk_mib`")
    names = {each.name for each in (*own, *common)}
    folders = {name[:at] for name in names for at, sign in enumerate(name) if sign == "/"}
    if both := names & folders:
        raise ValueError(f"`{min(both)}` cannot be both a file and a folder")
