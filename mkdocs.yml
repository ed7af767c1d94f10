site_name: traitwise
site_description: Predict, compare and reconstruct phenotypes across a phylogeny.
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
# The three reference pages are written from the code at each build.
hooks:
  - docs/reference.py
exclude_docs: |
  *.py
  __pycache__/
# The hook fills the two empty parts with the pages of docs/methods and docs/formats.
nav:
  - Home: index.md
  - Getting started: getting-started.md
  - In a browser: app.md
  - Studies:
      - predict.md
      - kinds.md
      - regress.md
      - ancestors.md
      - shape.md
      - integrate.md
      - assign.md
      - phenome.md
      - compare.md
      - audit.md
      - benchmark.md
  - Using it:
      - reading-the-numbers.md
      - library.md
      - using-from-r.md
      - from-r.md
      - clusters.md
      - benchmarks.md
  - Methods: []
  - Formats and limits: []
  - Extending it:
      - plugins.md
      - taxon.md
      - architecture.md
  - Reference:
      - reference/components.md
      - reference/commands.md
      - reference/api.md
