"""Writes `gather.onnx`, which is stored so that serving need not import onnx.

After a change, run `python -m koelmo.model.runtime.gather_graph`.
"""

from onnx import ModelProto, TensorProto, helper

from koelmo.model.runtime.operations import GATHER_GRAPH


def gather_graph() -> ModelProto:
    """`gathered = table[rows]`."""
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "rows"], ["gathered"])],
        "gather",
        [
            helper.make_tensor_value_info("table", TensorProto.FLOAT, ["entries", "width"]),
            helper.make_tensor_value_info("rows", TensorProto.INT64, ["count"]),
        ],
        [helper.make_tensor_value_info("gathered", TensorProto.FLOAT, ["count", "width"])],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)


if __name__ == "__main__":
    GATHER_GRAPH.write_bytes(gather_graph().SerializeToString())
