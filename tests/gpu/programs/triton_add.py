"""A Triton kernel that waits for memory, among PyTorch's own kernels."""

import torch
import triton
import triton.language as tl


@triton.jit
def triton_add(a, b, c, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(c + offsets, tl.load(a + offsets) + tl.load(b + offsets))  # stall: memory


COUNT, BLOCK = 1 << 25, 1024
a, b = torch.rand(COUNT, device="cuda"), torch.rand(COUNT, device="cuda")
c = torch.empty_like(a)
matrix = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
for _ in range(200):
    triton_add[(COUNT // BLOCK,)](a, b, c, BLOCK=BLOCK)
    torch.softmax(matrix @ matrix, 1)
assert torch.equal(c, a + b)
