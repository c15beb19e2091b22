"""What a field's values look like: value types, tokens, the DataPro learner, and data prototypes."""
