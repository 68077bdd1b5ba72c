import copy
import dataclasses

import numpy as np
import onnx
import onnxruntime
import pytest

import shapecheck
from shapecheck import Editor, InputError, ModelError, Operation, Type, analyze
from support import dense, parse


def run(model, **feeds):
    onnx.checker.check_model(model, full_check=True)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)


def test_a_model_from_nothing_runs():
    editor, weights = Editor.empty(21), np.arange(6, dtype=np.float32).reshape(2, 3)
    editor.add_input("x", "float[n, 2]")
    editor.set_constant("w", weights)
    editor.add(Operation("MatMul", ["x", "w"], "product"))
    editor.add(Operation("LeakyRelu", "product", "y", {"alpha": 0.5}, name="leak"))
    editor.add_output("y")
    assert (editor.inputs, editor.outputs, editor.analyze()["y"]) == (("x",), ("y",), "float[n, 3]")
    x = np.float32([[1, -1]])
    np.testing.assert_array_equal(run(editor.to_onnx(), x=x)[0], x @ weights / 2)


def test_types_follow_the_edits_and_the_original_stays():
    analysis = analyze(analyze(dense()).to_onnx())
    editor = analysis.edit()
    editor.add(Operation("Transpose", "p", "turned", {"perm": [1, 0]}))
    editor.rewire("p", "turned")
    editor.set_input_type("x", Type("float[rows, 64]"))
    assert editor.analyze(strict=True)["y"] == "float[64, rows]"
    editor.set_attribute(analysis.producer("y"), "axis", 1)
    editor.rename("y", "z")
    assert editor.analyze(strict=True)["z"] == "float[32, 2*rows]"
    assert (editor.use_count("turned"), editor.operation("z").attributes) == (2, {"axis": 1})
    editor.set_input("z", 0, "p")
    editor.set_input("z", 1, "p")
    editor.remove_unused()
    assert [it.operator for it in editor.operations] == ["MatMul", "Concat"]
    assert analysis["y"] == analyze(analysis.to_onnx())["y"] == "float[2*n, 32]"


def test_the_interface():
    editor = Editor(dense())
    editor.add_output("p")
    editor.remove_output("y")
    editor.remove("y")
    editor.add_input("w", "float[64, 32]")
    assert (editor.inputs, editor.outputs, len(editor.operations)) == (("x", "w"), ("p",), 1)
    editor.remove_input("w")
    editor.set_opset("", 13)
    assert editor.inputs == ("x",) and onnx.helper.make_opsetid("", 13) in editor.to_onnx().opset_import
    assert editor.fresh_name("p") not in ("p", editor.fresh_name("p"))


def test_every_kind_of_attribute_comes_back_as_it_was():
    node = onnx.helper.make_node(
        "Op",
        ["x", ""],
        ["y"],
        "named",
        domain="my",
        i=1,
        f=0.1,
        s="é",
        raw=b"\xff",
        ints=[1],
        floats=[1.0],
        words=["a"],
    )
    kinds = onnx.AttributeProto
    node.attribute.extend(
        [
            onnx.helper.make_attribute("t", onnx.numpy_helper.from_array(np.float16([[1, 2]]))),
            onnx.helper.make_attribute("type", onnx.helper.make_tensor_type_proto(1, ["k", 2])),
            *(
                onnx.helper.make_attribute(f"no{it}", [], attr_type=it)
                for it in (kinds.INTS, kinds.FLOATS, kinds.STRINGS)
            ),
        ]
    )
    model = parse("g (float[n] x) => (y) { y = my.Op(x) }")
    model.graph.node[0].CopyFrom(node)

    def values(node):
        plain = {it.name: (it.type, onnx.helper.get_attribute_value(it)) for it in node.attribute if it.name != "t"}
        tensor = next(onnx.numpy_helper.to_array(it.t) for it in node.attribute if it.name == "t")
        return node.name, node.domain, node.input, plain, tensor.dtype, tensor.tolist()

    editor = Editor(model)
    for operation in (editor.operation("y"), analyze(model).nodes[0]):
        editor.replace(operation, operation)
        assert values(editor.to_onnx().graph.node[0]) == values(node)
    editor.replace("y", dataclasses.replace(editor.operation("y"), operator="Other"))
    editor.remove_attribute("y", "t")
    editor.declare("y", "float[n, 2]")
    assert (editor.operation("y").operator, editor.analyze()["y"]) == ("Other", "float[n, 2]")
    assert "t" not in editor.operation("y").attributes


