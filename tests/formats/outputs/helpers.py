import pyarrow as pa

from koelmo.formats.outputs.layout import Chunk, Layout


def written(writer_class, folder, values, name="value"):
    """The path of an output whose one kept column holds `values`."""
    rows = range(len(values))
    layout = Layout({}, len(rows), {name: pa.string()}, {}, vectors=None, reports_errors=False)
    writer = writer_class(folder, layout)
    writer.restore({})
    writer.append(Chunk(rows, [""] * len(rows), [values], [None] * len(rows), [{}] * len(rows)))
    return writer.finish()
