"""What a model of format version 1 left unsaid."""

from typing import Any

# Format version 1 did not record these settings, and all its models used these values. They are a
# record of the past: never change them. New models take theirs from `koelmo.training.recipe`.
VERSION_1_SETTINGS: dict[str, Any] = {
    "layer_norm_epsilon": 1e-5,
    "int8_weight_limit": 63,
    "int8_input_bound": None,
    "prototypes": 0,
    "joint": {
        "other_side_weight": 0.7,
        "attention_weight": 0.5,
        "attention_sharpness": 8.0,
        "same_word_cosine": 0.99,
        "topic_weight": 0.4,
        "topic_decay_per_token": 0.9,
        "topic_quantisation_step": 0.335,
        "identity_share": 0.5,
        "squared_length_per_width": 0.5,
        "norm_smoothing": 0.01,
    },
}


def with_settings(network: dict[str, Any]) -> dict[str, Any]:
    """A stored network's config, as it would be written today."""
    return network | VERSION_1_SETTINGS if network["kind"] == "koelmo" else network
