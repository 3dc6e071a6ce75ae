import weakref

import pytest

from webhook.isolation.budget import Budget, OverBudget


def test_what_was_built_is_let_go_when_the_work_is_cut_off():
    built = []

    def endless():
        tokens = {"a token"}
        built.append(weakref.ref(tokens))
        while True:
            pass

    with pytest.raises(OverBudget) as caught:
        Budget().run(endless, tries=2)
    assert caught.value.__traceback__ and [each() for each in built] == [None, None]
