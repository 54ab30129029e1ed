"""Joins a student's files into one hand-in, under the names that they had on their machine."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from os.path import commonprefix

from grader.classroom.inbox.download import DownloadEntry, JoinedFiles
from grader.classroom.inbox.roster import without_copy_number
from grader.escaping import one_line
from grader.i18n import _
from grader.report import Problem
from grader.submission.gathering import is_code_path
from grader.submission.imported_files import names_imported, with_imported
from grader.submission.several_files import MOST_FILES, files_of, joined
from grader.submission.source import read_source


class StudentCode:
    """One student's `.py` files and notebooks."""

    def __init__(self, code: Sequence[DownloadEntry], solutions: Sequence[DownloadEntry]) -> None:
        """A zip without any of the `solutions` is unpacked where it lies, and replaces nothing."""
        kept = {part for each in solutions for part in each.parts}
        folders = {
            each: [p for p in each.parts[:-1] if p in kept or not p.lower().endswith(".zip")]
            for each in code
        }
        # What encloses them all is left out, unless it may be a package.
        around = commonprefix([*folders.values()])  # noqa: RUF071 (these are lists)
        shared = max((at for at, p in enumerate(around, 1) if not p.isidentifier()), default=0)
        paths = {each: "/".join([*folders[each][shared:], each.own_name]) for each in code}
        taken = set(paths.values())
        loose = {paths[each] for each in code if len(folders[each]) + 1 == len(each.parts)}
        self._paths: dict[DownloadEntry, str] = {}
        self._modules: dict[str, list[DownloadEntry]] = defaultdict(list)
        for entry, path in paths.items():
            if path in loose and len(folders[entry]) + 1 < len(entry.parts):
                continue
            if entry.suffix == ".py" and without_copy_number(path) not in taken:
                path = without_copy_number(path)
            if is_code_path(path := one_line(path).replace("\\", "_")):
                self._paths[entry] = path
                for name in _module_names(path):
                    self._modules[name].append(entry)
        self._names_in = cache(lambda e: names_imported(e.source().decode(errors="replace")))

    def whole(
        self, solutions: Sequence[DownloadEntry], loose: set[DownloadEntry] | None
    ) -> DownloadEntry | None:
        """All the files, if they are several and can be one hand-in.

        Beside `loose` files with a solution among them, a zip gives only what that imports.
        """
        if len(self._paths) > MOST_FILES or not self._paths.keys() >= set(solutions):
            return None
        files = [*self._paths]
        if loose is not None and not loose.issuperset(files):
            imported = {file for each in solutions for file in self.around(each).files}
            files = [each for each in files if each in loose or each in imported]
        if len(files) > 1:
            together = self._joined(files)
            if isinstance(together.text, str) and len(together.files) > 1:
                return files[0]._replace(joined=together)
        return None

    def around(self, version: DownloadEntry) -> DownloadEntry:
        """The version as the file to grade, with those that it imports."""
        if version not in self._paths:
            return version
        own = self._paths[version]

        def named(names: set[str]) -> Iterator[DownloadEntry]:
            found = (
                e for name in sorted(names & self._modules.keys()) for e in self._modules[name]
            )
            return (each for each in found if self._paths[each] != own)

        if len(files := with_imported(version, self._names_in, named)) == 1:
            return version
        text, names = self._joined(files)
        if isinstance(text, str):
            chosen = next(path for path, entry in names if entry == version)
            text = joined(each._replace(is_chosen=each.path == chosen) for each in files_of(text))
        return version._replace(joined=JoinedFiles(text, names))

    def _joined(self, files: list[DownloadEntry]) -> JoinedFiles:
        at: dict[str, DownloadEntry] = {}
        for entry in files:
            if (first := at.setdefault(self._paths[entry], entry)).source() != entry.source():
                message = _("There are different files named {name}, so none was graded: {files}.")
                both = one_line(f"{first.parts[-1]}, {entry.parts[-1]}")
                cause = message.format(name=self._paths[entry], files=both)
                return JoinedFiles(Problem("ambiguous_file", cause), ())
        text = read_source({path: _content(entry) for path, entry in at.items()})
        if isinstance(text, Problem):
            return JoinedFiles(text, ())
        names = (each.path for each in files_of(text))  # they have lost any folder around them all
        return JoinedFiles(text, tuple(zip(names, map(at.__getitem__, sorted(at)), strict=False)))


def _module_names(path: str) -> list[str]:
    """A package's `__init__.py` also goes by the name of its folder."""
    *folders, name = path.split("/")
    if not name.endswith(".py"):
        return []
    return [name.removesuffix(".py"), *folders[-1:] * (name == "__init__.py")]


def _content(entry: DownloadEntry) -> str | bytes:
    return entry.notebook if isinstance(entry.notebook, str) else entry.source()
