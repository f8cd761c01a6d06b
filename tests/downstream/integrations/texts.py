from hypothesis import strategies as st

CONTRACTED = [
    "의사다",
    "나야",
    "봐서",
    "했어욬ㅋㅋ",
    "생각지",
    "뭐였어",
    "거예요",
    "난",
    "줘",
    "누군지",
]
AWKWARD = [" ", " ", "  ", "\n", "\u3000", "\u200b", "\x1f", "😀", "𠮷", "\u1112\u1161\u11ab", "."]
KOREAN_AND_NOISE = st.lists(
    st.sampled_from(CONTRACTED) | st.sampled_from(AWKWARD) | st.characters(codec="utf-8"),
    max_size=12,
).map("".join)
