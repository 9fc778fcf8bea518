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
  - Start:
      - Overview: repository/README.md
      - start/install.md
      - Tutorial: start/tutorial.md
      - start/gallery.md
  - Guides:
      - guides/agents.md
      - guides/planner.md
      - guides/studies.md
      - guides/learning.md
      - guides/many-agents.md
      - guides/debugging.md
      - guides/forks.md
      - guides/objective.md
      - guides/graphs.md
      - guides/servers.md
      - guides/caches.md
      - guides/radio.md
      - guides/cell.md
      - guides/channels.md
      - guides/energy.md
      - guides/dynamics.md
      - guides/links.md
  - Reference:
      - reference/scenarios.md
      - reference/keys.md
      - reference/files.md
      - reference/results.md
      - reference/api.md
      - reference/models.md
      - reference/glossary.md
      - reference/validation.md
      - reference/performance.md
      - reference/comparison.md
      - reference/architecture.md
      - Contributing: repository/CONTRIBUTING.md
      - Changelog: repository/CHANGELOG.md
  - Papers:
      - papers/baselines.md
      - Li 2023, federated DDPG: papers/li-2023.md
      - Wei 2022, gas leak detectors: papers/wei-2022.md
      - Yan 2023, node selection: papers/yan-2023.md
      - Gong 2024, knowledge transfer: papers/gong-2024.md
