from numpy.testing import assert_allclose

TEXT = "친구가 은행에서 대출 상담을 했다"


def close(actual, expected):
    assert_allclose(actual, expected, atol=1e-4, rtol=0)
