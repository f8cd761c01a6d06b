from recipes.graphs import written_graphs


def test_the_stored_graphs_are_current():
    """The traced ones are checked against torch at every export."""
    for path, graph in written_graphs().items():
        assert path.read_bytes() == graph.SerializeToString()
