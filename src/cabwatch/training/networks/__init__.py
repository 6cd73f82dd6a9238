"""The networks, as plain PyTorch modules that read grey pictures with values from 0 to 255."""
