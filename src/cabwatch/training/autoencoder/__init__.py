"""Training the LSTM autoencoder, over eye signals or face features, and its face backbone."""
