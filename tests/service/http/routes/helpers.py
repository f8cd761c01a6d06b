import pytest

TEXTS = ["그는 은행에 갔다", "🙂 배를 탔다"]
TASK_TEXTS = ["그는 은행에서 대출을 받았다", "", '가을에 "은행" 열매를 주웠다']


def approximately(value):
    """JSON whose floats may differ a little, at any depth."""
    if isinstance(value, dict):
        return {key: approximately(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(approximately, value))
    return pytest.approx(value, abs=2e-3) if isinstance(value, float) else value
