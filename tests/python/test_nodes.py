import csv
import dataclasses
import io
import json
import pickle

import numpy as np
import onnx
import pandas as pd
import pytest

import shapecheck
from shapecheck import InputError, Tensor, Type, analyze
from support import CLASH, ENCODER, dense, parse

BRANCHES = """g (float[n, 4] x, bool c) => (y) {
    ["/block/act/Relu"] r = Relu(x)
    ["/block/Mul"] square = Mul(r, r)
    clipped = Clip(square, , top)
    [choose] y = If(c) <
        then_branch = t () => (a) { a = Transpose<perm = [0, 1]>(r) },
        else_branch = e () => (b) { b = Identity(clipped) }
    >
    top = Constant<value = float {6}>()
}"""


def test_nodes_come_in_an_order_in_which_they_can_run():
    analysis = analyze(parse(BRANCHES))
    assert [node.operator for node in analysis.nodes] == [
        "Relu",
        "Mul",
        "Constant",
        "Clip",
        "Transpose",
        "Identity",
        "If",
    ]
    _, square, top, clip, turn, _, choice = analysis.nodes
    assert (square.inputs, clip.inputs) == (("r", "r"), ("square", "", "top"))
    assert (turn.scope, turn.attributes) == (("choose:then_branch",), {"perm": (0, 1)})
    assert analysis[turn.outputs[0]] == analysis[turn.inputs[0]] == "float[n, 4]"
    assert choice.attributes == {"else_branch": None, "then_branch": None}
    assert np.asarray(top.attributes["value"]) == np.float32(6)
    assert repr(square) == "[/block/Mul] square = Mul(r, r)"
    assert pickle.loads(pickle.dumps(analysis.nodes)) == analysis.nodes


def test_a_value_knows_its_producer_and_its_users():
    analysis = analyze(parse(BRANCHES))
    assert [node.operator for node in analysis.users("r")] == ["Mul", "Transpose"]
    assert (analysis.users("y"), analysis.producer("x")) == ((), None)
    assert analysis.users("x") == (analysis.producer("r"),)
    assert analysis.producer("choose:then_branch > a").operator == "Transpose"
    with pytest.raises(KeyError, match="square"):
        analysis.users("sqare")


def test_a_module_has_the_nodes_of_those_inside_it():
    modules = analyze(parse(BRANCHES)).modules
    assert {name: [it.operator for it in nodes] for name, nodes in modules.items()} == {
        "/block": ["Relu", "Mul"],
        "/block/act": ["Relu"],
    }
    assert [node.module for node in modules["/block"]] == ["/block/act", "/block"]


def test_a_node_of_the_model_itself_has_no_module():
    model = dense()
    for node, scopes in zip(model.graph.node, ["['', 'fc', 'linear']", "['', 'cat']"], strict=True):
        node.metadata_props.add(key="pkg.torch.onnx.name_scopes", value=scopes)
        node.metadata_props.add(key="namespace", value=": __main__.Net/cat: aten.cat.default")
    assert [node.module for node in analyze(model).nodes] == ["fc", None]


def test_values_as_a_table():
    table = pd.DataFrame(analyze(dense()).records()).set_index("name")
    assert table.loc["y"].to_dict() | {"module": None} == {
        "role": "computed",
        "output": True,
        "type": "float[2*n, 32]",
        "elem": "float",
        "shape": ("2*n", "32"),
        "bytes": "256*n",
        "precision": "symbolic",
        "node": "Concat(y)",
        "operator": "Concat",
        "module": None,
    }
    pinned = pd.DataFrame(analyze(dense(), dims={"n": 2}).records())
    assert list(pinned["shape"]) == [(2, 64), (64, 32), (2, 32), (4, 32)]
    assert pinned.groupby("role")["bytes"].sum().to_dict() == {"computed": 768, "constant": 8192, "input": 512}


