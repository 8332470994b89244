"""One class per library. Each is made in a process of its own, so imports are local."""

import ast
import importlib
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cases import Case, Function, as_function

PLAIN_FUNCTIONS = ("exp", "log", "sqrt", "tanh", "where")


class Contender:
    """What the timing loop needs of a library. The defaults suit one that computes at once."""

    version = ""

    def compile(self, case: Case) -> Function:
        raise NotImplementedError

    def upload(self, array: NDArray[Any]) -> Any:
        return array

    def download(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def wait(self, results: Sequence[Any]) -> None:
        """Returns when these results, and all work before them, are complete."""


def numpy_names(module: Any, special: Any) -> dict[str, Any]:
    def cumulative_sum(x: Any, axis: int = 0) -> Any:
        return module.cumsum(x, axis=axis)

    return {name: value for name, value in vars(module).items() if not name.startswith("_")} | {
        "cumulative_sum": cumulative_sum,
        "erf": special.erf,
        "astype": lambda x, dtype: x.astype(dtype),
        "bitwise_invert": module.invert,
    }


class NumPy(Contender):
    def __init__(self, kind: str) -> None:
        self.version = np.__version__
        self.names = numpy_names(np, importlib.import_module("scipy.special"))

    def compile(self, case: Case) -> Function:
        return as_function(case, self.names, None)


class ToNumexpr(ast.NodeTransformer):
    """Hands each stretch of elementwise arithmetic to numexpr, and leaves the rest to NumPy."""

    def visit(self, node: ast.AST) -> ast.AST:
        if not self.is_elementwise(node) or not self.mentions_array(node):
            return self.generic_visit(node)
        assert isinstance(node, ast.expr)
        operands: list[str] = []
        text = ast.unparse(self.with_named_operands(node, operands))
        table = ", ".join(f"x{i}={operand}" for i, operand in enumerate(operands))
        return ast.parse(f"evaluate({text!r}, dict({table}))", mode="eval").body

    @staticmethod
    def is_elementwise(node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            return ast.unparse(node.func) in PLAIN_FUNCTIONS
        return isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare)

    @staticmethod
    def mentions_array(node: ast.AST) -> bool:
        return any(isinstance(part, ast.Name) for part in ast.walk(node))

    def with_named_operands(self, node: ast.expr, operands: list[str]) -> ast.expr:
        def named(part: ast.expr) -> ast.expr:
            return self.with_named_operands(part, operands)

        match node:
            case ast.BinOp():
                return ast.BinOp(named(node.left), node.op, named(node.right))
            case ast.UnaryOp():
                return ast.UnaryOp(node.op, named(node.operand))
            case ast.Compare():
                return ast.Compare(named(node.left), node.ops, list(map(named, node.comparators)))
            case ast.Call() if self.is_elementwise(node):
                return ast.Call(node.func, list(map(named, node.args)), [])
            case ast.Constant():
                # A literal would make numexpr compute in float64.
                text = f"float32({node.value!r})"
            case _:
                text = ast.unparse(self.visit(node))
        if text not in operands:
            operands.append(text)
        return ast.Name(f"x{operands.index(text)}", ast.Load())


class Numexpr(NumPy):
    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        numexpr = importlib.import_module("numexpr")
        self.version = numexpr.__version__
        self.names |= {"evaluate": numexpr.evaluate}

    def compile(self, case: Case) -> Function:
        return as_function(case, self.names, ToNumexpr())


class Jax(Contender):
    def __init__(self, kind: str) -> None:
        os.environ["JAX_PLATFORMS"] = "cuda" if kind == "gpu" else "cpu"
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the others need memory too
        self.jax = importlib.import_module("jax")
        self.version = self.jax.__version__
        self.names = numpy_names(self.jax.numpy, importlib.import_module("jax.scipy.special"))
        self.jax.devices()

    def compile(self, case: Case) -> Function:
        function: Function = self.jax.jit(as_function(case, self.names, None))
        return function

    def upload(self, array: NDArray[Any]) -> Any:
        return self.jax.device_put(array)

    def wait(self, results: Sequence[Any]) -> None:
        self.jax.block_until_ready(results)


class PyTorch(Contender):
    def __init__(self, kind: str) -> None:
        self.torch = torch = importlib.import_module("torch")
        self.version = str(torch.__version__)
        self.device = "cuda" if kind == "gpu" else "cpu"
        self.names = {name: getattr(torch, name) for name in (*PLAIN_FUNCTIONS, "erf")} | {
            "sum": lambda x, axis=None, keepdims=False: torch.sum(x, axis, keepdims),
            "mean": lambda x, axis=None, keepdims=False: torch.mean(x, axis, keepdims),
            "min": lambda x, axis=(), keepdims=False: torch.amin(x, axis, keepdims),
            "max": lambda x, axis=(), keepdims=False: torch.amax(x, axis, keepdims),
            "roll": lambda x, shift, axis: torch.roll(x, shift, axis),
            "cumulative_sum": lambda x, axis=0: torch.cumsum(x, axis),
            "repeat": lambda x, count, axis: torch.repeat_interleave(x, count, axis),
            "flip": lambda x, axis: torch.flip(x, (axis,)),
            "pad": lambda x, width: torch.nn.functional.pad(x, (width, width) * x.ndim),
            "astype": lambda x, dtype: x.to(dtype),
            "bitwise_invert": torch.bitwise_not,
            "float32": torch.float32,
            "uint8": torch.uint8,
        }
        torch.zeros(1, device=self.device)

    def compile(self, case: Case) -> Function:
        return as_function(case, self.names, None)

    def upload(self, array: NDArray[Any]) -> Any:
        return self.torch.from_numpy(array).to(self.device)

    def download(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.cpu())

    def wait(self, results: Sequence[Any]) -> None:
        if self.device == "cuda":
            self.torch.cuda.synchronize()


class TorchCompile(PyTorch):
    def __init__(self, kind: str) -> None:
        # Several of these processes compile at once; each needs no pool of its own.
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
        super().__init__(kind)

    def compile(self, case: Case) -> Function:
        eager = super().compile(case)
        function: Function = self.torch.compile(eager, fullgraph=True, dynamic=False)
        return function


PEERS: dict[str, type[Contender]] = {
    "NumPy": NumPy,
    "numexpr": Numexpr,
    "JAX": Jax,
    "PyTorch": PyTorch,
    "torch.compile": TorchCompile,
}
DEFAULT_PEERS = {"cpu": ["NumPy", "numexpr", "JAX"], "gpu": ["PyTorch", "torch.compile", "JAX"]}
