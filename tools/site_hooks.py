"""MkDocs hooks that let one text serve both the site and a code host.

A link is written as a code host reads it, relative to its file. Where it leads out of docs/, the
site gets that file as a page under repository/.
"""

import logging
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
OUTSIDE = "repository"
ALWAYS = ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")
AS_THEY_ARE = (".md", ".json")  # any other file is shown as code
# Code comes first, so that what looks like a link in it is passed over.
LINK = re.compile(r"```.*?```|`[^`\n]*`|\]\((?P<path>[\w./-]+)(?=[#)])", re.DOTALL)
BLOCKS = re.compile(r"<(ul|ol|li|table|tr|pre|h[1-6])\b")

log = logging.getLogger("mkdocs.hooks")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = [*DOCS.glob("**/*.md"), *(ROOT / name for name in ALWAYS)]
    linked = {
        (page.parent / found["path"]).resolve()
        for page in pages
        for found in LINK.finditer(page.read_text(encoding="utf-8"))
        if found["path"]
    }
    for path in sorted(linked.union(pages)):
        if path.is_file() and path.is_relative_to(ROOT) and not path.is_relative_to(DOCS):
            text = path.read_text(encoding="utf-8")
            if path.suffix not in AS_THEY_ARE:
                language = path.suffix[1:] if path.suffix in (".py", ".yaml") else "text"
                text = f"# `{path.name}`\n\n````{language}\n{text}````\n"
            uri = _in_site(path).relative_to(DOCS).as_posix()
            level = InclusionLevel.NOT_IN_NAV
            files.append(File.generated(config, uri, content=text, inclusion=level))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    uri = Path(page.file.src_uri)
    folder = (ROOT / uri.relative_to(OUTSIDE) if uri.is_relative_to(OUTSIDE) else DOCS / uri).parent

    def moved(found: re.Match[str]) -> str:
        target = (folder / (found["path"] or ".")).resolve()
        if not (target.is_file() and target.is_relative_to(ROOT)):
            return found[0]  # code, or a broken link for MkDocs to report
        return f"]({Path(os.path.relpath(_in_site(target), (DOCS / uri).parent)).as_posix()}"

    return LINK.sub(moved, markdown)


def on_page_content(html: str, page: Page, **_: Any) -> None:
    """Warn where MkDocs finds other lists or tables than a code host's Markdown does."""
    hosted = MarkdownIt("commonmark").enable("table").render(page.markdown or "")
    here, there = Counter(BLOCKS.findall(html)), Counter(BLOCKS.findall(hosted))
    if tags := [f"{here[t]} <{t}> for {there[t]}" for t in here | there if here[t] != there[t]]:
        log.warning(
            f"{page.file.src_uri} renders otherwise than on a code host, with {', '.join(tags)}. "
            "Put a blank line before each list or table, and indent by four inside a list."
        )


def _in_site(path: Path) -> Path:
    if path.is_relative_to(DOCS):
        return path
    name = path.relative_to(ROOT).as_posix()
    return DOCS / OUTSIDE / (name if path.suffix in AS_THEY_ARE else f"{name}.md")
