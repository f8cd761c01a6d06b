def test_info(server, embedder, device):
    info = server.get("/info").json()
    assert (info["model_id"], info["device"]) == (embedder.model_id, device)
    assert info["model_type"] == {"embedding": {"pooling": "mean"}}
