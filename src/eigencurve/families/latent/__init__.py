"""Binary and count curves, as noisy views of a smooth Gaussian process."""
