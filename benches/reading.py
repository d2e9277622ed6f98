"""How long each language takes to read, and how soon a program past the limits is refused."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import least_seconds, section, turaco

SIZES = (1_000, 10_000, 100_000)


def program(head: str, step: str, tail: str) -> Callable[[int], str]:
    """Each step is a branch and its two assignments, and sets a new variable."""
    return lambda size: head + "".join(step.format(n=n, m=n + 1) for n in range(size // 3)) + tail.format(n=size // 3)


PROGRAMS = {
    "t": program(
        "fun (x) { a0 = x;\n",
        "if (x < {n}) {{ a{m} = a{n} + 1; }} else {{ a{m} = a{n} * 0.5; }}\n",
        "return a{n}; }}",
    ),
    "py": program(
        "def f(x):\n a0 = x\n",
        " if x < {n}: a{m} = a{n} + 1\n else: a{m} = a{n} * 0.5\n",
        " return a{n}",
    ),
    "glsl": program(
        "float f(float x) { float a0 = x;\n",
        "float a{m} = a{n} * 0.5; if (x < {n}.) a{m} = a{n} + 1.;\n",
        "return a{n}; }}",
    ),
    "wgsl": program(
        "fn f(x: f32) -> f32 { let a0 = x;\n",
        "var a{m} = a{n} * 0.5; if x < {n} {{ a{m} = a{n} + 1; }}\n",
        "return a{n}; }}",
    ),
    "fpcore": program(
        "(FPCore (x) (let* ([a0 x]\n",
        "[a{m} (if (< x {n}) (+ a{n} 1) (* a{n} 0.5))]\n",
        ") a{n}))",
    ),
}

DOUBLING = "".join(f"fun f{n + 1}(x) {{ return f{n}(x) + f{n}(x); }}\n" for n in range(60))
TOO_LARGE = {
    "An empty loop of 1e18 turns": ("t", "fun (x) { repeat (1e18) {} return x; }"),
    "Empty loops, 1e6 by 1e6": ("t", "fun (x) { repeat (1e6) { repeat (1e6) {} } return x; }"),
    "A loop of 1e7 operations": ("t", "fun (x) { repeat (1e7) { x = sin(x); } return x; }"),
    "Helpers that make 2^60 calls": ("t", "fun f0(x) { return x; }\n" + DOUBLING),
    "Branches on a wide vector": ("t", "fun (x) { v[9999]; repeat (1e6) { if (x > 0) { v[0] = x; } } return v; }"),
    "An endless Python loop": ("py", "def f(x):\n while True: x = x + 1\n return x"),
    "An endless GLSL loop": ("glsl", "float f(float x) { for (float t = .1; ; t += .1) x += t; return x; }"),
    "An endless FPCore loop": ("fpcore", "(FPCore (x) (while TRUE ([x x (+ x 1)]) x))"),
}


def seconds(extension: str, text: str, status: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"program.{extension}"
        file.write_text(text)
        command = [str(turaco()), "run", str(file), "x=0.5"]

        def run() -> None:
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode != status:
                raise RuntimeError(f"{command} exited with {done.returncode}:\n{done.stderr[:1000]}")

        return f"{least_seconds(run, repeats=3):.3f}"


def main() -> None:
    section(
        "Reading a program",
        "Seconds for `turaco run` on one input, from start to exit. A third of the statements are branches, and each"
        " of those sets a new variable.",
        ["File", *(f"{size:,} statements" for size in SIZES)],
        [[f"`.{kind}`", *(seconds(kind, write(size), 0) for size in SIZES)] for kind, write in PROGRAMS.items()],
    )
    section(
        "Refusing a program past the limits",
        "Seconds for `turaco run` to exit with the cause.",
        ["Program", "Seconds"],
        [[name, seconds(kind, text, 1)] for name, (kind, text) in TOO_LARGE.items()],
    )


if __name__ == "__main__":
    main()
