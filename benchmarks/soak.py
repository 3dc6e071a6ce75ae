"""`make soak`: 200 connections for ten minutes on loopback, a tenth of the requests bad. Every answer is checked."""

import argparse
import asyncio
import json
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable

import aiohttp

from benchmarks import rig
from benchmarks.rig import POLICY, PROJECT
from tools.controlplane import Object
from tools.replica import Replica

_CONNECTIONS = 200
_NAMESPACES = 1000
# One user on so many connections would pass its share of the live reads, and be shed.
_USERS = 100
_MAX_REQUESTS = 20_000_000
_MAX_GROWTH_MIB = 2


class Soak:
    def __init__(self, gatehouse: Replica, session: aiohttp.ClientSession) -> None:
        self._gatehouse = gatehouse
        self._session = session
        self._random = random.Random(0)
        self._tls = gatehouse.tls_context()
        self._bad: dict[Callable[[], Awaitable[bool]], int] = {
            self._broken_rule: 30,
            self._wrong_type: 20,
            self._not_a_review: 30,
            self._too_deep: 10,
            self._no_such_namespace: 8,
            self._abandoned: 2,
        }
        self.sent: Counter[str] = Counter()
        self.wrong: Counter[str] = Counter()

    async def call_until(self, deadline: float) -> None:
        while time.monotonic() < deadline and self.sent.total() < _MAX_REQUESTS:
            bad = self._random.random() < 0.1
            case = self._random.choices(list(self._bad), list(self._bad.values()))[0] if bad else self._good
            self.sent[name := case.__name__.strip("_")] += 1
            try:
                if not await case():
                    self.wrong[name] += 1
            except (aiohttp.ClientError, OSError, KeyError) as error:
                self.wrong[f"{name}: {error!r}"] += 1

    async def _post(self, route: str, body: str) -> tuple[int, Object]:
        async with self._session.post(route, data=body, ssl=self._tls) as answer:
            return answer.status, await answer.json()

    def _review_of(self, obj: Object, uid: str) -> Object:
        review = rig.review_of(obj, uid)
        review["request"]["userInfo"] = {"username": f"user-{self._random.randrange(_USERS)}"}
        return review

    async def _denies(self, route: str, obj: Object, spec: str = "{}") -> bool:
        uid = str(self.sent.total())
        status, answer = await self._post(
            route, json.dumps(self._review_of(obj | {"spec": "?"}, uid)).replace('"?"', spec)
        )
        return (status, answer["response"]["uid"], answer["response"]["status"]["code"]) == (200, uid, 403)

    async def _good(self) -> bool:
        number, uid = self._random.randrange(_NAMESPACES), str(self.sent.total())
        review = self._review_of(obj := rig.topic(f"team-{number}"), uid)
        route = self._random.choice(["/mutate", "/validate"])
        status, answer = await self._post(route, json.dumps(review))
        response, defaults = answer["response"], {PROJECT: f"project-{number}", POLICY: "none"}
        result = rig.patched(review, response)
        obj["metadata"]["annotations"] |= defaults if route == "/mutate" else {}
        return (status, response["uid"], response["allowed"], result) == (200, uid, True, obj)

    async def _broken_rule(self) -> bool:
        obj = rig.topic("team-0")
        obj["metadata"]["annotations"] |= {POLICY: str(self._random.random()), f"{PROJECT}{self.sent.total()}": "x"}
        return await self._denies("/validate", obj)

    async def _wrong_type(self) -> bool:
        return await self._denies(
            "/mutate", rig.topic("team-0") | {"metadata": self._random.choice([1, "a", [], True])}
        )

    async def _too_deep(self) -> bool:
        depth = self._random.choice([300, 5000])
        return await self._denies("/validate", rig.topic("team-0"), "[" * depth + "]" * depth)

    async def _no_such_namespace(self) -> bool:
        return await self._denies("/mutate", rig.topic(f"absent-{self.sent.total()}"))

    async def _not_a_review(self) -> bool:
        body = json.dumps(rig.review_of(rig.topic("team-0")))
        return (await self._post("/mutate", body[: self._random.randrange(len(body))]))[0] == 400

    async def _abandoned(self) -> bool:
        _, writer = await asyncio.open_connection("127.0.0.1", self._gatehouse.port, ssl=self._tls)
        writer.write(b"POST /mutate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n" + b" " * 100_000)
        await writer.drain()
        writer.transport.abort()
        return self._gatehouse.popen.poll() is None


async def _soak(gatehouse: Replica, seconds: int) -> bool:
    async with aiohttp.ClientSession(gatehouse.url, connector=aiohttp.TCPConnector(limit=_CONNECTIONS)) as session:
        soak, deadline = Soak(gatehouse, session), time.monotonic() + seconds
        callers = asyncio.gather(*(soak.call_until(deadline) for _ in range(_CONNECTIONS)))
        memory = []
        while not callers.done():
            await asyncio.wait([callers], timeout=seconds / 100)
            memory.append(gatehouse.resident_mib)
        await callers
    fifth = len(memory) // 5
    # The allocator keeps what bursts have needed, so memory climbs at first. It must have levelled off by the end.
    early, late = statistics.median(memory[-2 * fifth : -fifth]), statistics.median(memory[-fifth:])
    server_errors = gatehouse.metric("gatehouse_admission_requests_total", outcome="error")
    print(f"{soak.sent.total():,} requests: {dict(soak.sent)}")
    print(f"wrong answers, 5xx among them: {dict(soak.wrong) or 0}; errors counted by the server: {server_errors:g}")
    print(f"resident: {early:.1f} MiB in the fourth fifth, {late:.1f} MiB in the last, {max(memory):.1f} MiB at most")
    return not soak.wrong and not server_errors and late - early <= _MAX_GROWTH_MIB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    seconds = parser.parse_args().seconds
    with rig.control_plane() as cluster:
        rig.add_namespaces(cluster, range(_NAMESPACES))
        with rig.gatehouse(cluster) as gatehouse:
            sys.exit(0 if asyncio.run(_soak(gatehouse, seconds)) else "the soak failed")


if __name__ == "__main__":
    main()
