"""Random functions with pointers, memory and loops, and small changes to them.

A tame function has no undefined behaviour and no poison if %p and %q each point at 16 bytes, so
a run of it shows what it means. A wild one may have any.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

PRELUDE = """\
@g = global [16 x i8] zeroinitializer, align 4
@k = constant [16 x i8] c"0123456789abcdef", align 4
declare i8 @effect(i8)
declare void @touch(ptr)
declare i8 @peek(ptr) nounwind willreturn memory(argmem: read)
declare ptr @malloc(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"
declare void @free(ptr allocptr) allockind("free") "alloc-family"="malloc"
"""
OPERATORS = ["add", "sub", "mul", "and", "or", "xor"]
PREDICATES = ["eq", "ne", "ult", "ule", "ugt", "slt", "sle", "sgt"]
GEP_FLAGS = ["inbounds", "nuw", "nusw", "inbounds nuw"]
POINTER_ATTRIBUTES = [
    *("noundef", "nonnull", "readonly", "writeonly", "captures(none)", "noalias", "align 4"),
    *("dereferenceable(2)", "dereferenceable(16)", "dereferenceable_or_null(4)", "readnone"),
]
FUNCTION_ATTRIBUTES = [
    *("nounwind", "willreturn", "mustprogress", "nofree", "noreturn", "memory(read)"),
    *("memory(argmem: readwrite)", "memory(none)", "memory(write)", "null_pointer_is_valid"),
]


@dataclass
class Scope:
    """The values that dominate the place being written. A base has 16 bytes."""

    numbers: list[str]
    bases: list[str]
    pointers: list[str] = field(default_factory=list)

    def copy(self) -> "Scope":
        return Scope(self.numbers[:], self.bases[:], self.pointers[:])


class Writer:
    def __init__(self, rng: Random, is_wild: bool) -> None:
        self.rng, self.is_wild = rng, is_wild
        self.lines = ["entry:"]
        self.block = "entry"
        self.count = 0

    def function(self) -> str:
        rng, scope = self.rng, Scope(["%x", "%y"], ["%p", "%q"])
        scope.bases += ["@g"] * (rng.random() < 0.3)
        local = self.value("alloca [16 x i8], align 4") if rng.random() < 0.4 else None
        if local:
            if self.risks(0.3):
                self.emit(f"call void @llvm.lifetime.start.p0(ptr {local})")
            if not self.risks(0.5):
                self.emit(f"call void @llvm.memset.p0.i64(ptr {local}, i8 %y, i64 16, i1 false)")
            scope.bases += [local, local]
        self.statements(scope, rng.randint(2, 6), depth=rng.choice([0, 1, 1, 2]))
        if local and self.risks(0.2):
            self.emit(f"call void @llvm.lifetime.end.p0(ptr {local})")
        self.emit(f"ret i8 {scope.numbers[-1]}")
        p, q = (rng.choice(POINTER_ATTRIBUTES) if self.risks(0.3) else "" for _ in "pq")
        rest = rng.choice(FUNCTION_ATTRIBUTES[:4]) if self.risks(0.3) else ""
        header = f"define i8 @src(ptr {p} %p, ptr {q} %q, i8 %x, i8 %y) {rest} {{"
        return "\n".join([header, *self.lines, "}\n"])

    def risks(self, chance: float) -> bool:
        return self.is_wild and self.rng.random() < chance

    def fresh(self, stem: str) -> str:
        self.count += 1
        return f"{stem}{self.count}"

    def emit(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def value(self, text: str) -> str:
        name = self.fresh("%v")
        self.emit(f"{name} = {text}")
        return name

    def start(self, block: str) -> None:
        self.lines.append(f"{block}:")
        self.block = block

    def number(self, scope: Scope) -> str:
        if self.risks(0.03):
            return self.rng.choice(["undef", "poison"])
        if self.rng.random() < 0.25:
            return str(self.rng.choice([0, 1, 2, 3, 7, 11, -1]))
        return self.rng.choice(scope.numbers[-4:])

    def address(self, scope: Scope, reads: bool = False) -> str:
        """At least 4 bytes from the end of a base, in a tame function."""
        rng = self.rng
        if scope.pointers and rng.random() < 0.5:
            return rng.choice(scope.pointers[-3:])
        if reads and rng.random() < 0.1:
            index = self.value(f"and i8 {self.number(scope)}, 7")
            return self.value(f"getelementptr i8, ptr @k, i8 {index}")
        base, choice = rng.choice(scope.bases), rng.random()
        if choice < 0.4:
            return base
        index = str(rng.choice([1, 2, 4, 12] + [-1, 16, 17] * self.is_wild))
        if choice < 0.7:
            index = self.number(scope)
            index = index if self.risks(0.5) else self.value(f"and i8 {index}, 7")
        flags = rng.choice(["", *GEP_FLAGS])
        scope.pointers.append(self.value(f"getelementptr {flags} i8, ptr {base}, i8 {index}"))
        return scope.pointers[-1]

    def condition(self, scope: Scope) -> str:
        predicate = self.rng.choice(PREDICATES)
        if self.risks(0.2):
            other = "null" if self.rng.random() < 0.3 else self.address(scope)
            return self.value(f"icmp {predicate} ptr {self.address(scope)}, {other}")
        return self.value(f"icmp {predicate} i8 {self.number(scope)}, {self.number(scope)}")

    def statements(self, scope: Scope, count: int, depth: int) -> None:
        simple = [self.compute, self.load, self.load, self.store, self.store, self.other]
        for _ in range(count):
            if depth and self.rng.random() < 0.3:
                self.rng.choice([self.branch, self.loop])(scope, depth - 1)
            else:
                (self.hazard if self.risks(0.15) else self.rng.choice(simple))(scope)

    def compute(self, scope: Scope) -> None:
        operator = self.rng.choice(OPERATORS)
        if self.risks(0.4):
            operator = self.rng.choice(["add nsw", "add nuw", "sub nsw", "shl", "udiv", "srem"])
        text = f"{operator} i8 {self.number(scope)}, {self.number(scope)}"
        scope.numbers.append(self.value(text))

    def load(self, scope: Scope) -> None:
        ty = self.rng.choice(["i8", "i8", "i8", "i16", "i32"])
        kind = "volatile " * self.risks(0.03)
        value = self.value(f"load {kind}{ty}, ptr {self.address(scope, reads=True)}, align 1")
        if ty != "i8":
            value = self.value(f"trunc {ty} {self.value(f'lshr {ty} {value}, 4')} to i8")
        scope.numbers.append(value)

    def store(self, scope: Scope) -> None:
        ty, value = self.rng.choice(["i8", "i8", "i8", "i16"]), self.number(scope)
        if ty != "i8":
            value = self.value(f"sext i8 {value} to {ty}")
        self.emit(f"store {ty} {value}, ptr {self.address(scope)}, align 1")

    def other(self, scope: Scope) -> None:
        at, number = self.address(scope), self.number(scope)
        length = self.rng.choice(["1", "2", "4", ""]) or self.value(f"and i8 {number}, 3")
        match self.rng.randrange(6):
            case 0:
                scope.numbers.append(self.value(f"call i8 @effect(i8 {number})"))
            case 1:
                self.emit(f"call void @touch(ptr {at})")
            case 2:
                scope.numbers.append(self.value(f"call i8 @peek(ptr {at})"))
            case 3:
                self.emit(f"call void @llvm.memset.p0.i8(ptr {at}, i8 {number}, i8 {length}, i1 0)")
            case 4:
                name = "memcpy" if self.risks(0.5) else "memmove"
                operands = f"ptr {at}, ptr {self.address(scope, reads=True)}, i8 {length}"
                self.emit(f"call void @llvm.{name}.p0.p0.i8({operands}, i1 0)")
            case _:
                operands = f"i1 {self.condition(scope)}, ptr {at}, ptr {self.address(scope)}"
                scope.pointers.append(self.value(f"select {operands}"))

    def hazard(self, scope: Scope) -> None:
        at = self.address(scope)
        match self.rng.randrange(8):
            case 0:
                self.emit(f"store ptr {self.address(scope)}, ptr {at}, align 1")
            case 1:
                scope.pointers.append(self.value(f"load ptr, ptr {at}, align 1"))
            case 2:
                scope.numbers.append(self.value(f"ptrtoint ptr {at} to i8"))
            case 3:
                scope.numbers.append(self.value(f"freeze i8 {self.number(scope)}"))
            case 4:
                self.emit(f"call void @llvm.assume(i1 {self.condition(scope)})")
            case 5:
                scope.pointers.append(self.value("call ptr @malloc(i64 4)"))
            case 6:
                self.emit(f"call void @free(ptr {at})")
            case _:
                scope.pointers.append(self.value(f"getelementptr inbounds i16, ptr {at}, i8 -1"))

    def branch(self, scope: Scope, depth: int) -> None:
        arms, join = [self.fresh("then"), self.fresh("else")], self.fresh("join")
        self.emit(f"br i1 {self.condition(scope)}, label %{arms[0]}, label %{arms[1]}")
        inputs = []
        for arm in arms:
            inner = scope.copy()
            self.start(arm)
            self.statements(inner, self.rng.randint(0, 2), depth)
            inputs.append(f"[ {self.number(inner)}, %{self.block} ]")
            self.emit(f"br label %{join}")
        self.start(join)
        scope.numbers.append(self.value(f"phi i8 {', '.join(inputs)}"))

    def loop(self, scope: Scope, depth: int) -> None:
        rng = self.rng
        head, body, done = (self.fresh(stem) for stem in ("head", "body", "done"))
        counter, total, step = (self.fresh(stem) for stem in ("%i", "%sum", "%next"))
        bound = rng.choice(["2", "12", "", ""]) or self.value(f"and i8 {self.number(scope)}, 15")
        bound = self.number(scope) if self.risks(0.4) else bound
        first, before = self.number(scope), self.block
        self.emit(f"br label %{head}")
        self.start(head)
        phis, inner = len(self.lines), scope.copy()
        inner.numbers += [total, counter]
        predicate, tests_first = "ne" if self.risks(0.2) else "ult", rng.random() < 0.6
        if tests_first:
            more = self.value(f"icmp {predicate} i8 {counter}, {bound}")
            self.emit(f"br i1 {more}, label %{body}, label %{done}")
            self.start(body)
        self.statements(inner, rng.randint(1, 3), depth)
        last = self.value(f"{rng.choice(OPERATORS)} i8 {total}, {inner.numbers[-1]}")
        self.emit(f"{step} = add {rng.choice(['', 'nuw', 'nsw'])} i8 {counter}, 1")
        if tests_first:
            self.emit(f"br label %{head}")
        else:
            more = self.value(f"icmp {predicate} i8 {step}, {bound}")
            self.emit(f"br i1 {more}, label %{head}, label %{done}")
        self.lines[phis:phis] = [
            f"  {counter} = phi i8 [ 0, %{before} ], [ {step}, %{self.block} ]",
            f"  {total} = phi i8 [ {first}, %{before} ], [ {last}, %{self.block} ]",
        ]
        self.start(done)
        scope.numbers.append(total if tests_first else last)


def mutated(function: str, rng: Random) -> str:
    """`function` with one small change. It may be invalid."""
    names = re.findall(r"%(?:[pqxy]\b|(?:v|i|sum|next)\d+)", function)

    def one_of(*choices: str) -> Callable[[re.Match[str]], str]:
        return lambda found: found.expand(rng.choice(choices))

    late = r"\g<0>  %late = icmp eq i8 \1, 9\n  call void @llvm.assume(i1 %late)\n"
    edits: list[tuple[str, Callable[[re.Match[str]], str]]] = [
        (r"^  (store|call|tail call) .*\n", one_of("", r"\g<0>\g<0>")),
        (r"^(  (?!br|ret).*\n)(  (?!br|ret).*\n)", one_of(r"\2\1")),
        (r"^(  br i1 .*\n\n?\S+:.*\n)(  (?!br|ret).*\n)", one_of(r"\2\1")),
        (r"^(  br label .*\n\n?\S+:.*\n(?:.* phi .*\n)*)(  (?!br|ret).*\n)", one_of(r"\2\1")),
        (r"^(  (?!br|ret).*\n)(  br .*\n\n?\S+:.*\n(?:.* phi .*\n)*)", one_of(r"\2\1")),
        (r"(?<=[ ])-?\d+(?=[,\n])", lambda it: str(int(it[0]) + rng.choice([-1, 1, 4]))),
        (r"(?<=, )%[\w.]+|(?<=i8 )%[\w.]+|(?<=ptr )%[\w.]+", one_of(*names)),
        (r"= (add|sub|mul|shl) ", one_of(r"= \1 nsw ", r"= \1 nuw ", "= or ")),
        (r"icmp \w+", one_of(*(f"icmp {it}" for it in PREDICATES))),
        (r"getelementptr", one_of(*(f"getelementptr {it}" for it in GEP_FLAGS))),
        (r"align 1", one_of("align 2", "align 4")),
        (r"load i8.*", one_of(r"\g<0>, !noundef !{}", r"\g<0>, !range !{i8 0, i8 100}")),
        (r"load ptr.*", one_of(r"\g<0>, !nonnull !{}", r"\g<0>, !dereferenceable !{i64 1}")),
        (r"(label %[\w.]+), (label %[\w.]+)", one_of(r"\2, \1")),
        (r"(?<=\()ptr |(?<=, )ptr (?=.*\))", one_of(*(f"ptr {it} " for it in POINTER_ATTRIBUTES))),
        (r" \{$", one_of(*(f" {it} {{" for it in FUNCTION_ATTRIBUTES))),
        (r"(call .*@(effect|touch).*\))", one_of(*(rf"\1 {it}" for it in FUNCTION_ATTRIBUTES[:8]))),
        (r"(?<=  )call ", one_of("tail call ")),
        (r"memmove", one_of("memcpy")),
        (r"freeze (i8 \S+)", one_of(r"add \1, 0")),
        (r"^  (%i\d+) = phi .*\n(?:.* phi .*\n)*", one_of(late.replace("eq", "ne"))),
        (
            r"^  store i8 \S+ (ptr \S+), .*\n",
            one_of(
                r"  store i8 5, \1\n\g<0>", r"\g<0>  %same = load i8, \1\n  store i8 %same, \1\n"
            ),
        ),
        (r"^  (?=ret|br)", one_of("  %extra = load i8, ptr %p\n  ", "  store i8 0, ptr @g\n  ")),
    ]
    while True:
        pattern, edit = rng.choice(edits)
        if places := list(re.finditer(pattern, function, re.MULTILINE)):
            place = rng.choice(places)
            return function[: place.start()] + edit(place) + function[place.end() :]
