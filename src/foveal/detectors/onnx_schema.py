"""The fields of ONNX's format that describe a model, as a protobuf message.

The `onnx` package has them all, but importing it takes longer than the rest of a start. Protobuf
skips the fields that aren't declared here, and the format never renumbers one.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Field = descriptor_pb2.FieldDescriptorProto
ONE, MANY = Field.LABEL_OPTIONAL, Field.LABEL_REPEATED
SCALARS = {"string": Field.TYPE_STRING, "int": Field.TYPE_INT64}

#: Each message's fields, by their names in `onnx.proto`: number, count and type.
MESSAGES = {
    "Model": {"graph": (7, ONE, "Graph"), "metadata_props": (14, MANY, "Entry")},
    "Entry": {"key": (1, ONE, "string"), "value": (2, ONE, "string")},
    "Graph": {
        "node": (1, MANY, "Node"),
        "initializer": (5, MANY, "Tensor"),
        "input": (11, MANY, "ValueInfo"),
        "output": (12, MANY, "ValueInfo"),
    },
    "Node": {"op_type": (4, ONE, "string")},
    "Tensor": {"dims": (1, MANY, "int"), "name": (8, ONE, "string")},
    "ValueInfo": {"name": (1, ONE, "string"), "type": (2, ONE, "Type")},
    "Type": {"tensor_type": (1, ONE, "TensorType")},
    "TensorType": {"elem_type": (1, ONE, "int"), "shape": (2, ONE, "Shape")},
    "Shape": {"dim": (1, MANY, "Dimension")},
    "Dimension": {"dim_value": (1, ONE, "int")},
}


def _model_class() -> Any:
    schema = descriptor_pb2.FileDescriptorProto(name="onnx_schema")
    for message_name, fields in MESSAGES.items():
        message = schema.message_type.add(name=message_name)
        for name, (number, count, kind) in fields.items():
            field = message.field.add(name=name, number=number, label=count)
            if kind in SCALARS:
                field.type = SCALARS[kind]
            else:
                field.type, field.type_name = Field.TYPE_MESSAGE, f".{kind}"
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


ModelProto = _model_class()
