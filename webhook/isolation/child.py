"""Does one piece of work in a forked child, within limits of CPU time and memory.

A thread would share the interpreter's lock and could not be stopped. A fresh process would need the caches sent to it.
A fork has them as they are, and all that it allocates is given back when it ends.
"""

import asyncio
import io
import mmap
import os
import pickle
import resource
import signal
import socket
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from webhook.engine.world import Source
from webhook.isolation.limits import CHILD_CPU_SECONDS, CHILD_MEMORY_MIB, ChildFailed, TooCostly

T = TypeVar("T")

_CRASHED, _OUT_OF_MEMORY = 1, 2
_POLL_SECONDS = 0.001


async def in_a_child(work: Callable[[], T], sources: Iterable[Source[Any]]) -> T:
    """The result is pickled. It may refer to any of `sources`, which both processes have."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            pid = _start(work, theirs.fileno())
        ours.setblocking(False)
        received = io.BytesIO()
        try:
            while chunk := await asyncio.get_running_loop().sock_recv(ours, 1 << 16):
                received.write(chunk)
        except BaseException:
            os.kill(pid, signal.SIGKILL)
            raise
        finally:
            # The child is reaped even if this is cancelled meanwhile.
            code = await asyncio.shield(_exit_code(pid))
    _check_end(code)
    received.seek(0)
    result: T = _Unpickler(received, sources).load()
    return result


def try_in_a_child(work: Callable[[], object]) -> None:
    """Waits to see that the work ends within the limits, and drops its result."""

    def without_result() -> None:
        work()

    with Path(os.devnull).open("wb") as nowhere:
        pid = _start(without_result, nowhere.fileno())
    _check_end(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _start(work: Callable[[], object], output: int) -> int:
    try:
        pid = os.fork()
    except OSError as error:
        raise ChildFailed(f"no process could be started: {error.strerror}") from error
    if pid == 0:
        _be_the_child(work, output)
    return pid


async def _exit_code(pid: int) -> int:
    """A child takes a while to give its memory back, and the event loop must not wait for that."""
    while True:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        await asyncio.sleep(_POLL_SECONDS)


def _check_end(code: int) -> None:
    if code == -signal.SIGPROF:
        raise TooCostly(f"more than {CHILD_CPU_SECONDS} s of CPU time")
    # A library in C++ aborts when it gets no memory.
    if code in (_OUT_OF_MEMORY, -signal.SIGABRT):
        raise TooCostly(f"more than {CHILD_MEMORY_MIB} MiB of memory")
    if code:
        raise ChildFailed(f"the process that did the work ended with {code}")


def _be_the_child(work: Callable[[], object], output: int) -> NoReturn:
    code = _CRASHED
    try:
        signal.set_wakeup_fd(-1)
        # A connection that the parent closes must not stay open here.
        os.closerange(3, output)
        os.closerange(output + 1, os.sysconf("SC_OPEN_MAX"))
        _limit_this_process()
        with os.fdopen(output, "wb", closefd=False) as stream:
            _Pickler(stream).dump(work())
        code = 0
    except MemoryError:
        code = _OUT_OF_MEMORY
    finally:
        # At once: the parent's event loop and exit handlers must never run here.
        os._exit(code)


def _limit_this_process() -> None:
    # Where the two share a core, the event loop comes first.
    os.nice(5)
    # By default this signal ends the process, also in the middle of a call into C.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, CHILD_CPU_SECONDS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        mapped, *_, writable, _ = map(int, Path("/proc/self/statm").read_text().split())
        # Unlike a limit on address space, this also counts use of the arena that malloc maps ahead for each thread.
        _limit_growth(resource.RLIMIT_DATA, writable)
        # Some sandboxes ignore that limit. Elsewhere the two must not be combined: at this one, Linux skips the other.
        if _can_map(2 * CHILD_MEMORY_MIB):
            _limit_growth(resource.RLIMIT_AS, mapped)


def _can_map(mib: int) -> bool:
    try:
        mmap.mmap(-1, mib << 20, flags=mmap.MAP_PRIVATE).close()
    except OSError:
        return False
    return True


def _limit_growth(limit: int, inherited_pages: int) -> None:
    wanted = inherited_pages * resource.getpagesize() + (CHILD_MEMORY_MIB << 20)
    _, hard = resource.getrlimit(limit)
    resource.setrlimit(limit, (wanted if hard == resource.RLIM_INFINITY else min(wanted, hard), hard))


class _Pickler(pickle.Pickler):
    """A source holds functions, which cannot be pickled. A fork keeps addresses, so its `id` names it."""

    def persistent_id(self, obj: object) -> int | None:
        return id(obj) if isinstance(obj, Source) else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, sources: Iterable[Source[Any]]) -> None:
        super().__init__(stream)
        self._sources = {id(source): source for source in sources}

    def persistent_load(self, pid: int) -> Source[Any]:
        return self._sources[pid]
