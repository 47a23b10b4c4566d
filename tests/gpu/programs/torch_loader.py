"""Sums a data set on the GPU, with DataLoader workers that are started as the argument says."""

import json
import sys

import torch

if __name__ == "__main__":
    total = torch.zeros((), device="cuda")
    data = torch.utils.data.TensorDataset(torch.arange(640.0))
    loader = torch.utils.data.DataLoader(
        data, batch_size=16, num_workers=2, pin_memory=True, multiprocessing_context=sys.argv[1]
    )
    for (batch,) in loader:
        with torch.cuda.nvtx.range("batch"):
            total += batch.cuda(non_blocking=True).sum()
    print(json.dumps({"total": total.item()}))
