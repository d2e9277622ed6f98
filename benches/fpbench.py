"""Fits every core in a folder of FPCore files, and prints the table of docs/importing.md.

python benches/fpbench.py FOLDER [--budget N]
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

from common import section, turaco


def outcome(file: Path, name: str, budget: int) -> tuple[str, str, str]:
    """The count of inputs, of paths, and the error; or the first line of the refusal."""
    with tempfile.TemporaryDirectory() as folder:
        program = [str(file), "--function", name, "--json"]
        fit = [str(turaco()), "fit", *program, "--budget", str(budget), "-o", f"{folder}/model.safetensors"]
        done = subprocess.run(fit, capture_output=True, text=True)
    if done.returncode not in (0, 1, 2):
        raise RuntimeError(f"{fit} crashed:\n{done.stderr}")
    if done.returncode != 0:
        return "", "", "refused: " + done.stderr[done.stderr.rfind("error: ") :].removeprefix("error: ").splitlines()[0]
    converted = subprocess.run([str(turaco()), "convert", *program], capture_output=True, check=True)
    result = json.loads(done.stdout)
    return str(len(json.loads(converted.stdout)["inputs"])), str(len(result["paths"])), f"{result['error']:.1e}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budget", type=int, default=300)
    options = parser.parse_args()
    rows = [
        (name, file.name, *outcome(file, name, options.budget))
        for file in sorted(options.folder.glob("*.fpcore"))
        for name in re.findall(r':name\s+"([^"]*)"', file.read_text())
    ]
    fitted = sum(not row[-1].startswith("refused") for row in rows)
    method = f"`turaco fit` with its defaults and {options.budget} labels. {fitted} of {len(rows)} cores fit."
    section("FPBench", method, ["Core", "File", "Inputs", "Paths", "Error"], rows)


if __name__ == "__main__":
    main()
