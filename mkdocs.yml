# The site needs no network: fonts are the reader's own, and docs/theme/hooks.py draws maths and diagrams as it is built.
site_name: neuromodel
site_description: A spiking model of how hippocampal replay composes memories for future behaviour
exclude_docs: |
  /theme/hooks.py
  /tables/

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/own-model.md
      - tutorials/own-recording.md
      - tutorials/many-seeds.md
  - Simulating:
      - usage.md
      - experiments.md
      - worlds.md
      - apparatus.md
      - trials.md
      - planners.md
      - dataset.md
      - sweeps.md
  - Recordings:
      - recordings.md
      - replay.md
      - signals.md
      - compare.md
  - Figures:
      - report.md
      - plots.md
  - The model:
      - model.md
      - policy.md
      - engine.md
      - extending.md
      - architecture.md
  - Evidence:
      - results.md
      - claims.md
      - score.md
      - paper.md
      - speed.md
  - Reference:
      - settings.md
      - api.md
      - glossary.md

theme:
  name: material
  font: false
  palette: {primary: blue grey, accent: deep orange}
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

hooks: [docs/theme/hooks.py]
extra_css: [theme/style.css]
extra:
  generator: false
  polyfills: [theme/iframe-worker.js]  # With one of this name, the offline plug-in links to none on the web.

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_source: false

markdown_extensions:
  - admonition
  - def_list
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.arithmatex: {generic: true, tex_inline_wrap: ["", ""], tex_block_wrap: ["", ""]}
  - pymdownx.highlight
  - pymdownx.snippets: {base_path: [.], check_paths: true}
  - pymdownx.superfences:
      custom_fences: [{name: mermaid, class: diagram}]
