"""On a Python that the CEL library is not built for, only CEL is left undone, and the report says so."""

import json
import subprocess
import sys
import tomllib

from packaging.requirements import Requirement

from tests.support.commands import in_a_scratch_folder, namespace, write  # noqa: F401
from tests.support.paths import ROOT
from tests.support.policies import binding, policy
from tests.support.repositories import crd, external_secret, widget

WITHOUT_CEL = "import sys; sys.modules['cel_expr_python'] = None; from webhook.cli.main import main; main()"


def check(*objects, facts=()):
    arguments = ["check", "-o", "json", write("a.yaml", *objects), "--facts", write("facts.yaml", namespace(), *facts)]
    done = subprocess.run([sys.executable, "-c", WITHOUT_CEL, *arguments], capture_output=True, check=False)
    findings = json.loads(done.stdout)["findings"]
    assert all("cel-expr-python" in each["message"] for each in findings if each["severity"] == "unevaluated")
    return done.returncode, sorted((each["severity"], each["rule"]) for each in findings)


def test_the_library_is_asked_for_only_where_it_has_wheels():
    requirements = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    marker = next(each.marker for each in requirements if each.name == "cel-expr-python")
    assert [marker.evaluate({"python_version": each}) for each in ("3.11", "3.14", "3.15")] == [True, True, False]


def test_a_crds_rule_is_not_evaluated_and_the_rest_of_its_schema_is():
    ruled = crd(properties={"size": {"type": "integer"}}, **{"x-kubernetes-validations": [{"rule": "self.size < 5"}]})
    assert check(widget(size=9), widget("b", size="big"), facts=[ruled]) == (
        2,
        [("error", "schema"), ("unevaluated", "schema")],
    )


def test_a_policy_is_not_evaluated_and_matters_only_where_it_matches():
    facts = [policy("p", "false", resources=["widgets"]), binding("p")]
    assert check(widget(), facts=facts) == (2, [("unevaluated", "policy")])
    assert check(external_secret(namespace="shop", interval="1d"), facts=facts) == (1, [("error", "eso.durations")])


def test_a_policy_among_the_files_is_not_passed_unread():
    assert check(policy("p", "1 +")) == (2, [("unevaluated", "policy")])
