"""Joins a student's solution and the modules that it imports into one hand-in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from grader.classroom.inbox.download import DownloadEntry, JoinedFiles
from grader.classroom.inbox.roster import without_copy_number
from grader.escaping import one_line
from grader.submission.imported_files import Parts, imported_by, with_imported
from grader.submission.source import read_source


class OwnModules:
    """One student's code, under the names that it had on their machine."""

    def __init__(self, code: Sequence[DownloadEntry]) -> None:
        self._paths = {each: (*each.parts[:-1], each.own_name) for each in code}
        taken = set(self._paths.values())
        self._at: dict[Parts, list[DownloadEntry]] = defaultdict(list)
        for entry, path in self._paths.items():
            original = (*path[:-1], without_copy_number(path[-1]))
            if entry.suffix == ".py" and original not in taken:
                self._paths[entry] = original
            self._at[self._paths[entry]].append(entry)
        self._imports_of = cache(self._read_imports)

    def _read_imports(self, entry: DownloadEntry) -> list[DownloadEntry]:
        own, code = self._paths[entry], entry.source().decode(errors="replace")
        paths = set(imported_by(own, code, self._at.__contains__)) - {own}
        return [each for path in sorted(paths) for each in self._at[path]]

    def used_by(self, *files: DownloadEntry) -> list[DownloadEntry]:
        """The files, and all that they import, directly or not."""
        return with_imported(files, self._imports_of)

    def outermost(self, files: Sequence[DownloadEntry]) -> list[DownloadEntry]:
        """Those that are not mere parts of another among them."""
        used = {each: set(self.used_by(each)) for each in files}
        inner = {part for each in used for part in used[each] if each not in used.get(part, [each])}
        return [each for each in files if each not in inner]

    def hand_ins(self, *files: DownloadEntry) -> Iterator[DownloadEntry]:
        """The first file, joined with the others and their modules.

        A platform may hold several uploads of one module, and each then gives a version.
        """
        uploads = {self._paths[each]: self._at[self._paths[each]] for each in self.used_by(*files)}
        uploads |= {self._paths[each]: [each] for each in files}
        if len(uploads) == 1:
            yield files[0]
            return
        for turn in range(max(map(len, uploads.values()))):
            taken = {path: each[min(turn, len(each) - 1)] for path, each in uploads.items()}
            text = read_source({one_line("/".join(p)): _content(e) for p, e in taken.items()})
            yield files[0]._replace(joined=JoinedFiles(text, tuple(taken.values())))


def _content(entry: DownloadEntry) -> str | bytes:
    return entry.notebook if isinstance(entry.notebook, str) else entry.source()
