"""Made-up Korean text: enough for a tiny model to learn two senses of 은행."""

import random

WHO = ["그는", "나는", "친구가", "어머니는", "학생이", "우리는", "아이가", "선생님은"]
WHEN = ["어제", "오늘", "아침에", "주말에", "저녁에", "작년에"]
MONEY = ["대출", "예금", "이자", "계좌", "금리", "통장", "현금", "수표"]
NUTS = ["열매", "껍질", "나무", "가을", "낙엽", "씨앗", "단풍", "가지"]
AWKWARD = [
    "그는 은행에 갔다",
    "배",
    "Hello, wörld! 🙂 👨‍👩‍👧 漢字 ㅋㅋㅋ",
    "  앞뒤에   공백  ",
    "줄\n바꿈\t탭",
    "똠뷁꿿 1999년 3.14",
]


def money_sentence(rng):
    a, b = rng.sample(MONEY, 2)
    return f"{rng.choice(WHO)} {rng.choice(WHEN)} 은행에서 {a} 문제와 {b} 상담을 했다."


def nut_sentence(rng):
    a, b = rng.sample(NUTS, 2)
    return f"{rng.choice(WHO)} {rng.choice(WHEN)} {a} 옆에서 은행을 주워 {b} 위에 놓았다."


def labelled(count, seed=0):
    rng = random.Random(seed)
    makers = [("money", money_sentence), ("nut", nut_sentence)]
    rows = [(make(rng), label) for label, make in (makers[n % 2] for n in range(count))]
    return [text for text, _ in rows], [label for _, label in rows]


def sentences(count, seed=0):
    return labelled(count, seed)[0]


def write_lines(path, lines, encoding="utf-8"):
    path.write_bytes("".join(f"{line}\n" for line in lines).encode(encoding))
    return path


def write_sense_uses(path, word, texts, senses):
    rows = [
        f"{word}\t{sense}\t{text}\t{(start := text.index(word))}\t{start + len(word)}"
        for text, sense in zip(texts, senses, strict=True)
    ]
    return write_lines(path, ["word\tsense\ttext\tstart\tend", *rows])


def conllu(count, seed=0):
    """A word's tag follows from its last letters."""
    blocks = []
    for number, text in enumerate(sentences(count, seed)):
        words = text.replace(".", " .").split()
        tags = [{".": "PUNCT", "다": "VERB", "서": "ADV"}.get(w[-1], "NOUN") for w in words]
        rows = [
            "\t".join([str(n), word, "_", tag, *"______"])
            for n, (word, tag) in enumerate(zip(words, tags, strict=True), 1)
        ]
        blocks.append("\n".join([f"# sent_id = s{number}", *rows, ""]))
    return blocks
