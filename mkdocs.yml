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
nav:
  - Home: index.md
  - Getting started: getting-started.md
  - Studies:
      - predict.md
      - compare.md
      - audit.md
      - integrate.md
      - assign.md
      - phenome.md
  - Methods:
      - methods/predict.md
      - methods/compare.md
      - methods/integrate.md
      - methods/assign.md
  - Using it:
      - reading-the-numbers.md
      - clusters.md
      - from-r.md
      - benchmarks.md
  # The hook fills this with every page in docs/formats.
  - Formats and limits: []
  - Extending it:
      - plugins.md
      - taxon.md
      - architecture.md
  - Reference:
      - reference/components.md
      - reference/commands.md
      - reference/api.md
