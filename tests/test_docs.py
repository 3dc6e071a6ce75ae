"""Every relative link in the Markdown files and in the rules' descriptions leads to a file and a heading that exist."""

import re
from collections import Counter
from functools import cache
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from tests.support.paths import ROOT
from webhook.engine.settings import Settings
from webhook.runtime.engines import build_engine

MARKDOWN = MarkdownIt("commonmark").enable("table")
FOLDERS = ("benchmarks", "docs", "examples", "manifests", "tests", "tools", "webhook")
PAGES = [*ROOT.glob("*.md"), *(page for folder in FOLDERS for page in (ROOT / folder).rglob("*.md"))]


@cache
def anchors(page):
    """As GitHub makes them from the headings. A repeated one gets a number."""
    tokens = MARKDOWN.parse(page.read_text())
    headings = (tokens[index + 1] for index, token in enumerate(tokens) if token.type == "heading_open")
    titles = ("".join(part.content for part in heading.children) for heading in headings)
    slugs = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{slug}-{repeat}" if repeat else slug for slug, times in slugs.items() for repeat in range(times)}


def resolves(link, page):
    url = urlsplit(link)
    if url.scheme or url.netloc:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    if url.fragment and target.suffix == ".md":
        return target.is_file() and unquote(url.fragment) in anchors(target)
    return target.exists()


def broken_links(text, page):
    parts = (part for token in MARKDOWN.parse(text) for part in token.children or ())
    links = (part.attrGet("href") or part.attrGet("src") for part in parts)
    return [link for link in links if link and not resolves(link, page)]


def test_the_links_of_every_page_resolve():
    assert ROOT / "docs/install.md" in PAGES
    broken = [f"{page.relative_to(ROOT)}: {link}" for page in PAGES for link in broken_links(page.read_text(), page)]
    assert broken == []


def test_the_links_of_every_rule_resolve_from_the_rule_reference():
    rules, page = build_engine(Settings()).rules, ROOT / "docs/rules.md"
    assert [f"{rule.id}: {link}" for rule in rules for link in broken_links(rule.description, page)] == []


def test_a_missing_file_or_heading_is_found_and_code_is_no_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `kcc.parent` rule\n\n```sh\n# comment\n```\n\n"
        "[a](#the-kccparent-rule) [b](page.md#comment) ![c](gone.svg) `[d](code.md)` [e](https://example.com/#x)\n\n"
        "| cell |\n| --- |\n| [f](gone.md#top) |\n"
    )
    assert broken_links(page.read_text(), page) == ["page.md#comment", "gone.svg", "gone.md#top"]
