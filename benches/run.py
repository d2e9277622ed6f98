"""Regenerates docs/performance.md: `scripts/bench` for all of it, or `scripts/bench NAME...` for some benchmarks."""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

from common import ROOT, turaco

BENCHMARKS = (
    "speed",
    "shader",
    "accuracy",
    "blackbox",
    "honesty",
    "outside",
    "fitting",
    "adam",
    "predict",
    "commands",
    "evaluate",
    "analysis",
    "reading",
    "tables",
    "python",
)
PAGE = ROOT / "docs/performance.md"


def introduction() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    vectors = "AVX-512" if "avx512f" in Path("/proc/cpuinfo").read_text() else "no AVX-512"
    rust = subprocess.run(["rustc", "--version"], check=True, capture_output=True, text=True).stdout.split()[1]
    return (
        "# Performance\n\n"
        "`scripts/bench` measures everything on this page and rewrites it, and `scripts/bench NAME` runs only "
        "`benches/NAME.py`. Unless a section says otherwise, error is the mean absolute error in units of each "
        "output's standard deviation, averaged over the outputs. [The paper's experiments](paper.md) and "
        "[FPBench](importing.md) have their own pages.\n\n"
        f"Hardware: {len(os.sched_getaffinity(0))} cores of an {processor} with {vectors}, and no GPU. "
        f"{platform.system()}, Rust {rust}, Python {platform.python_version()}.\n\n"
    )


def main() -> None:
    names = sys.argv[1:] or BENCHMARKS
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark is called {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    turaco()
    for name in names:
        print(f"running benches/{name}.py", file=sys.stderr)
        script = [sys.executable, str(ROOT / f"benches/{name}.py")]
        text = subprocess.run(script, check=True, stdout=subprocess.PIPE, text=True).stdout
        pieces = re.split(r"<!-- benches/(\w+)\.py -->\n\n", PAGE.read_text() if PAGE.exists() else "")
        parts = dict(zip(pieces[1::2], pieces[2::2], strict=True)) | {name: text}
        body = "".join(
            f"<!-- benches/{each}.py -->\n\n{parts[each].rstrip()}\n\n" for each in BENCHMARKS if each in parts
        )
        PAGE.write_text((introduction() + body).rstrip() + "\n")


if __name__ == "__main__":
    main()
