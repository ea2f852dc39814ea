"""Train a small masked language model on the folder that `tsheg tokenize` wrote.

pip install ".[tokenize,torch]" datasets
python examples/pretrain.py tokens model [STEPS]
"""

import sys
from pathlib import Path

import torch
from datasets import load_dataset
from torch.utils.data import DataLoader, RandomSampler
from transformers import AutoTokenizer, ModernBertConfig, ModernBertForMaskedLM, get_linear_schedule_with_warmup

from tsheg.masking import MaskingCollator

# Small enough for a laptop. On a GPU, try 512, 8, 8 and 1024, and tens of thousands of steps at a lower rate.
SHAPE = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 256}
BATCH_SIZE, LEARNING_RATE = 8, 3e-3


def main(folder: str, output: str, steps: int = 300) -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer, sequences = AutoTokenizer.from_pretrained(folder), load_dataset(folder, split="train")
    special = {
        f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("pad", "bos", "eos", "cls", "sep")
    }
    config = ModernBertConfig(vocab_size=len(tokenizer), sparse_prediction=True, **SHAPE, **special)
    model = ModernBertForMaskedLM(config).to(device)
    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE)
    schedule = get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
    sampler = RandomSampler(sequences, num_samples=steps * BATCH_SIZE)
    batches = DataLoader(sequences, BATCH_SIZE, sampler=sampler, collate_fn=MaskingCollator(tokenizer))
    for step, batch in enumerate(batches, 1):
        loss = model(**{name: values.to(device) for name, values in batch.items()}).loss
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 10 == 0:
            print(f"step {step} loss {loss.item():.3f}", flush=True)
    tokenizer.save_pretrained(output)
    model.save_pretrained(output)
    print(f"saved to {output}", file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or not Path(sys.argv[1], "tokenizer.json").exists():
        sys.exit(__doc__)
    main(*sys.argv[1:3], *map(int, sys.argv[3:]))
