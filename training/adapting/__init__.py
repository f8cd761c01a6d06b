"""What `train --from` adds to a run: the new words of a field, and a measure of the gain."""
