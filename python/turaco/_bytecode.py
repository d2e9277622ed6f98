"""Python text that does what some bytecode does, for a function whose source is gone or was never in a file.

Each place on the stack becomes a variable. A jump becomes an exception of its own, which is caught just before its
target, and the reader takes that for a plain jump.
"""

import dis
import functools
import inspect
import math
import sys
from types import CodeType
from typing import Any

LABEL = "_label_"
"""Starts the name of such an exception."""

NULL = "<null>"

IDLE = {
    *("NOP", "RESUME", "CACHE", "EXTENDED_ARG", "PRECALL", "NOT_TAKEN", "MAKE_CELL", "COPY_FREE_VARS", "GET_ITER"),
    *("TO_BOOL", "GEN_START", "CONVERT_VALUE", "DELETE_FAST"),
}
DROPPING = ("POP_TOP", "END_FOR", "POP_ITER")
HANDLING = ("PUSH_EXC_INFO", "SETUP_FINALLY", "SETUP_WITH")
UNARY = {"NEGATIVE": "-{}", "POSITIVE": "+{}", "NOT": "not {}", "INVERT": "~{}", "TUPLE": "(*{},)"}
SIGNS = {
    **{"ADD": "+", "SUBTRACT": "-", "MULTIPLY": "*", "TRUE_DIVIDE": "/", "FLOOR_DIVIDE": "//", "MODULO": "%"},
    **{"POWER": "**", "AND": "&", "OR": "|", "XOR": "^", "LSHIFT": "<<", "RSHIFT": ">>", "MATRIX_MULTIPLY": "@"},
    "SUBSCR": "[]",
}
SHUFFLES = {
    "ROT_TWO": (1, 0),
    "ROT_THREE": (2, 0, 1),
    "ROT_FOUR": (3, 0, 1, 2),
    "DUP_TOP": (0, 0),
    "DUP_TOP_TWO": (0, 1, 0, 1),
}
"""The new top of the stack, by places in the old."""


class NoSource(Exception):
    """The function has no text, and its bytecode is of a kind that is not rebuilt."""


@functools.cache
def label(name: str) -> type[BaseException]:
    return type(name, (BaseException,), {})


def rebuild(code: CodeType) -> str:
    return "\n".join([*_Function(code).lines("function", 0), ""])


