"""Recurrent networks and control flow, written with torch.nn."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from .exporters import Examples, dynamo, seeded, torchscript


class Tagger(nn.Module):
    """A bidirectional LSTM over sentences that are padded to one length."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(128, 24)
        self.lstm = nn.LSTM(24, 32, num_layers=2, bidirectional=True, batch_first=True)
        self.tag = nn.Linear(64, 9)

    def forward(self, tokens: Any, lengths: Any) -> Any:
        packed = nn.utils.rnn.pack_padded_sequence(self.embed(tokens), lengths, batch_first=True, enforce_sorted=False)
        states, _ = nn.utils.rnn.pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        return self.tag(states).log_softmax(-1)


class GreedyDecoder(nn.Module):
    """Attends to its input and shifts a new token into a window, eight times. This becomes a Loop."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(128, 24)
        self.step = nn.Linear(48, 24)
        self.choose = nn.Linear(24, 128)

    def forward(self, tokens: Any) -> Any:
        memory = self.embed(tokens)

        def write(at: Any, state: Any, window: Any) -> tuple[Any, Any, Any]:
            attention = torch.softmax(memory @ state.unsqueeze(2), 1)
            state = torch.tanh(self.step(torch.cat([(attention * memory).sum(1), self.embed(window[:, -1])], 1)))
            return at + 1, state, torch.cat([window[:, 1:], self.choose(state).argmax(1, keepdim=True)], 1)

        start = torch.tensor(0), memory.mean(1), tokens.clone()
        return torch.while_loop(lambda at, state, window: at < 8, write, start)[2]


class EarlyExit(nn.Module):
    """Skips its second block where the first is sure enough. This becomes an If."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(128, 24)
        self.first, self.second = (nn.Sequential(nn.Linear(24, 48), nn.GELU(), nn.Linear(48, 24)) for _ in range(2))
        self.classify = nn.Linear(24, 5)

    def forward(self, tokens: Any) -> Any:
        hidden = self.first(self.embed(tokens))
        return torch.cond(
            hidden[0, 0].mean() > 0,
            lambda hidden: self.classify(hidden),
            lambda hidden: self.classify(hidden + self.second(hidden)),
            (hidden,),
        )


def _tokens() -> Examples:
    return {"tokens": (torch.ones(2, 9, dtype=torch.int64), {0: "batch", 1: "seq"})}


def lstm_tagger(path: Path) -> None:
    torchscript(seeded(Tagger), _tokens() | {"lengths": (torch.tensor([9, 4]), {0: "batch"})}, path)


def decoding_loop(path: Path) -> None:
    dynamo(seeded(GreedyDecoder), _tokens(), path)


def early_exit(path: Path) -> None:
    dynamo(seeded(EarlyExit), _tokens(), path)
