"""Parts of earlier models that cannot be upgraded. They are frozen."""
