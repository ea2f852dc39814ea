"""A language model's tokens: training a tokenizer, and packing text into sequences of them."""

DEFAULT_VOCAB_SIZE, DEFAULT_LENGTH, DEFAULT_FILL = 16_000, 512, 0.9
SHORTEST_LENGTH = 8
