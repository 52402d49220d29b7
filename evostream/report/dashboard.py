"""The page, served on loopback. The study is read only while a browser is looking."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from evostream.basics import extras
from evostream.errors import Error
from evostream.report import page
from evostream.report.ledger import Ledger


class Feed:
    def __init__(self, connect: Callable[[], Any], title: str) -> None:
        self._connect, self._title = connect, title
        self._source: Any = None
        self._ledger = Ledger()

    def reply(self, after: str) -> dict[str, Any]:
        """The contents, unless they are still of the version that the page has."""
        trouble = ""
        try:
            if self._source is None:
                self._source = self._connect()
                if self._source.info()["study_id"] != self._ledger.info.get("study_id"):
                    self._ledger = Ledger()
            self._ledger.update(self._source)
        except Error as error:
            trouble = f"{error}. Trying again."
        if self._source is not None and (trouble or not self._ledger.seq):
            with suppress(Error):  # a spec that has not started stands for an empty study so far
                self._source.close()
            self._source = None
        ledger = self._ledger
        version = f"{ledger.seq and ledger.info['study_id']}-{ledger.seq}" if ledger.status else ""
        contents = page.contents(ledger, self._title) if version not in (after, "") else None
        return {"version": version or after, "trouble": trouble, "contents": contents}


def serve(feed: Feed, listener: socket.socket) -> None:
    """Until SIGINT or SIGTERM."""
    web, html, lock = extras.need("aiohttp.web", "report"), page.html(None), asyncio.Lock()

    async def answer(request: Any) -> Any:
        # Another site can point a name of its own at 127.0.0.1, but cannot send ours.
        if request.host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            raise web.HTTPForbidden
        headers = {"X-Frame-Options": "DENY", "Cross-Origin-Resource-Policy": "same-origin"}
        headers |= {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
        if request.path == "/":
            return web.Response(text=html, content_type="text/html", headers=headers)
        async with lock:
            reply = await asyncio.to_thread(feed.reply, request.query.get("after", ""))
        return web.json_response(reply, headers=headers)

    application = web.Application()
    application.add_routes([web.get("/", answer), web.get("/contents", answer)])
    web.run_app(application, sock=listener, print=None, access_log=None, shutdown_timeout=1)
