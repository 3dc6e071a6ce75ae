"""JUnit XML: a suite for each file, and a test case for each object or flaw in it."""

from collections import defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from webhook.core.text import printable
from webhook.offline.escaping import defuse
from webhook.offline.results import Notice, Run, Severity


def report(run: Run) -> str:
    cases: dict[str, list[Element]] = defaultdict(list)
    for outcome in run.outcomes:
        file = printable(outcome.manifest.file)
        cases[file].append(_case(file, str(outcome.subject), outcome.notices, run.strict))
    for notice in run.input_notices:
        file = notice.file or "input"
        cases[file].append(_case(file, f"{notice.rule} {notice.place}".rstrip(), [notice], run.strict))

    root = Element("testsuites", name="gatehouse")
    for file, members in cases.items():
        SubElement(root, "testsuite", name=file).extend(members)
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{defuse(tostring(root, encoding="unicode"), "&#35;")}\n'


def _case(file: str, name: str, notices: Sequence[Notice], strict: bool) -> Element:
    case = Element("testcase", classname=file, name=name, file=file)
    if not notices:
        return case
    unevaluated = [each for each in notices if each.severity is Severity.UNEVALUATED]
    failing = [each for each in notices if each.severity is Severity.ERROR or strict]
    # Readers show one result for a case, so that one holds every line.
    if worst := unevaluated or failing:
        result = SubElement(case, "error" if unevaluated else "failure", type=worst[0].rule, message=worst[0].detail)
    else:
        result = SubElement(case, "system-out")
    result.text = "\n".join(f"[{each.rule}] {each.severity} at {each.place or file}: {each.detail}" for each in notices)
    return case
