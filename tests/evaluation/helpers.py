import json

from koelmo.evaluation.standard_sets import paths_of
from tests.running import koelmo
from tests.samples import WHEN, WHO, conllu, labelled, sentences, write_lines


def scores_of(tmp_path, *flags):
    koelmo("evaluate", *flags, "--json", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_bytes())["scores"]
    return {(s["measure"], f"{s['system']} {s['view']}".strip()): s for s in scores}


def uses_of_a_homonym():
    for text, sense in zip(*labelled(20, seed=2), strict=True):
        start = text.index("은행")
        yield {"word": "은행", "sense": sense, "text": text, "start": start, "end": start + 2}


def entity_lines(count):
    tags = dict.fromkeys(WHO, "B-PS") | dict.fromkeys(WHEN, "B-DT")
    for text in sentences(count):
        yield from (f"{word}\t{tags.get(word, 'O')}" for word in text.split())
        yield ""


def write_standard_sets(folder):
    """All but BEEP and KorSTS."""
    tables = [
        ["text\tlabel", *map("\t".join, zip(*labelled(30, seed), strict=True))] for seed in (0, 1)
    ]
    contents = {
        "homonyms": [map(json.dumps, uses_of_a_homonym())],
        "ynat": tables,
        "nsmc": tables,
        "ner": [entity_lines(20)],
        "pos": [conllu(20, seed) for seed in (0, 1)],
        "senses": [[json.dumps(use | {"entry": "71109"}) for use in uses_of_a_homonym()]],
    }
    for name, files in contents.items():
        for path, lines in zip(paths_of(name, folder), files, strict=True):
            path.parent.mkdir(exist_ok=True)
            write_lines(path, lines)
    return folder
