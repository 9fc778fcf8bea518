"""Sphinx's settings: `make docs` builds the manual into build/site, with no network.

The source folder is the whole repository, so a link is written as a code host reads it, relative to
its file. One that leads to a file other than a page offers a copy of that file.
"""

from typing import Any

# The site's menu. A page that no entry names fails the build.
MENU = {
    "Start": [
        "Overview </README>",
        "start/install",
        "Tutorial <start/tutorial>",
        "start/from-a-paper",
        "start/gallery",
    ],
    "Guides": [
        "guides/agents",
        "guides/planner",
        "guides/studies",
        "guides/learning",
        "guides/many-agents",
        "guides/debugging",
        "guides/forks",
        "guides/objective",
        "guides/graphs",
        "guides/servers",
        "guides/caches",
        "guides/radio",
        "guides/cell",
        "guides/channels",
        "guides/energy",
        "guides/dynamics",
        "guides/links",
    ],
    "Reference": [
        "reference/scenarios",
        "reference/keys",
        "reference/files",
        "reference/results",
        "reference/api",
        "reference/models",
        "reference/glossary",
        "reference/validation",
        "reference/performance",
        "/benchmarks/README",
        "reference/comparison",
        "reference/architecture",
        "/CONTRIBUTING",
        "/CHANGELOG",
    ],
    "Papers": [
        "papers/baselines",
        "Li 2023, federated DDPG <papers/li-2023>",
        "Wei 2022, gas leak detectors <papers/wei-2022>",
        "Yan 2023, node selection <papers/yan-2023>",
        "Gong 2024, knowledge transfer <papers/gong-2024>",
    ],
}

project = html_title = "Edgelark"
root_doc = "docs/index"
include_patterns = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", "benchmarks/*.md", "docs/**"]
exclude_patterns = [".*", "build", "runs"]

extensions = ["myst_parser", "sphinx_copybutton"]
myst_heading_anchors = 6  # those of a code host
smartquotes = False  # which would turn --set into a dash
highlight_language = "none"
suppress_warnings = ["misc.highlighting_failure"]  # a block of CSV is shown plain

html_theme = "furo"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
templates_path = ["."]
html_additional_pages = {"index": "redirect.html"}
html_show_search_summary = False  # a browser cannot fetch those from the disk
html_copy_source = html_show_copyright = html_show_sphinx = html_use_index = False


def _add_menu(app: Any, page: str, source: list[str]) -> None:
    """Keep the menu out of index.md, where a code host would show it as code."""
    if page == root_doc:
        for caption, entries in MENU.items():
            lines = ["```{toctree}", ":hidden:", f":caption: {caption}", *entries, "```"]
            source[0] += "\n" + "\n".join(lines) + "\n"


def setup(app: Any) -> None:
    app.connect("source-read", _add_menu)
