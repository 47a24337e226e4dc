"""Compiles one Triton kernel ahead of time, which needs no GPU.

Usage: kernels.py GPU KERNEL ELEMENT SIZE OUTPUT

Writes the code object to OUTPUT, and prints the work-items and LDS bytes of a group.
"""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

# On gfx942 Triton would otherwise cut single precision to 10 bits.
EXACT = tl.constexpr("ieee")


@triton.jit
def product(
    a: tl.tensor, b: tl.tensor, out: tl.tensor, n: tl.tensor, SIZE: tl.constexpr
) -> None:
    """Multiplies two n by n matrices. A group computes a tile of SIZE by SIZE."""
    rows = tl.program_id(0) * SIZE + tl.arange(0, SIZE)[:, None]
    columns = tl.program_id(1) * SIZE + tl.arange(0, SIZE)[None, :]
    is_integer: tl.constexpr = a.dtype.element_ty.is_int()
    total = tl.zeros((SIZE, SIZE), tl.int32 if is_integer else tl.float32)
    for start in range(0, n, SIZE):
        k = start + tl.arange(0, SIZE)
        across, down = k[None, :], k[:, None]
        left = tl.load(a + rows * n + across, (rows < n) & (across < n), 0.0)
        right = tl.load(b + down * n + columns, (down < n) & (columns < n), 0.0)
        total = tl.dot(left, right, total, EXACT, out_dtype=total.dtype)
    tl.store(out + rows * n + columns, total, (rows < n) & (columns < n))


@triton.jit
def attention(
    a: tl.tensor, b: tl.tensor, out: tl.tensor, n: tl.tensor, SIZE: tl.constexpr
) -> None:
    """Causal attention of n tokens with SIZE features, with a running softmax.

    `a` has the queries. `b` has the keys, and then the values.
    """
    rows = tl.program_id(0) * SIZE + tl.arange(0, SIZE)[:, None]
    features = tl.arange(0, SIZE)[None, :]
    queries = tl.load(a + rows * SIZE + features, rows < n, 0.0)
    highest = tl.full((SIZE, 1), float("-inf"), tl.float32)
    weight = tl.zeros((SIZE, 1), tl.float32)
    total = tl.zeros((SIZE, SIZE), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * SIZE, SIZE):
        tokens = start + tl.arange(0, SIZE)
        down = tokens[:, None]
        keys = tl.load(b + down * SIZE + features, down < n, 0.0)
        values = tl.load(b + (n + down) * SIZE + features, down < n, 0.0)
        scores = tl.dot(queries, tl.trans(keys), None, EXACT) / SIZE**0.5
        scores = tl.where(tokens[None, :] <= rows, scores, float("-inf"))
        higher = tl.maximum(highest, tl.max(scores, 1, keep_dims=True))
        weights, fade = tl.exp(scores - higher), tl.exp(highest - higher)
        weight = weight * fade + tl.sum(weights, 1, keep_dims=True)
        total = tl.dot(weights.to(values.dtype), values, total * fade, EXACT)
        highest = higher
    tl.store(out + rows * SIZE + features, total / weight, rows < n)


def main(gpu: str, kernel: str, element: str, size: str, output: str) -> None:
    types = {"a": f"*{element}", "b": f"*{element}", "out": "*fp32", "n": "i32"}
    source = ASTSource(
        {"product": product, "attention": attention}[kernel],
        signature=types | {"SIZE": "constexpr"},
        constexprs={"SIZE": int(size)},
        # As Triton does for aligned arguments. It then widens and pipelines the loads.
        attrs={(index,): [["tt.divisibility", 16]] for index in range(len(types))},
    )
    lanes = 64 if gpu.startswith("gfx9") else 32
    compiled = triton.compile(source, GPUTarget("hip", gpu, lanes))
    Path(output).write_bytes(compiled.asm["hsaco"])
    print(compiled.metadata.num_warps * lanes, compiled.metadata.shared)


if __name__ == "__main__":
    main(*sys.argv[1:])
