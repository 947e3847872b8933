"""Modules of any size for `speed_figures.py`. Constants differ, so that no search is shared."""

from collections.abc import Iterable


def function(header: str, lines: Iterable[str]) -> str:
    return "\n".join([f"define {header} {{", *lines, "}", "declare i32 @next(i32)\n"])


def functions(count: int) -> str:
    return "".join(
        f"""define i32 @f{at}(i32 %x) {{
  %m = call i32 @llvm.umin.i32(i32 %x, i32 {at + 2})
  %r = sub i32 %x, %m
  ret i32 %r
}}
"""
        for at in range(count)
    )


def blocks(count: int) -> str:
    body = (
        f"""b{at}:
  %x{at} = load volatile i32, ptr %p
  %a{at} = xor i32 %x{at}, {1001 + 2 * at}
  %m{at} = call i32 @llvm.umin.i32(i32 %v{at}, i32 %a{at})
  %d{at} = sub i32 %v{at}, %m{at}
  %v{at + 1} = call i32 @next(i32 %d{at})
  %c{at} = icmp ult i32 %v{at + 1}, {1001 + 2 * at}
  br i1 %c{at}, label %out, label %b{at + 1}"""
        for at in range(count)
    )
    end = [f"b{count}:", "  ret i32 1", "out:", "  ret i32 0"]
    return function("i32 @f(ptr %p, i32 %v0)", ["  br label %b0", *body, *end])


def cases(count: int) -> str:
    labels = " ".join(f"i32 {3 * at}, label %c{at}" for at in range(count))
    body = (
        f"""c{at}:
  %a{at} = add i32 %x, %y
  %b{at} = mul i32 %a{at}, {at + 3}
  %d{at} = call i32 @next(i32 %b{at})
  br label %end"""
        for at in range(count)
    )
    values = ", ".join(f"[ %d{at}, %c{at} ]" for at in range(count))
    end = ["end:", f"  %r = phi i32 [ 0, %entry ], {values}", "  ret i32 %r"]
    start = ["entry:", f"  switch i32 %x, label %end [ {labels} ]"]
    return function("i32 @f(i32 %x, i32 %y)", [*start, *body, *end])


def stores(count: int) -> str:
    body = (
        f"""  %p{at} = getelementptr inbounds i8, ptr %p, i64 {4 * at}
  %q{at} = getelementptr inbounds i8, ptr %q, i64 {8 * at}
  %l{at} = load i32, ptr %q{at}
  %v{at} = add i32 %l{at}, %x
  store i32 %v{at}, ptr %p{at}"""
        for at in range(count)
    )
    return function("void @f(ptr %p, ptr noalias %q, i32 %x)", [*body, "  ret void"])


KIND_TO_MODULE = {it.__name__: it for it in (functions, blocks, cases, stores)}
