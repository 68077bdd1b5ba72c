"""The built site from the folder in SITE, served under a sub-path and opened in headless Chromium."""

import os
import subprocess
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

WATCH = """() => {
  window.hasEnded = false;
  const note = () => (window.hasEnded = ["report", "failed"].includes(document.body.dataset.state));
  new MutationObserver(note).observe(document.body, { attributeFilter: ["data-state"] });
}"""


class Site:
    def __init__(self, page, url, shapecheck, scratch):
        self.page, self.url, self.shapecheck, self.scratch = page, url, shapecheck, scratch

    def press(self, name):
        self.page.get_by_role("button", name=name).click()

    @contextmanager
    def opening(self):
        """Waits for the outcome of what the block does, which that of an earlier file cannot pass for."""
        self.page.evaluate(WATCH)
        yield
        self.page.wait_for_function("() => window.hasEnded")
        if not self.error():
            # The site gives a report the focus once it has loaded.
            self.page.wait_for_function("() => document.activeElement.tagName === 'IFRAME'")

    def pick(self, *files):
        with self.opening():
            self.page.set_input_files("#picker", files)

    def drop(self, *files):
        """Drags files in from outside the browser."""
        session = self.page.context.new_cdp_session(self.page)
        drag = {"x": 300, "y": 500, "data": {"items": [], "files": list(map(str, files)), "dragOperationsMask": 1}}
        for step in ["dragEnter", "dragOver"]:
            session.send("Input.dispatchDragEvent", {"type": step, **drag})
        self.page.locator("#hint").wait_for()
        with self.opening():
            session.send("Input.dispatchDragEvent", {"type": "drop", **drag})

    def error(self):
        return self.page.locator("#error").text_content()

    def frame(self):
        assert self.error() == ""
        return self.page.locator("iframe").element_handle().content_frame()

    def save(self):
        with self.page.expect_download() as saving:
            self.page.get_by_role("link", name="Save report").click()
        return saving.value

    def command(self, file):
        """The page that the command writes, or else what it prints."""
        target = self.scratch / "page.html"
        made = subprocess.run(
            [self.shapecheck, "report", "-o", target, file.name], cwd=file.parent, capture_output=True
        )
        return made.stderr.decode().rstrip() if made.returncode == 2 else target.read_bytes()

    def assert_reports(self, model):
        assert self.frame().locator("#model").text_content() == model.name
        page = self.command(model)
        assert self.frame().locator("#data").text_content().encode() in page
        assert self.save().path().read_bytes() == page


class Handler(SimpleHTTPRequestHandler):
    def guess_type(self, path):
        """Like a server that has never heard of WebAssembly."""
        return "application/octet-stream" if path.endswith(".wasm") else super().guess_type(path)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def folder():
    if "SITE" not in os.environ:
        pytest.skip("run web/build, and set SITE=target/site")
    folder = Path(os.environ["SITE"]).resolve()
    assert (folder / "shapecheck.wasm").is_file(), "SITE must name what web/build wrote"
    return folder


@pytest.fixture(scope="session")
def shapecheck():
    return Path(os.environ.get("SHAPECHECK", Path(__file__).parents[2] / "target/release/shapecheck")).resolve()


@pytest.fixture(scope="session")
def url(folder, tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    (root / "tools").symlink_to(folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/tools/"
        server.shutdown()


@pytest.fixture
def site(url, folder, browser, shapecheck, tmp_path):
    """The open site. An error in it, or a request for anything but one of its files, fails the test."""
    context, faults = browser.new_context(), []
    own = {url, *(url + file.name for file in folder.iterdir())}

    def check(request):
        if not request.url.startswith(("blob:", "data:")) and (request.method != "GET" or request.url not in own):
            faults.append(request.url)

    context.on("request", check)
    context.on("weberror", lambda thrown: faults.append(thrown.error.stack))
    context.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page = context.new_page()
    page.set_default_timeout(60_000)
    page.goto(url)
    yield Site(page, url, shapecheck, tmp_path)
    context.close()
    assert faults == []
