"""Whose each file in a download is, and which downloads are refused."""

import unicodedata
import zipfile

import pytest

from grader import UsageError
from grader.classroom.download import DownloadEntry, open_download
from grader.classroom.picking import shortlist
from grader.classroom.roster import SolutionMarks, roster
from tests.helpers import (
    RIGHT,
    slow,
)

WANTED = SolutionMarks("pick_profile", ("pick_profile",))


def zipped(path, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def picks_in(path):
    """What is known of each student before anything is graded, and the files of nobody."""
    with open_download(path) as entries:
        files, strays = roster(entries, WANTED, path.stem)
        return {each.label: shortlist(own, WANTED).pick for each, own in files.items()}, strays


def chosen(path):
    found, strays = picks_in(path)
    picks = {name: pick.chosen for name, pick in found.items()}
    names = {k: v.parts[-1] if isinstance(v, DownloadEntry) else v.kind for k, v in picks.items()}
    return names | ({"strays": strays} if strays else {})


LAYOUTS = {
    "moodle": (
        [
            "Иван Петров_12_assignsubmission_file/hw/solution (1).py",
            unicodedata.normalize("NFD", "Йорик Ёж_13_assignsubmission_file_/a.PY"),
            "__MACOSX/Иван Петров_12_assignsubmission_file/._a.py",
            "Иван Петров_12_assignsubmission_file/.ipynb_checkpoints/old.py",
            "Иван Петров_12_assignsubmission_onlinetext/onlinetext.html",
            "Litter Only_14_assignsubmission_file/.DS_Store",
        ],
        {"Иван Петров": "solution (1).py", "Йорик Ёж": "a.PY", "Litter Only": "no_file"},
    ),
    "blind moodle, no folders": (
        ["Participant_1_assignsubmission_file_a.py", "Participant_2_assignsubmission_file_a.zip"],
        {
            "Participant (1)": "Participant_1_assignsubmission_file_a.py",
            "Participant (2)": "no_file",
        },
    ),
    "canvas": (
        [
            "s/doe_LATE_1_9_a_1_2_b.py",
            "s/roe_2_8_s.py",
            "s/roe_2_7_s-1.py",
            "s/poe_3_text.html",
            "s/LATE_anon_aB1_5_s.py",
        ],
        {
            "doe": "doe_LATE_1_9_a_1_2_b.py",
            "roe": "ambiguous_file",
            "poe": "no_file",
            "anon": "LATE_anon_aB1_5_s.py",
        },
    ),
    "wrapped folders": (
        ["all/hw/a/src/s.py", "all/hw/b/", "all/hw/c.py", "all/hw/list.txt"],
        {"a": "s.py", "b": "no_file", "c": "c.py", "strays": ["all/hw/list.txt"]},
    ),
    "flat": (
        ["hw/a.b.py", "hw/c.py", "hw/c (1).py", "hw/d.docx"],
        {"a.b": "a.b.py", "c": "ambiguous_file", "d": "no_file"},
    ),
    "one student": (["a/src/s.py"], {"a": "s.py"}),
    "one student, two files": (["a/solution.py", "a/solution (1).py"], {"a": "ambiguous_file"}),
    "one student, wrapped": (["class/a/s.py"], {"a": "s.py"}),
    "a note beside the class": (
        ["README.txt", "hw/a/s.py", "hw/b/s.py"],
        {"a": "s.py", "b": "s.py", "strays": ["README.txt"]},
    ),
    "moodle groups": (
        ["g1/", "g1/A_1_assignsubmission_file/s.py", "g2/B_2_assignsubmission_file/s.py"],
        {"A": "s.py", "B": "s.py"},
    ),
    "named like the function": (
        ["hw/pick_profile_a.py", "hw/Mainov.py"],
        {"pick_profile_a": "pick_profile_a.py", "Mainov": "Mainov.py"},
    ),
    "the teacher's file": (
        ["hw/solution.py", "hw/a/s.py", "hw/b/s.py"],
        {"a": "s.py", "b": "s.py", "solution": "solution.py"},
    ),
    "dates are not canvas": (
        ["hw_2026_10_a.py", "hw_2026_10_b.py"],
        {"hw_2026_10_a": "hw_2026_10_a.py", "hw_2026_10_b": "hw_2026_10_b.py"},
    ),
    "an editor's history": (
        ["a/s.py", "a/.history/s_20260301101112.py", "b/s.py", "b/.#s.py"],
        {"a": "s.py", "b": "s.py"},
    ),
    "blackboard": (
        [
            "hw/HW_1_s1_attempt_2026-03-01-10-11-12_my_file.py",
            "hw/HW_1_s1_attempt_2026-03-01-10-11-12.txt",
            "hw/HW_1_j_doe_attempt_2026-03-01-10-11-13.txt",
        ],
        {"s1": "HW_1_s1_attempt_2026-03-01-10-11-12_my_file.py", "j_doe": "no_file"},
    ),
    "moodle's default group": (
        ["Default group_assignsubmission_file/s.py", "Team 2_7_assignsubmission_file/s.py"],
        {"Default group": "s.py", "Team 2": "s.py"},
    ),
    "windows and dots": (["a\\s.py", "../../b/s.py"], {"a": "s.py", "b": "s.py"}),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_student_is_recognised(tmp_path, name):
    paths, expected = LAYOUTS[name]
    files = {path: f"{RIGHT}# {path}" for path in paths}
    assert chosen(zipped(tmp_path / "class.zip", files)) == expected


def test_a_link_in_a_students_folder_is_not_followed(tmp_path):
    (tmp_path / "answer.py").write_text(RIGHT)
    for student in "ab":
        (tmp_path / "class" / student).mkdir(parents=True)
    (tmp_path / "class/a/solution.py").symlink_to(tmp_path / "answer.py")
    assert chosen(tmp_path / "class") == {"a": "no_file", "b": "no_file"}


def test_a_bad_archive_is_refused_with_its_cause(tmp_path):
    whole = zipped(tmp_path / "a.zip", {"xx/s.py": RIGHT}, zipfile.ZIP_STORED).read_bytes()
    huge = whole.replace(len(RIGHT).to_bytes(4, "little") * 2, b"\xf0\xff\xff\xf0" * 2)
    for content, cause in [
        (whole[:-30], "damaged"),
        (whole.replace(b"smallest", b"sMallest"), "damaged"),
        (whole.replace(b"xx/", "Ян/".encode("cp866")), "--zip-encoding cp866"),
        (huge, "more than 2 GiB"),
        (
            zipped(tmp_path / "a.zip", {"a/s.py": RIGHT}, zipfile.ZIP_BZIP2).read_bytes(),
            "compressed",
        ),
    ]:
        (tmp_path / "b.zip").write_bytes(content)
        with pytest.raises(UsageError, match=cause):
            chosen(tmp_path / "b.zip")


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (lambda: [f"A_{n}_assignsubmission_file/{'d/' * 30_000}s.py" for n in range(20)], "4,096"),
        (lambda: ["ann/" + "d\\" * 63 + "s.py"], "64 levels.*ann/d/d"),
        slow(lambda: [f"{n}/{'d/' * 62}s.py" for n in range(16_000)], "1,000,000 names"),
        slow(lambda: map(str, range(100_001)), "100,000"),
        (lambda: [f"{n}{'x' * 65_000}" for n in range(520)], "32 MiB"),
    ],
)
def test_a_zip_of_costly_paths_is_refused(tmp_path, names, cause):
    with pytest.raises(UsageError, match=cause):
        chosen(zipped(tmp_path / "c.zip", dict.fromkeys(names(), ""), zipfile.ZIP_STORED))


def test_a_zip_whose_files_overlap_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("a/s.py", RIGHT * 10)
        archive.filelist *= 10
    with pytest.raises(UsageError, match="overlap"):
        chosen(tmp_path / "c.zip")


def test_a_folder_may_be_64_levels_deep_and_its_litter_deeper(tmp_path):
    deepest = tmp_path / ("ann/" + "d/" * 62)
    (deepest / "node_modules/a/b").mkdir(parents=True)
    (deepest / "s.py").write_text(RIGHT)
    assert chosen(tmp_path) == {"ann": "s.py"}
    (deepest / "a/b").mkdir(parents=True)
    with pytest.raises(UsageError, match="64 levels"):
        chosen(tmp_path)
