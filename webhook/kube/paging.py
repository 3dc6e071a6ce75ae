"""Reads a list in pages that are bounded in bytes, although the API server only counts objects.

A page that turns out too large is dropped and asked for again with fewer objects. Reading on would keep the call open
while the caller works, and the API server ends a call after a minute. Only where fewer objects cannot be had, because
the server ignores `limit` or one object is that large, is the answer taken apart as it arrives.

The API server prepares a whole page before it sends a byte. So the first page is a small one, and a page that does not
begin in time is asked for again with fewer objects: the same question would only meet the same silence.
"""

from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack

import aiohttp

from webhook.kube.decoding import SLICE_BYTES, ListSplitter, Page, whole_page

FIRST_PAGE_SIZE = 32
PAGE_SIZE = 500
PAGE_BYTES = 4 * 1024 * 1024

Ask = Callable[[Mapping[str, str]], AbstractAsyncContextManager[aiohttp.ClientResponse]]


async def bounded_pages(ask: Ask, silence: type[Exception]) -> AsyncGenerator[Page]:
    """`ask` makes the call, with `limit` and `continue` added to its query. It raises `silence` if no answer begins."""
    limit, position = FIRST_PAGE_SIZE, dict[str, str]()
    while True:
        async with AsyncExitStack() as call:
            try:
                response = await call.enter_async_context(ask({"limit": str(limit), **position}))
            except silence:
                if not (limit := limit // 16):
                    raise
                continue
            body = bytearray()
            while len(body) <= PAGE_BYTES and (chunk := await response.content.read(SLICE_BYTES)):
                body += chunk
            if len(body) <= PAGE_BYTES:
                page = await whole_page(body)
                limit = _next_limit(limit, len(page.items), len(body))
            else:
                splitter = ListSplitter()
                items = await splitter.feed(body)
                body.clear()
                if (fitting := max(1, len(items))) < limit:
                    limit = fitting
                    continue
                async for chunk in response.content.iter_chunked(SLICE_BYTES):
                    if completed := await splitter.feed(chunk):
                        if items:
                            yield Page(items)
                        items = completed
                page = splitter.finish(items)
        yield page
        if not page.next_page:
            return
        position = {"continue": page.next_page}


def _next_limit(limit: int, count: int, size: int) -> int:
    """Aims below the bound and grows in steps, because a dropped page is wasted work for the API server."""
    fitting = PAGE_BYTES * 3 // 4 * count // size if count else PAGE_SIZE
    return max(1, min(fitting, limit * 4, PAGE_SIZE))
