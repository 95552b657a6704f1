"""What happens around training: checkpoints, history and progress."""
