# `make docs` builds the manual into build/site. It needs no network, and neither do its pages.
site_name: Edgelark
site_description: A discrete-event simulator for wireless edge computing
site_dir: build/site
use_directory_urls: false  # so that the pages open from the disk too
strict: true
hooks: [tools/site_hooks.py]
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy, toc.follow]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey}

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The anchors of a code host.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Home: index.md
  - Tutorial:
      - Overview: repository/README.md
      - install.md
      - Tutorial: tutorial.md
      - gallery.md
  - Guides:
      - agents.md
      - planner.md
      - studies.md
      - learning.md
      - many-agents.md
      - debugging.md
      - forks.md
      - objective.md
      - graphs.md
      - servers.md
      - caches.md
      - radio.md
      - cell.md
      - channels.md
      - energy.md
      - dynamics.md
      - links.md
  - Reference:
      - scenarios.md
      - keys.md
      - files.md
      - results.md
      - api.md
      - models.md
      - glossary.md
      - validation.md
      - performance.md
      - comparison.md
      - architecture.md
      - Contributing: repository/CONTRIBUTING.md
      - Changelog: repository/CHANGELOG.md
  - Papers:
      - baselines.md
      - Li 2023, federated DDPG: li-2023.md
      - Wei 2022, gas leak detectors: wei-2022.md
      - Yan 2023, node selection: yan-2023.md
      - Gong 2024, knowledge transfer: gong-2024.md
