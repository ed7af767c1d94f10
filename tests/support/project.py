"""Facts about the checkout."""

from pathlib import Path

from traitwise import Registry

ROOT = Path(__file__).parents[2]
STUDIES = [e.component for e in Registry.installed().entries("study") if e.origin == "traitwise"]
DEMOS = [study.name for study in STUDIES if study.demo]
