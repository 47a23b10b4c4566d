"""Trains GPT-2 on made-up tokens with an ordinary loop, and prints the time of a step."""

import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel

STEPS, WARM_UP, BATCH, LENGTH = 110, 10, 8, 128

torch.manual_seed(0)
config = GPT2Config()
with torch.device("cuda"):
    model = GPT2LMHeadModel(config)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
tokens = torch.randint(config.vocab_size, (STEPS * BATCH, LENGTH))
loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(tokens), batch_size=BATCH)

total_loss, began = 0.0, 0.0
for step, (batch,) in enumerate(loader):
    if step == WARM_UP:
        torch.cuda.synchronize()
        began = time.perf_counter()
    inputs = batch.cuda()
    loss = model(inputs, labels=inputs).loss
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    total_loss += loss.item()

torch.cuda.synchronize()
step_ms = 1000 * (time.perf_counter() - began) / (STEPS - WARM_UP)
print(f"{step_ms:.2f} ms a step, mean loss {total_loss / STEPS:.3f}")