class _Function:
    def __init__(self, code: CodeType, depth: int = 0) -> None:
        self.code, self.depth, self.steps = code, depth, list(dis.get_instructions(code))
        self.index = {step.offset: index for index, step in enumerate(self.steps)}
        # For each place: NULL, a constant in a list, or the global that it came from.
        self.stack: list[Any] = []
        self.stacks: dict[int, list[Any]] = {0: []}
        self.keywords: tuple[str, ...] = ()
        self.written: list[str] = []
        self.jumps = {
            index: self.index[step.argval]
            for index, step in enumerate(self.steps)
            if step.opcode in dis.hasjrel + dis.hasjabs
        }
        reachable = self._reachable()
        self.jumps = {source: target for source, target in self.jumps.items() if source in reachable}

    def _reachable(self) -> set[int]:
        seen, pending = set(), [0]
        while pending:
            if (index := pending.pop()) not in seen:
                seen.add(index)
                pending += [self.jumps[index]] if index in self.jumps else []
                pending += [] if _ends(self.steps[index].opname) else [index + 1]
        return seen

    def refuse(self, what: str) -> NoSource:
        place = f"{self.code.co_filename}, line {self.code.co_firstlineno}"
        return NoSource(
            f"{place}: the source of `{self.code.co_name}` is missing or has changed, and {what} cannot be read"
        )

    def lines(self, name: str, defaults: int, holder: str = "") -> list[str]:
        code = self.code
        if any(step.opname in HANDLING for step in self.steps):
            raise self.refuse("its `try` or `with`")
        names = [_plain(each) for each in code.co_varnames]
        count, named = code.co_argcount, code.co_argcount + code.co_kwonlyargcount
        first, rest = count - defaults, iter(names[named:])
        parameters = names[:first] + [f"{each}={holder}[{at}]" for at, each in enumerate(names[first:count])]
        parameters += [f"*{next(rest)}"] if code.co_flags & inspect.CO_VARARGS else ["*"] * (named > count)
        parameters += names[count:named] + ([f"**{next(rest)}"] if code.co_flags & inspect.CO_VARKEYWORDS else [])
        outer = {step.argval: "global" for step in self.steps if step.opname == "STORE_GLOBAL"}
        outer |= dict.fromkeys(code.co_freevars, "nonlocal")
        body = [f"{word} {each}" for each, word in outer.items()] + self.region(0, len(self.steps), is_loop=False)
        return [f"def {name}({', '.join(parameters)}):", *_indented(body)]

    def loop_end(self, start: int) -> int:
        """Just past the last jump back to here, or to anywhere in between. Where no loop starts, `start` itself."""
        end = start
        for source, target in self.jumps.items():
            if start <= target <= source and (target == start or target < end):
                end = max(end, source + 1)
        return end

    def region(self, start: int, end: int, *, is_loop: bool) -> list[str]:
        lines, index = list[str](), start
        while index < end:
            if any(start <= source < index == target for source, target in self.jumps.items()):
                lines = _caught(lines, f"{LABEL}{index}")
            if (last := self.loop_end(index)) > index and not (is_loop and index == start):
                lines += self.loop(index, last)
                index = last
            else:
                lines += self.translate(index)
                index += 1
        return lines

    def loop(self, start: int, end: int) -> list[str]:
        head = next(index for index in range(start, end) if self.steps[index].opname != "EXTENDED_ARG")
        if self.steps[head].opname != "FOR_ITER":
            body = [*self.region(start, end, is_loop=True), "break"]
            return ["while True:", *_indented(_caught(body, f"{LABEL}back_{start}"))]
        self.stack = list(self.stacks[start])
        self.stacks[head + 1], sequence = [*self.stack, None], self.top()
        self.stacks[self.jumps[head]] = self.stack[:-1] if sys.version_info < (3, 12) else [*self.stack, None]
        opening = f"for {self.slot(len(self.stack))} in {sequence}:"
        body = _caught([*self.region(head + 1, end, is_loop=False), "break"], f"{LABEL}back_{start}")
        return [opening, *_indented(body), "else:", f" raise {LABEL}{self.jumps[head]}"]

    def translate(self, index: int) -> list[str]:
        if index not in self.stacks:
            return []
        step, self.stack, self.written = self.steps[index], list(self.stacks[index]), []
        if index in self.jumps:
            self.jump(step.opname, index, self.jumps[index])
        elif step.opname not in IDLE:
            self.operate(step.opname.replace("_BORROW", "").removesuffix("_CHECK"), step)
        if not _ends(step.opname):
            self.stacks[index + 1] = self.stack
        return self.written

    def slot(self, place: int) -> str:
        return f"_stack_{self.depth}_{place}"

    def top(self, back: int = 1) -> str:
        return self.slot(len(self.stack) - back)

    def pop(self, count: int = 1) -> list[str]:
        """Their variables, the deepest first."""
        first = len(self.stack) - count
        names = [self.slot(place) for place in range(first, len(self.stack)) if self.stack[place] != NULL]
        del self.stack[first:]
        return names

    def push(self, expression: str, note: Any = None) -> None:
        self.stack.append(note)
        self.written.append(f"{self.top()} = {expression}")

    def jump(self, name: str, source: int, target: int) -> None:
        leave = f"raise {LABEL}{'back_' * (target <= source)}{target}"
        tests = {"IF_FALSE": "not {}", "IF_TRUE": "{}", "IF_NONE": "{} is None", "IF_NOT_NONE": "{} is not None"}
        test = next((test for part, test in tests.items() if part in name), None)
        if name == "FOR_ITER":
            raise self.refuse("a loop that never turns twice")
        self.written.append(f"if {test.format(self.top())}: {leave}" if test else leave)
        self.stacks.setdefault(target, self.stack[:-1] if name.startswith("POP_") else list(self.stack))
        self.pop(test is not None)

    def operate(self, name: str, step: dis.Instruction) -> None:
        value, count, (kind, _, rest) = step.argval, step.arg or 0, name.partition("_")
        if name in ("LOAD_CONST", "LOAD_SMALL_INT", "RETURN_CONST"):
            self.push("None" if isinstance(value, CodeType) else self.literal(value), [value])
        if name == "LOAD_FAST_AND_CLEAR":
            self.stack.append(None)
            self.written += [f"try: {self.top()} = {value}", f"except NameError: {self.top()} = None"]
        elif rest.startswith(("FAST", "DEREF", "GLOBAL")) and kind in ("LOAD", "STORE"):
            self.variables(name, step)
        elif kind == "RETURN" and rest != "GENERATOR":
            self.written.append(f"return ({self.top()},)[0]")
        elif name in ("LOAD_CONST", "LOAD_SMALL_INT"):
            pass
        elif name in DROPPING:
            self.pop(min(-dis.stack_effect(step.opcode), len(self.stack)))
        elif name in ("PUSH_NULL", "LOAD_CLOSURE", "RETURN_GENERATOR"):
            self.stack.append(NULL)
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            self.push(f"{self.pop()[0]}.{value}")
            self.stack += [NULL] * dis.stack_effect(step.opcode, step.arg)
        elif name in (*SHUFFLES, "COPY", "SWAP"):
            swapped = (count - 1, *range(1, count - 1), 0)
            self.shuffle(SHUFFLES.get(name) or (swapped if name == "SWAP" else (*range(count), 0)))
        elif kind == "CALL" and rest != "INTRINSIC_1":
            self.call(name, count)
        elif name == "KW_NAMES":
            self.keywords = self.code.co_consts[count]
        elif (form := UNARY.get((step.argrepr or name).rpartition("_")[2])) and kind in ("UNARY", "CALL", "LIST"):
            self.push(form.format(self.pop()[0]))
        elif name == "BINARY_OP" or (kind in ("BINARY", "INPLACE") and rest in SIGNS):
            sign, (a, b) = step.argrepr or SIGNS[rest] + "=" * (kind == "INPLACE"), self.pop(2)
            self.written += [f"{a} {sign} {b}"] if sign.endswith("=") else []
            self.push(a if sign.endswith("=") else f"{a}[{b}]" if sign == "[]" else f"{a} {sign} {b}")
        elif name in ("COMPARE_OP", "IS_OP", "CONTAINS_OP"):
            sign = value if kind == "COMPARE" else ("is", "is not")[count] if kind == "IS" else ("in", "not in")[count]
            self.push(f" {sign} ".join(self.pop(2)))
        elif kind == "UNPACK":
            whole, length = self.pop()[0], dis.stack_effect(step.opcode, step.arg) + 1
            self.stack += [None] * length
            targets = ["*" * (rest == "EX" and at == count & 0xFF) + self.top(at + 1) for at in range(length)]
            self.written.append(f"[{', '.join(targets)}] = {whole}")
        elif name == "RAISE_VARARGS" and count and isinstance(self.stack[-count], str):
            self.written.append(f"raise {self.stack[-count]}")
        elif name in ("LOAD_ASSERTION_ERROR", "LOAD_COMMON_CONSTANT") and (kind == "LOAD" and not count):
            self.push("AssertionError", "AssertionError")
        elif name in ("MAKE_FUNCTION", "SET_FUNCTION_ATTRIBUTE"):
            self.function(name, count)
        else:
            self.containers(name, step)

    def variables(self, name: str, step: dis.Instruction) -> None:
        """One instruction may stand for two, as `STORE_FAST_LOAD_FAST` does."""
        actions = name.split("_")[::2]
        has_null = name == "LOAD_GLOBAL" and dis.stack_effect(step.opcode, step.arg) == 2
        self.stack += [NULL] * (has_null and sys.version_info < (3, 13))
        for action, each in zip(actions, step.argval if len(actions) > 1 else [step.argval], strict=True):
            if action == "STORE":
                self.written.append(f"{_plain(each)} = {self.pop()[0]}")
            elif "FAST" in name and each in self.code.co_cellvars + self.code.co_freevars:
                self.stack.append(NULL)
            else:
                self.push(_plain(each), each if name == "LOAD_GLOBAL" else None)
        self.stack += [NULL] * (has_null and sys.version_info >= (3, 13))

    def shuffle(self, order: tuple[int, ...]) -> None:
        first = len(self.stack) - max(order) - 1
        moves = [
            (first + new, first + old)
            for new, old in enumerate(order)
            if new != old and self.stack[first + old] != NULL
        ]
        targets, sources = ("".join(f"{self.slot(move[side])}, " for move in moves) for side in (0, 1))
        self.written += [f"{targets}= {sources}"] if moves else []
        self.stack[first:] = [self.stack[first + old] for old in order]

    def call(self, name: str, count: int) -> None:
        if name.endswith("_KW"):
            self.keywords = self.stack.pop()[0]
        heads = 1 if name.startswith("CALL_FUNCTION") and sys.version_info < (3, 11) else 2
        if name.endswith("_EX"):
            count = 1 + (count & 1 or sys.version_info >= (3, 14))
        origin = next(note for note in self.stack[-count - heads :] if note != NULL)
        function, *arguments = self.pop(count + heads)
        plain = len(arguments) - len(self.keywords)
        prefixes = ["*", "**"] if name.endswith("_EX") else [""] * plain + [f"{keyword}=" for keyword in self.keywords]
        self.push(
            f"{function}({', '.join(map(str.__add__, prefixes, arguments))})",
            origin if isinstance(origin, str) else None,
        )
        self.keywords = ()

    def function(self, name: str, flags: int) -> None:
        """From 3.13 on, defaults and the closure are added by instructions of their own."""
        self.pop(sys.version_info < (3, 11))
        code = self.stack.pop()[0]
        if flags & 2:
            raise self.refuse("an inner function with a keyword-only default")
        first = len(self.stack) - flags.bit_count()
        defaults = len(self.stack[first][0]) if flags & 1 else 0
        self.written += _Function(code, self.depth + 1).lines(self.slot(first), defaults, self.slot(first))
        self.stack[first:] = [[code]]

    def containers(self, name: str, step: dis.Instruction) -> None:
        count = step.arg or 0
        if name == "BUILD_TUPLE":
            self.push(f"({''.join(f'{item}, ' for item in self.pop(count))})", [(None,) * count])
        elif name == "BUILD_LIST":
            self.push(f"[{', '.join(self.pop(count))}]")
        elif name == "BUILD_SLICE":
            self.push(f"slice({', '.join(self.pop(count))})")
        elif name == "BUILD_MAP":
            self.push("{" + ", ".join(["{}: {}"] * count).format(*self.pop(2 * count)) + "}")
        elif name == "BUILD_CONST_KEY_MAP":
            *values, keys = self.pop(count + 1)
            self.push("{" + ", ".join(f"{keys}[{at}]: {value}" for at, value in enumerate(values)) + "}")
        elif name.startswith(("FORMAT_", "BUILD_STRING")):
            self.pop(1 - dis.stack_effect(step.opcode, step.arg))
            self.push('f"{0.0}"')
        elif method := {"LIST_APPEND": "append", "LIST_EXTEND": "extend", "DICT_MERGE": "update"}.get(name):
            self.written.append(f"{self.top(count + 1)}.{method}({self.pop()[0]})")
        elif name == "BINARY_SLICE":
            self.push("{}[{}:{}]".format(*self.pop(3)))
        elif name in ("STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR"):
            value, whole, *key = self.pop(-dis.stack_effect(step.opcode, step.arg))
            self.written.append(f"{whole}[{':'.join(key)}] = {value}" if key else f"{whole}.{step.argval} = {value}")
        elif name == "YIELD_VALUE":
            self.push(f"yield {self.pop()[0]}")
        else:
            raise self.refuse(f"its instruction {name}")

    def literal(self, value: Any) -> str:
        if isinstance(value, tuple | frozenset):
            return f"({''.join(f'{self.literal(item)}, ' for item in value)})"
        if isinstance(value, float) and not math.isfinite(value):
            return repr(value).replace("inf", "1e999").replace("nan", "(1e999 - 1e999)")
        return "..." if value is ... else repr(value)


def _ends(name: str) -> bool:
    """Whether no run goes on to the next instruction."""
    return name.startswith(("RETURN_VALUE", "RETURN_CONST", "RAISE", "RERAISE")) or (
        name.startswith("JUMP") and "IF" not in name
    )


def _plain(name: str) -> str:
    return name.replace(".", "_argument_")


def _indented(lines: list[str]) -> list[str]:
    return [f" {line}" for line in lines or ["pass"]]


def _caught(lines: list[str], name: str) -> list[str]:
    return ["try:", *_indented(lines), f"except {name}: pass"]
