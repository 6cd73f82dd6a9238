"""The experiment of "Detecting Driver Drowsiness as an Anomaly Using LSTM Autoencoders", on any data set."""
