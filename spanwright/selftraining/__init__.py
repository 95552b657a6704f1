"""Learning from unlabelled text, which a teacher labels."""
