"""`make bench`, or `make bench ARGS="wordnets intervals"`. It prints a Markdown table. Run nothing else meanwhile."""

import importlib
import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks.harness import use_empty_cache

SECTIONS = [
    "study",
    "wordnets",
    "api",
    "vectors",
    "layers",
    "busy",
    "large_statistics",
    "triplets",
    "updates",
    "matrices",
    "prompts",
    "intervals",
    "scale",
    "gpu",
    "coverage",
    "dual_bootstrap",
]


def run_section(section: str, output_directory: Path) -> bool:
    """Print the section's rows, and its wall time to stderr. Return False if it raised an exception."""
    start = time.perf_counter()
    output_directory.mkdir()
    use_empty_cache(output_directory / "cache")
    try:
        for row in importlib.import_module(f"benchmarks.{section}").run_benchmarks(output_directory):
            print(row, flush=True)
    except Exception:  # the other sections take minutes, and do not depend on this one
        traceback.print_exc()
        return False
    print(f"The section {section} took {time.perf_counter() - start:.0f} s.", file=sys.stderr)
    return True


if __name__ == "__main__":
    if unknown_sections := set(sys.argv[1:]) - set(SECTIONS):
        raise SystemExit(f"There is no section {min(unknown_sections)}. The sections are: {', '.join(SECTIONS)}.")
    sys.path.append(str(Path(sys.prefix) / "peers"))
    print(f"{os.cpu_count()} cores\n\n| Work | Peer | simatlas | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as root_directory:
        failed_sections = [
            section for section in sys.argv[1:] or SECTIONS if not run_section(section, Path(root_directory, section))
        ]
    if failed_sections:
        raise SystemExit(f"These sections failed: {', '.join(failed_sections)}.")
