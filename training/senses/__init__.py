"""The last step of a run with `--senses`: the joint layer's sense prototypes."""
