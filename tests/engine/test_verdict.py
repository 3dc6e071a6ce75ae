"""What a verdict keeps alive."""

import gc
import weakref

from webhook.engine.namespaces import NAMESPACES
from webhook.engine.verdict import Verdict
from webhook.engine.world import FactMissing


def test_a_verdict_is_freed_although_its_error_leads_back_to_it():
    def judge():
        try:
            raise FactMissing(NAMESPACES, "absent")
        except FactMissing as missing:
            verdict = Verdict(None, lacks=missing)
        return weakref.ref(verdict.lacks)

    error = judge()
    gc.collect()
    assert error() is None
