"""Notices when a course's files have changed, and have then come to rest."""

import time
from pathlib import Path

from grader.service import course_copies
from grader.service.course_copies import CourseCopy, listing

QUIET_SECONDS = 1.0
ABSENCE_SECONDS = 5.0  # a file that has gone may be on its way back


class CourseWatcher:
    """Polls, which also works on network disks and across a swapped link. For one thread at a time.

    `copy` is the course as it last was at rest.
    """

    def __init__(self, source: Path) -> None:
        course_copies.sweep()
        self._source = source
        self._seen, self._since = listing(source), time.monotonic()
        self.copy = CourseCopy(source, self._seen, None)

    def look(self) -> bool:
        """Renews `copy` if it is time to. Returns False while the files are still changing."""
        files = listing(self._source)
        if files != self._seen:
            self._seen, self._since = files, time.monotonic()
        if files == self.copy.files:
            return True
        patience = ABSENCE_SECONDS if self.copy.files.keys() - files.keys() else QUIET_SECONDS
        if time.monotonic() - self._since < patience:
            return False
        copy = CourseCopy(self._source, files, self.copy)
        if listing(self._source) != files:
            return False
        self.copy = copy
        return True
