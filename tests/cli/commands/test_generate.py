def test_generate_follows_the_corpus_and_the_seed(tiny, printed):
    command = ["generate", "나는 오늘 은행에서", "--model", tiny]
    assert printed(*command, "--temperature", 0)[0].endswith("상담을 했다.")
    texts = [printed(*command, "--seed", seed, "--temperature", 1.5) for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]
