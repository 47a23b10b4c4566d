"""Compiled PyTorch work at known lines. Its backward pass is Python code on the autograd thread."""

import torch

layers = torch.nn.Sequential(torch.nn.Linear(64, 256), torch.nn.GELU(), torch.nn.Linear(256, 16)).cuda()
model = torch.compile(layers, mode="reduce-overhead")
batch, gradient = torch.randn(128, 64, device="cuda"), torch.ones(128, 16, device="cuda")
for _ in range(100):
    output = model(batch)  # launches
    output.backward(gradient)  # launches
    layers.zero_grad()
torch.cuda.synchronize()
