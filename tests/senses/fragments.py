"""Texts for property tests: real Korean fragments, among emoji, jamo and control characters."""

from hypothesis import strategies as st

_KOREAN = "은행 배가 배를 썼다 놨다 먹으래 할 수도 사는 주무세요 업써요"
_KOREAN += " 발이 넓다 하 했 정 책 政府가 (銀杏)"
_ODD = [*" .\n\r\t#?🙂aㅋ1\u200b\u1161\u1100\x00\x1b\ufeff", "👨‍👩‍👧", "\u1107\u1162", "1. "]
TEXTS = st.lists(st.sampled_from([*_KOREAN.split(), *_ODD, " ", " "]), max_size=10).map("".join)
