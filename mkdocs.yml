site_name: graphbert
site_description: Find events in text and predict what happens next
site_dir: build/manual
strict: true
exclude_docs: hooks.py
hooks: [docs/hooks.py]

nav:
  - Overview: index.md
  - Tutorials:
      - English: tutorial-english.md
      - Chinese: tutorial-chinese.md
  - Guides:
      - Data: data.md
      - Extraction: extraction.md
      - The event graph: graph.md
      - Training and evaluation: training.md
      - The Hub: hub.md
      - Scaling: scaling.md
  - Models:
      - GraphBERT: graphbert.md
      - SGNN and the baselines: baselines.md
      - Event tensors: event-tensors.md
      - TLNN: tlnn.md
      - Annotation tools: annotation.md
  - Reference:
      - Commands: cli.md
      - Python API: api.md
      - Architecture: architecture.md
      - Benchmarks: benchmarks.md
      - Citing: citing.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - {name: mermaid, class: mermaid, format: !!python/name:pymdownx.superfences.fence_code_format ""}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 2
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