@pytest.mark.parametrize(
    ("graph", "of", "column", "expected"),
    [
        (BRANCHES, "nodes", "input_types", ("float[n, 4]", None, "float[]")),
        (ENCODER, "contract", "condition", "seq <= 512"),
        (CLASH, "diagnostics", "code", "shape-mismatch"),
        (CLASH, "values", "shape", None),
    ],
)
def test_records_are_plain(graph, of, column, expected):
    records = analyze(parse(graph), check=False).records(of)
    assert expected in list(pd.DataFrame(records)[column])
    assert len(json.loads(json.dumps(records))) == len(records)
    csv.DictWriter(io.StringIO(), records[0]).writerows(records)


def test_other_results_make_tables_too():
    analysis, cost = analyze(parse(BRANCHES)), shapecheck.cost(dense())
    assert list(pd.DataFrame(analysis.nodes)["operator"]) == [node.operator for node in analysis.nodes]
    assert pd.DataFrame(cost.records()).set_index("operator").loc["MatMul", "flops"] == "4096*n"
    assert pd.DataFrame(shapecheck.cost(dense(), dims={"n": 2}).records("module"))["flops"].sum() == 8192
    assert list(pd.DataFrame(cost.at(n=n) for n in (1, 2))["flops"]) == [4096, 8192]
    for refused in (lambda: analysis.records("value"), lambda: cost.records("layer")):
        with pytest.raises(InputError, match="there are records"):
            refused()


def test_operators():
    model = parse("g (float[n] x) => (y) { r = Relu(x)  y = my.Op(r) }")
    assert [(it.name, it.support) for it in shapecheck.operators(model)] == [("Relu", "built-in"), ("Op", "missing")]
    assert shapecheck.operators(model, rules={"my.Op": lambda node: None})[1].support == "custom"
    assert analyze(model).inexact == ("y",)
    known = {(it.domain, it.name): dataclasses.asdict(it) for it in shapecheck.known_operators()}
    assert known["ai.onnx", "Relu"]["has_rule"] and 14 in known["ai.onnx", "Relu"]["versions"]


CODES = [code for code in onnx.TensorProto.DataType.values() if code]


@pytest.mark.parametrize("code", CODES, ids=onnx.TensorProto.DataType.Name)
def test_every_element_type_has_the_dtype_that_onnx_gives_it(code):
    type, dtype = Type.tensor(code, [3]), onnx.helper.tensor_dtype_to_np_dtype(code)
    assert type.dtype == dtype == np.zeros(1, type).dtype

    array = np.array([b"a", b"", b"\xff"], object) if dtype.kind == "O" else np.array([1, 1, 1]).astype(dtype)
    editor = shapecheck.Editor.empty(25)
    editor.set_constant("c", array)
    editor.add_output("c")
    stored = editor.to_onnx().graph.initializer[0]
    assert stored.data_type == code
    assert list(stored.string_data or onnx.numpy_helper.to_array(stored)) == list(array)
    back = editor.analyze(check=False).tensor("c")
    assert back == Tensor(array) and back.numpy().dtype == dtype and list(back.numpy()) == list(array)


@pytest.mark.parametrize("text", ["?[n]", "seq(float[n])", "?"])
def test_no_dtype_is_made_up(text):
    with pytest.raises(InputError, match="element type"):
        np.zeros(1, Type(text).dtype)


def test_tensors_from_plain_values():
    made = [Tensor(it) for it in (1, [[1.5, 2]], [True], "a", [], np.arange(6, dtype=">i4").reshape(2, 3).T)]
    assert [(it.elem, it.shape) for it in made] == [
        ("int64", ()),
        ("float", (1, 2)),
        ("bool", (1,)),
        ("string", ()),
        ("int64", (0,)),
        ("int32", (3, 2)),
    ]
    assert made[-1].numpy().tolist() == [[0, 3], [1, 4], [2, 5]]
    assert Tensor([1, 2], "float16") == Tensor(np.float16([1, 2])) == Tensor(np.float64([1, 2]), "float16")
    for value, elem in [(300, "uint8"), (1.5, "int64"), (2**64, None), (["a", 1], None), (1, "string"), (1, "real")]:
        with pytest.raises(InputError):
            Tensor(value, elem)
