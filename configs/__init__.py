"""The shipped configs and samples. A package, so that a wheel carries them."""
