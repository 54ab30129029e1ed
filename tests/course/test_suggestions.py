"""What an author is advised to write is valid where it is written."""

import random
import re

import msgspec
import pytest

from grader.course.format import spec
from grader.course.format.samples import Declared
from grader.course.format.yaml_dialect import Document, flow
from grader.errors import CourseError
from tests.helpers import ROOT

# For each level, its model, and the least file in which `@` stands for more of its keys.
LEVELS = {
    "exercise": (spec.ExerciseSpec, "{checks: [{id: a}], @}"),
    "check": (spec.ExerciseSpec, "{checks: [{id: a, @}]}"),
    "case": (spec.ExerciseSpec, "{checks: [{id: a, cases: [{args: [], @}]}]}"),
    "feedback": (spec.ExerciseSpec, "{checks: [{id: a, feedback_cases: [{@}]}]}"),
    "limits": (spec.ExerciseSpec, "{checks: [{id: a}], limits: {@}}"),
    "mistake": (spec.ExerciseSpec, "{checks: [{id: a}], mistakes: [{id: m, message: x, @}]}"),
    "homework": (spec.HomeworkSpec, "{exercises: [a], @}"),
    "course": (spec.CourseSpec, "{@}"),
    "verdicts": (Declared, "{@}"),
}


def fault(level, keys):
    model, text = LEVELS[level]
    try:
        Document(ROOT / "a.yaml", text.replace("@", keys).encode()).convert(model)
    except CourseError as error:
        return str(error)
    return ""


@pytest.mark.parametrize(
    ("level", "keys", "ending"),
    [
        ("case", "points: 2", "unknown key `points`: it is a key of a check"),
        ("case", "modules: [re]", "it is a key of the file's top level"),
        ("case", "function: f", "it is a key of the file's top level or of a check"),
        ("check", "call_seconds: 2", "it is a key of `limits`"),
        ("check", "hints: false", "it is a key of the file's top level"),
        ("check", "hints: Think.", "did you mean `hint`?"),
        ("check", "case: [{arg: 1}]", "did you mean `cases`?"),
        (
            "exercise",
            "module: numpy",
            "`modules`, which needs another value. Expected `array`, got `str`",
        ),
        ("check", "cases: [{}], requires: b", "did you mean `depends_on`?"),
        ("check", "rule: source, requires: b", "did you mean `require`?"),
        ("check", "rule: inputs_unchanged, partal: true", "`points`, `depends_on`, `rule`"),
        ("feedback", "input: [1]", "did you mean `args`?"),
        ("feedback", "public: true", "it is a key of a case"),
        ("limits", "memory_mb: 64", "did you mean `memory_mib`?"),
        ("mistake", "messages: y", "the keys here are `id`, `message`, `replaces`"),
        ("course", "Default: a", "did you mean `default`?"),
        ("course", "a - at b: 1", "`a - at b`: the keys here are `default`, `hints`"),
        ("verdicts", "fail: [a]", "did you mean `failed`?"),
        ("exercise", "compare: order", "`order` belongs in `ignore`"),
        ("check", "ignore: [order, dtype]", "`dtype` belongs in `compare`"),
        ("exercise", "compare: inputs_unchanged", "belongs in `rule` of a check"),
        ("check", "ignore: number_type", "did you mean `number_types`?"),
        ("check", "rule: true", "`rule` takes `answer_format`, `inputs_unchanged`, `source`"),
        ("course", "hints: no", "write true or false, without quotes"),
    ],
)
def test_advice(level, keys, ending):
    assert fault(level, keys).endswith(ending)


def test_following_a_suggestion_mends_the_file():
    models = [*spec.Strict.__subclasses__(), spec.CaseSpec]
    names = sorted({each.name for model in models for each in msgspec.structs.fields(model)})
    rng, followed = random.Random(0), 0
    for _ in range(400):
        level, name = rng.choice([*LEVELS]), rng.choice(names)
        key = rng.choice([name, name[:-1], name + "s"])
        value = flow(rng.choice([1, True, "word", 0.5]))
        if meant := re.search(r"key .*did you mean `(\w+)`", fault(level, f"{key}: {value}")):
            assert fault(level, f"{meant[1]}: {value}") == "", (level, key)
            followed += 1
    assert followed > 5
