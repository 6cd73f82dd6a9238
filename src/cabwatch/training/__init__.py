"""Building and training the networks. The only package that imports PyTorch."""
