"""Writes a BERT of random weights, whose vocabulary is the words given after the folder."""

import sys

import torch
from tokenizers import BertWordPieceTokenizer
from transformers import BertConfig, BertModel

folder, words = sys.argv[1], ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sys.argv[2:]]
torch.manual_seed(1)
shape = BertConfig(len(words), hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64)
BertModel(shape).save_pretrained(folder)
BertWordPieceTokenizer({word: i for i, word in enumerate(words)}).save(f"{folder}/tokenizer.json")
