"""The LSTM autoencoder, for features of any kind."""

import torch
from torch import Tensor, nn


class LstmAutoencoder(nn.Module):
    """A two-layer encoder whose last state is fed to a two-layer decoder at every step.

    The decoder rebuilds the clip from its end backward. With `group` above 1 the LSTMs take that many
    steps at once, which makes a clip of one-number features that many times cheaper.
    """

    def __init__(self, features: int, hidden: int, group: int = 1) -> None:
        super().__init__()
        self.group = group
        self.encoder = nn.LSTM(features * group, hidden, num_layers=2)
        self.decoder = nn.LSTM(hidden, hidden, num_layers=2)
        self.readout = nn.Linear(hidden + 1, features * group, bias=False)
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(()))

    mean: Tensor
    spread: Tensor

    @torch.no_grad()
    def start_from(self, features: Tensor) -> None:
        """Standardise the input for these (frames, features), and begin by answering with their mean."""
        self.mean.copy_(features.mean(dim=0))
        self.spread.copy_(features.var(dim=0).mean().sqrt().clamp(min=1e-4))
        self.readout.weight.mul_(self.spread)
        self.readout.weight[:, -1] = self.mean.repeat(self.group)

    def states(self, clips: Tensor) -> Tensor:
        """(clips, steps, features) to the decoder's states in the clips' own order, each ending in a 1."""
        inputs = ((clips - self.mean) / self.spread).reshape(-1, clips.shape[1] // self.group, self.width)
        encoded, _ = self.encoder(inputs.transpose(0, 1))
        decoded, _ = self.decoder(encoded[-1:].expand_as(encoded))
        states = decoded.flip(0).transpose(0, 1)
        return torch.cat([states, torch.ones_like(states[:, :, :1])], dim=2)

    @property
    def width(self) -> int:
        return self.encoder.input_size

    def forward(self, clips: Tensor) -> Tensor:
        return self.readout(self.states(clips)).reshape(clips.shape)
