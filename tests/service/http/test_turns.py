import asyncio
from itertools import count

from koelmo.service.http import turns


def test_the_wait_lasts_while_there_is_progress(monkeypatch):
    monkeypatch.setattr(turns, "_MAX_WAIT_SECONDS", 30)
    steps = iter([0, 1, 1, 1, 2, 2, 3, *[4] * 20])

    async def wait():
        loop = asyncio.get_running_loop()
        await asyncio.to_thread(turns.wait_until_quiet, loop, steps.__next__)

    asyncio.run(wait())
    assert set(steps) == {4}


def test_a_loop_that_is_never_quiet_or_has_closed_does_not_hold_the_model():
    async def wait():
        loop = asyncio.get_running_loop()
        await asyncio.to_thread(turns.wait_until_quiet, loop, steps.__next__)
        await asyncio.sleep(0)
        looked = next(steps)
        await asyncio.sleep(0.01)
        assert next(steps) == looked + 1  # the loop has stopped looking too
        return loop

    steps = count()
    turns.wait_until_quiet(asyncio.run(wait()), steps.__next__)
