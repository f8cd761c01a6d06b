"""bilm-tf's two files with random weights, and their arithmetic written out in numpy."""

import json

import h5py
import numpy as np

SMALL_FILTERS = [[1, 4], [2, 6], [5, 8]]


def options(*, filters=SMALL_FILTERS, highways=2, activation="relu", characters=20, **lstm):
    cnn = {
        "embedding": {"dim": 4},
        "filters": filters,
        "n_highway": highways,
        "n_characters": 262,
        "max_characters_per_token": characters,
        "activation": activation,
    }
    usual = {"dim": 24, "projection_dim": 8, "n_layers": 2, "use_skip_connections": True}
    return {"char_cnn": cnn, "lstm": usual | {"cell_clip": 0.8, "proj_clip": 0.5} | lstm}


def cell_name(direction, layer):
    return f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"


def shapes(settings):
    cnn, lstm = settings["char_cnn"], settings["lstm"]
    dim, width, cells = cnn["embedding"]["dim"], lstm["projection_dim"], lstm["dim"]
    total = sum(count for _, count in cnn["filters"])
    found = {
        "char_embed": (261, dim),
        "CNN_proj/W_proj": (total, width),
        "CNN_proj/b_proj": (width,),
    }
    for k, (span, count) in enumerate(cnn["filters"]):
        found |= {f"CNN/W_cnn_{k}": (1, span, dim, count), f"CNN/b_cnn_{k}": (count,)}
    for k in range(cnn["n_highway"]):
        for part in ("carry", "transform"):
            found |= {f"CNN_high_{k}/W_{part}": (total, total), f"CNN_high_{k}/b_{part}": (total,)}
    for direction in range(2):
        for layer in range(lstm["n_layers"]):
            cell = cell_name(direction, layer)
            found[f"{cell}/W_0"] = (2 * width, 4 * cells)
            found |= {f"{cell}/B": (4 * cells,), f"{cell}/W_P_0": (cells, width)}
    return found


def write(folder, settings=None):
    settings, rng = settings or options(), np.random.default_rng(0)
    (folder / "options.json").write_text(json.dumps(settings))
    with h5py.File(folder / "weights.hdf5", "w") as file:
        for name, shape in shapes(settings).items():
            inputs = shape[-2] if len(shape) > 1 and name != "char_embed" else 2
            file[name] = rng.standard_normal(shape, np.float32) / np.float32(inputs**0.5)
    return folder / "options.json", folder / "weights.hdf5"


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def expected_layers(settings, weights, words):
    """(layers, words, dim) in float64."""
    with h5py.File(weights) as file:
        w = {name: file[name][()].astype(np.float64) for name in shapes(settings)}
    spelt = [[256], *(list(word.encode()) for word in words), [257]]
    tokens = np.array([_token(settings["char_cnn"], w, word) for word in spelt])
    forward = _stack(settings["lstm"], w, 0, tokens)
    backward = _stack(settings["lstm"], w, 1, tokens[::-1])[:, ::-1]
    return np.concatenate([forward, backward], axis=2)[:, 1:-1]


def _token(cnn, w, word):
    length = cnn["max_characters_per_token"]
    symbols = w["char_embed"][([258, *word[: length - 2], 259] + [260] * length)[:length]]
    pooled = []
    for k, (span, _) in enumerate(cnn["filters"]):
        kernel = w[f"CNN/W_cnn_{k}"][0]
        windows = [np.tensordot(symbols[at : at + span], kernel) for at in range(length - span + 1)]
        pooled.append(np.max(windows, axis=0) + w[f"CNN/b_cnn_{k}"])
    x = np.concatenate(pooled)
    x = np.tanh(x) if cnn["activation"] == "tanh" else x.clip(min=0)
    for name in (f"CNN_high_{k}" for k in range(cnn["n_highway"])):
        gate = sigmoid(x @ w[f"{name}/W_carry"] + w[f"{name}/b_carry"])
        transformed = (x @ w[f"{name}/W_transform"] + w[f"{name}/b_transform"]).clip(min=0)
        x = gate * transformed + (1 - gate) * x
    return x @ w["CNN_proj/W_proj"] + w["CNN_proj/b_proj"]


def _stack(lstm, w, direction, tokens):
    layers = [tokens]
    cell_limit, output_limit = lstm["cell_clip"] or np.inf, lstm["proj_clip"] or np.inf
    for layer in range(lstm["n_layers"]):
        name, outputs = cell_name(direction, layer), []
        c, h = np.zeros(lstm["dim"]), np.zeros(lstm["projection_dim"])
        for x in layers[-1]:
            i, g, f, o = np.split(np.concatenate([x, h]) @ w[f"{name}/W_0"] + w[f"{name}/B"], 4)
            c = (sigmoid(f + 1) * c + sigmoid(i) * np.tanh(g)).clip(-cell_limit, cell_limit)
            h = (sigmoid(o) * np.tanh(c) @ w[f"{name}/W_P_0"]).clip(-output_limit, output_limit)
            outputs.append(h + x if layer and lstm["use_skip_connections"] else h)
        layers.append(np.array(outputs))
    return np.array(layers)
