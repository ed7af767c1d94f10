"""Run benchmarks and print them as tables: ``python -m tests.benchmarks [NAME ...]``."""

import compileall
import importlib
import os
import sys
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"


def row(found):
    theirs = ratio = target = ""
    if found.peer:
        theirs = "absent" if found.theirs is None else f"{found.theirs:.3g}"
    if found.theirs is not None:
        speed_up = found.theirs / found.ours
        ratio = f"{speed_up:,.0f}×" if speed_up >= 20 else f"{speed_up:#.3g}×"
        if found.target:
            target = f"{found.target:,g}×" + (" **missed**" if speed_up < found.target else "")
    cells = [found.what, f"{found.ours:.3g}", found.peer, theirs, ratio, target, found.note]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    # As pip does when it installs; a checkout may otherwise compile its source in every command.
    for source in ("core", "plugins"):
        compileall.compile_dir(Path(__file__).parents[2] / source, quiet=1)
    known = sorted(
        path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*")
    )
    for name in sys.argv[1:] or known:
        print(f"\n### {name}\n\n| task | ours (s) | peer | peer (s) | ratio | target | note |")
        print("| --- | --: | --- | --: | --: | --: | --- |")
        for found in importlib.import_module(f"tests.benchmarks.bench_{name}").comparisons():
            print(row(found), flush=True)
