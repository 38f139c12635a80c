import asyncio
import gzip

import pytest

from axtui.events import ApprovalAsked
from axtui.tools import webfetch
from axtui.tools.base import ToolError
from tests.support.model_server import Call, Say


class Site:
    """A web server on loopback. A page is its head and its body, which may be a coroutine that writes."""

    def __init__(self):
        self.pages, self.asked, self._serving = {}, [], []

    async def open(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.place = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    def page(self, path, body=b"", status="200 OK", **headers):
        lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()]
        self.pages[path] = f"HTTP/1.1 {status}\r\nconnection: close\r\n{''.join(lines)}\r\n".encode(), body
        return f"http://{self.place}{path}"

    def redirect(self, path, to):
        return self.page(path, status="302 Found", location=to)

    async def _serve(self, reader, writer):
        self._serving.append(asyncio.current_task())
        try:
            self.asked.append((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
            head, body = self.pages[self.asked[-1]]
            writer.write(head)
            await body(writer) if callable(body) else writer.write(body)
        except (ConnectionError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    def close(self):
        self._server.close()
        for task in self._serving:
            task.cancel()


@pytest.fixture
async def sites():
    opened = [await Site().open(), await Site().open()]
    yield opened
    for site in opened:
        site.close()


async def fetch(run, *urls, **more):
    await run.ask("work", Say(*(Call("webfetch", url=url, **more) for url in urls)))
    return run.results[-len(urls) :]


async def test_html_becomes_markdown_and_other_text_stays(start, sites):
    site, _ = sites
    html = '<meta charset="shift_jis"><style>p{}</style><script>x()</script><h1>日本語</h1><p><a href="../b">next</a>'
    html += '<img alt="chart" src="data:image/png;base64,AAAA"></p><pre><code>a &lt; b</code></pre>'
    page, data, picture = await fetch(
        start(),
        site.page(
            "/docs/x/a", gzip.compress(html.encode("shift_jis")), content_type="text/html", content_encoding="gzip"
        ),
        site.page("/data", '{"a": "<b>é</b>"}'.encode(), content_type="application/json"),
        site.page("/picture", b"\x89PNG\r\n\x1a\n" + bytes(20), content_type="image/png"),
    )
    assert page.output == f"# 日本語\n\n[next](http://{site.place}/docs/b) chart\n\n```\na < b\n```"
    assert data.output == '{"a": "<b>é</b>"}'
    assert [image.media_type for image in picture.images] == ["image/png"]


async def test_each_host_is_asked_for_before_it_is_contacted(start, server, sites):
    run, (first, second) = start(permission_mode="ask"), sites
    target = second.page("/c", b"arrived")
    first.redirect("/b", target)
    call = Say(Call("webfetch", url=first.redirect("/a?q=1", "/b")))
    server.script(call, call, call)
    await run.session.submit("work")
    approval = await run.approval(1)
    assert (approval.subject, first.asked) == (f"http://{first.place}/a?q=1", [])
    assert approval.always == [f"webfetch({first.place})"]
    run.session.approvals.answer(approval.id, "always")
    approval = await run.approval(2)
    assert approval.subject == f"{target}\nafter a redirect from {first.place}"
    run.session.approvals.answer(approval.id, "refuse")
    approval = await run.approval(3)
    assert second.asked == []
    run.session.approvals.answer(approval.id, "always")
    await run.idle()
    assert [result.status for result in run.results] == ["refused", "ok", "ok"]
    assert run.results[2].output == f"[Redirected to {target}]\narrived"
    assert len(run.seen(ApprovalAsked)) == 3


async def test_a_denied_host_is_closed_on_every_port_and_behind_a_redirect(start, sites):
    (site, denied), rules = sites, {"deny": ["webfetch(localhost)"]}
    target = denied.page("/", b"private").replace("127.0.0.1", "LocalHost")
    results = await fetch(start(permissions=rules), target, site.redirect("/", target))
    assert ([result.status for result in results], denied.asked) == (["refused", "refused"], [])


async def test_unattended_a_redirect_to_a_new_host_is_refused(start, sites):
    site, other = sites
    run = start(permission_mode="ask", attended=False, permissions={"allow": [f"webfetch({site.place})"]})
    (result,) = await fetch(run, site.redirect("/", other.page("/")))
    assert (result.status, site.asked, other.asked) == ("refused", ["/"], [])


async def test_what_cannot_be_fetched_names_its_cause(start, sites, project):
    site, _ = sites
    (project / "a").write_text("private")
    causes = {
        f"file://{project}/a": "not an http or https URL",
        site.redirect("/file", f"file://{project}/a"): "not an http or https URL",
        f"http://user:word@{site.place}/": "password",
        site.redirect("/loop", "/loop"): "more than 10 times",
        site.page("/gone", b"try /new", "404 Not Found"): "404 Not Found.\ntry /new",
        site.page("/zip", b"PK\0\0", content_type="application/zip"): "application/zip, not text",
        site.page("/short", b"half", content_length=100): "failed",
        site.page("/broken", b"not packed", content_encoding="gzip"): "failed",
    }
    for result, cause in zip(await fetch(start(), *causes), causes.values(), strict=True):
        assert (result.status, cause in result.output) == ("error", True), result.output


@pytest.mark.parametrize("address", ["http://[", "http://*", "http://a b/", "http:///a", "localhost", "http://[::1]:0"])
def test_a_malformed_address_gets_no_further_than_its_parsing(address):
    with pytest.raises(ToolError, match="is not a"):
        webfetch.WebFetch(None).accesses(webfetch.FetchArguments(address), None)


async def test_endless_and_overpacked_pages_are_cut_and_read_in_parts(start, sites, monkeypatch):
    async def endless(writer):
        while True:
            writer.write(b"0123456789" * 6000)
            await writer.drain()

    run, (site, _) = start(), sites
    monkeypatch.setattr(webfetch, "MOST_BYTES", 1_000_000)
    urls = site.page("/a", endless), site.page("/b", gzip.compress(b"x" * 3_000_000), content_encoding="gzip")
    for result in await fetch(run, *urls):
        assert result.output[40_000:] == "\n[960,001 more characters. Continue with offset 40000.]"
    (last,) = await fetch(run, urls[0], offset=999_995)
    assert last.output == "567890\n[Only the first 1 MB were downloaded.]"


async def test_a_page_that_never_ends_runs_out_of_time(start, sites, monkeypatch):
    monkeypatch.setattr(webfetch, "SECONDS", 0.05)
    (result,) = await fetch(start(), sites[0].page("/", lambda writer: asyncio.Event().wait()))
    assert "did not finish within" in result.output