def test_subgraphs_and_functions():
    editor = Editor(parse("g (float[n] x, bool c) => (z) { r = Relu(x)  z = Neg(r) }"))
    assert editor.fuse(["r", editor.operation("z")], "my", "Both").inputs == ("x",)
    with editor.function("z"):
        editor.replace("z", Operation("Abs", "r", "z"))
    editor.add(Operation("If", "c", "y"))
    for branch, operation in [("then_branch", Operation("Neg", "z", "a")), ("else_branch", Operation("Neg", "x", "b"))]:
        with editor.subgraph("y", branch):
            editor.add(operation)
            editor.add_output(operation.outputs[0])
    editor.add_output("y")
    z, y = run(editor.to_onnx(), x=np.float32([-1, 2]), c=np.array(True))
    assert (z.tolist(), y.tolist()) == ([0, 2], [0, -2])
    with pytest.raises(KeyError), editor.subgraph("y", "then_branch"):
        editor.remove("missing")
    assert editor.outputs == ("z", "y")


@pytest.mark.parametrize(
    ("edit", "error", "words"),
    [
        (lambda it: it.add(Operation("Relu", "nope", "q")), KeyError, "nope"),
        (lambda it: it.add(Operation("Relu", "x", "p")), InputError, "`p`"),
        (lambda it: it.add(onnx.helper.make_node("Relu", ["x"], ["q"])), TypeError, "NodeProto"),
        (lambda it: it.remove("x"), InputError, "no node"),
        (lambda it: it.remove(Operation("Relu", "x", [])), InputError, "no output"),
        (lambda it: it.set_input("y", -1, "x"), InputError, "negative"),
        (lambda it: it.set_attribute("y", "axis", 2**63), InputError, "64 bits"),
        (lambda it: it.set_attribute("y", "axis", {}), TypeError, "axis"),
        (lambda it: it.set_attribute("y", "body", None), InputError, "does not hold its value"),
        (lambda it: it.add_input("q", "float[n"), InputError, "float"),
    ],
)
def test_a_refused_edit_changes_nothing(edit, error, words):
    editor = Editor(dense())
    before = editor.to_bytes()
    with pytest.raises(error, match=words):
        edit(editor)
    assert editor.to_bytes() == before


def test_saving_takes_the_data_along_and_refuses_a_model_in_error(tmp_path):
    (tmp_path / "out").mkdir()
    onnx.save(dense(), tmp_path / "m.onnx", save_as_external_data=True)
    editor = Editor(tmp_path / "m.onnx")
    assert editor.save(tmp_path / "out/m.onnx")["y"] == "float[2*n, 32]"
    assert onnx.load(tmp_path / "out/m.onnx").graph.initializer[0].raw_data == dense().graph.initializer[0].raw_data
    editor.set_input_type("x", "float[n, 63]")
    with pytest.raises(ModelError, match="63"):
        editor.save(tmp_path / "bad.onnx")
    assert not (tmp_path / "bad.onnx").exists()
    assert not editor.save(tmp_path / "bad.onnx", check=False).is_consistent and (tmp_path / "bad.onnx").exists()


def test_results_are_models_too():
    editor = Editor(shapecheck.fold(dense(), dims={"n": 1}))
    editor.replace("y", Operation("Relu", "p", "y"))
    relaxed = shapecheck.relax(editor)
    assert analyze(shapecheck.simplify(relaxed))["y"] == "float[batch, 32]"


def test_a_node_alone():
    inferred = Operation("Reshape", ["x", "to"], "y").infer(21, {"x": "float[n, k]", "to": [0, -1, 4]})
    assert inferred.outputs == ("float[n, k//4, 4]",)
    assert "k % 4 == 0" in [clause.condition for clause in inferred.requirements]
    assert Operation("Add", ["a", "b"], "c").infer(21, {"a": "float[2]", "b": np.zeros(3, "f")}).diagnostics


@pytest.mark.parametrize("operation", [Operation("Softmx", "p", "y"), Operation("Softmax", "p", "y", {"axsi": 0})])
def test_a_misspelling_is_not_saved(operation, tmp_path):
    editor = Editor(dense())
    editor.replace("y", operation)
    with pytest.raises(ModelError, match=r"Softmx|axsi"):
        editor.save(tmp_path / "m.onnx")


def test_a_copy_goes_its_own_way():
    editor = Editor(dense())
    copy.copy(editor).rename("y", "z")
    assert editor.outputs == ("y",)


def test_what_an_analysis_gives_can_be_passed_to_an_editor():
    editor = Editor(dense())
    editor.fuse(editor.operation("p"), "my", "Dense")
    analysis = editor.analyze()
    inner, columns = analysis.nodes[-1], analysis["y"].shape[1]
    with editor.function("p"):
        editor.replace(inner, dataclasses.replace(inner, operator="Gemm"))
    editor.set_constant("to", [-1, columns // 2])
    editor.add(Operation("Reshape", ["y", "to"], "halves"))
    editor.add(Operation("RandomNormal", [], "noise", {"shape": [columns, 2]}))
    edited = editor.analyze()
    assert (edited.nodes[-1].operator, edited["halves"], edited["noise"]) == ("Gemm", "float[4*n, 16]", "float[32, 2]")
