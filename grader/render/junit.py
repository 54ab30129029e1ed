"""A report as JUnit XML, with a test case for each check."""

from xml.etree import ElementTree

from grader.escaping import one_line, visible
from grader.render import text, view
from grader.report import Report


def render(report: Report) -> str:
    """The XML text."""
    verdicts = [check.verdict for check in report.checks]
    counts = {
        "tests": str(len(verdicts)),
        "failures": str(verdicts.count("failed")),
        "errors": str(len(verdicts) - verdicts.count("passed") - verdicts.count("failed")),
    }
    exercise = one_line(report.exercise)
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=exercise, skipped="0", time="0")
    for check in report.checks:
        case = ElementTree.SubElement(
            suite, "testcase", classname=exercise, name=check.id, time="0"
        )
        if check.verdict != "passed":
            # `not_run` is an error too: as skipped, a file that cannot load would show green.
            tag = "failure" if check.verdict == "failed" else "error"
            message = visible(check.message or "")
            fault = ElementTree.SubElement(case, tag, message=message, type=check.verdict)
            fault.text = visible(text.check_text(report, check))
    for remark in view.practice_remarks(report):
        ElementTree.SubElement(suite, "system-out").text = remark
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
