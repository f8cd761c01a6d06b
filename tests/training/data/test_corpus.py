import pickle


def test_a_corpus_travels_to_a_reader_process_without_its_tokens(prepared):
    sent = pickle.dumps(prepared)
    assert len(sent) - len(pickle.dumps(prepared.tokenizer)) < prepared.train.codes.nbytes
    assert pickle.loads(sent).train[5].tolist() == prepared.train[5].tolist()
