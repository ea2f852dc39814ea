"""Train a tokenizer and a few steps of a small masked language model on a corpus.

pip install ".[torch]" datasets transformers
python examples/pretrain.py corpus model
"""

import sys

import torch
from datasets import load_dataset
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors, trainers
from transformers import BertConfig, BertForMaskedLM, DataCollatorForLanguageModeling, PreTrainedTokenizerFast

SPECIAL = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
STEPS, BATCH_SIZE, LENGTH = 30, 16, 128


def train_tokenizer(sentences: list[str]) -> PreTrainedTokenizerFast:
    # No normaliser: the corpus is normalised, and BERT's default would strip the vowels as accents.
    tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
    syllables = pre_tokenizers.Split(Regex("[་།]"), "merged_with_previous")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), syllables])
    trainer = trainers.BpeTrainer(vocab_size=8000, special_tokens=list(SPECIAL.values()), show_progress=False)
    tokenizer.train_from_iterator(sentences, trainer)
    edges = [(token, tokenizer.token_to_id(token)) for token in ("[CLS]", "[SEP]")]
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", special_tokens=edges)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **SPECIAL)


def main(corpus: str, output: str) -> None:
    torch.manual_seed(0)
    sentences = list(load_dataset(corpus, "sentences", split="train")["text"])
    tokenizer = train_tokenizer(sentences)
    shape = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 256}
    model = BertForMaskedLM(BertConfig(vocab_size=len(tokenizer), max_position_embeddings=LENGTH, **shape))
    mask = DataCollatorForLanguageModeling(tokenizer)
    optimiser = torch.optim.AdamW(model.parameters(), 3e-3)
    for step in range(1, STEPS + 1):
        chosen = torch.randint(len(sentences), (BATCH_SIZE,)).tolist()
        loss = model(**mask([tokenizer(sentences[row], truncation=True, max_length=LENGTH) for row in chosen])).loss
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        print(f"step {step} loss {loss.item():.3f}")
    tokenizer.save_pretrained(output)
    model.save_pretrained(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
