"""A language model's tokens: training a tokenizer, and packing text into sequences of them."""
