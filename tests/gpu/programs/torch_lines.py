"""PyTorch work at known lines. Each line marked `launches` issues GPU work, and no other in the loop does."""

import time

import torch


def load_batch():
    time.sleep(0.01)
    return torch.randn(128, 64)


model = torch.nn.Sequential(torch.nn.Linear(64, 256), torch.nn.GELU(), torch.nn.Linear(256, 10)).cuda()
optimizer = torch.optim.AdamW(model.parameters())
for _ in range(100):
    with torch.cuda.nvtx.range("step"):
        batch = load_batch().cuda()  # launches
        output = model(batch)  # launches
        loss = output.square().mean()  # launches
        optimizer.zero_grad()
        loss.backward()  # launches, mostly from the autograd thread
        optimizer.step()  # launches
        loss.item()  # launches
