"""A child's limits and its end."""

import asyncio
import os
import subprocess
import sys
import time

import pytest

from webhook.isolation.child import in_a_child
from webhook.isolation.limits import CHILD_MEMORY_MIB

# In a process of its own, since a child can also use whatever its parent has freed.
FILL_A_CHILD = """
import asyncio
import sys
from webhook.isolation.child import in_a_child

def mib_that_fit():
    held, kib = [], int(sys.argv[1])
    try:
        while len(held) * kib < 512 << 10:
            held.append(bytearray(kib << 10))
    except MemoryError:
        pass
    return len(held) * kib // 1024

async def main():
    await asyncio.to_thread(bytearray, 16 << 10)
    print(await in_a_child(mib_that_fit, []))

asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a child's memory")
@pytest.mark.parametrize("kib_at_a_time", ["16", "1024"])
def test_a_thread_of_the_parent_gives_the_child_no_more_memory(kib_at_a_time):
    filled = subprocess.check_output([sys.executable, "-c", FILL_A_CHILD, kib_at_a_time], timeout=60)
    assert int(filled) == pytest.approx(CHILD_MEMORY_MIB, abs=8)


IGNORE_THE_DATA_LIMIT = """
import resource
set_limit = resource.setrlimit
resource.setrlimit = lambda limit, values: limit == resource.RLIMIT_DATA or set_limit(limit, values)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a child's memory")
def test_a_sandbox_that_ignores_the_data_limit_still_bounds_the_child():
    filled = subprocess.check_output([sys.executable, "-c", IGNORE_THE_DATA_LIMIT + FILL_A_CHILD, "1024"], timeout=60)
    assert CHILD_MEMORY_MIB - 8 <= int(filled) <= CHILD_MEMORY_MIB + 64 + 8


@pytest.mark.parametrize("cancellations", [1, 2])
def test_a_child_that_is_given_up_leaves_no_process_behind(tmp_path, cancellations):
    def stay():
        (tmp_path / str(os.getpid())).touch()
        time.sleep(60)

    def exists(pid):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return False
        return True

    async def until(condition):
        async with asyncio.timeout(30):
            while not condition():
                await asyncio.sleep(0.01)

    async def scenario():
        call = asyncio.create_task(in_a_child(stay, []))
        await until(lambda: any(tmp_path.iterdir()))
        [child] = tmp_path.iterdir()
        for _ in range(cancellations):
            call.cancel()
            await asyncio.sleep(0)
        await until(lambda: call.done() and not exists(int(child.name)))
        return call

    assert asyncio.run(scenario()).cancelled()
