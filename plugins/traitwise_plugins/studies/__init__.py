"""Studies: a folder each, with its options, run, report and demo."""
