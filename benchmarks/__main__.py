import argparse
import os
import platform
from pathlib import Path

from benchmarks import (
    auditing,
    bill,
    campaigns,
    commands,
    functions,
    growth,
    guardian,
    heavy_functions,
    interfaces,
    matching,
    memory,
    screening,
    serving,
)
from tests.support.emulators import DUMMY_AWS

SUITES = {
    "functions": functions,
    "heavy_functions": heavy_functions,
    "commands": commands,
    "guardian": guardian,
    "memory": memory,
    "bill": bill,
    "auditing": auditing,
    "serving": serving,
    "growth": growth,
    "campaigns": campaigns,
    "matching": matching,
    "screening": screening,
    "interfaces": interfaces,
}


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; default: all")
    parser.add_argument("--baseline", type=Path, help="a Powertools handler to compare cold starts with")
    parser.add_argument("--photo", type=Path, help="a JPEG for the Guardian; default: 12 megapixels of noise")
    parser.add_argument("--size", type=int, default=100_000, help="the larger number of tasks, and of operators")
    parser.add_argument("--data", type=Path, help="a folder of outside samples: matching/ and screening/")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}")
    for name in [name for name in os.environ if name.startswith(("AWS_", "ERRANDRY_"))]:
        del os.environ[name]
    os.environ.update(DUMMY_AWS)
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| What | Figure | Against | Ratio |\n|---|---|---|---|")
    for name in options.suites or SUITES:
        for row in SUITES[name].rows(options):
            print(row, flush=True)


main()
