import gc
import sys
from types import SimpleNamespace

import pytest

from koelmo.service.http.senses import LazySenseTagger
from koelmo.service.http.settings import Settings


def test_loading_gives_way_to_requests_and_leaves_no_trace_when_it_fails(monkeypatch):
    usual, seen = sys.getswitchinterval(), []

    def note(*_):
        seen.append((sys.getswitchinterval() < usual / 10, gc.isenabled()))
        if seen[1:]:
            raise MemoryError
        return SimpleNamespace(run_on=note)

    monkeypatch.setattr(LazySenseTagger, "_load", note)
    with pytest.raises(MemoryError):
        LazySenseTagger(Settings()).start().result()
    gc.unfreeze()
    assert seen == [(True, False)] * 2
    assert (sys.getswitchinterval(), gc.isenabled()) == (pytest.approx(usual), True)
