"""Print the benchmark tables: python benchmarks/run.py [suite ...]"""

import importlib
import sys

SUITES = (
    "dense",
    "paths",
    "answers",
    "sparse",
    "real",
    "elastic",
    "uncertainty",
    "dependence",
    "levels",
    "groups",
    "markers",
    "outcomes",
    "robust",
    "families",
    "large",
    "command",
    "growth",
)

if __name__ == "__main__":
    for suite in sys.argv[1:] or SUITES:
        if suite not in SUITES:
            sys.exit(f"Unknown suite {suite!r}; choose from {', '.join(SUITES)}.")
        print(f"\n## {suite}")
        importlib.import_module(f"suites.{suite}").main()
