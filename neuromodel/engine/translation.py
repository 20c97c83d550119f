"""Turns a recipe's statements into C++.

Every array and constant becomes an argument, and every name is replaced by a number. So the code depends only
on the form of the equations, and another size, name or parameter value compiles nothing.
"""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np

from neuromodel.engine.recipes import Block, Builtin, Recipe, Statement, Stored

OPERATORS = {
    ast.Add: "({} + {})",
    ast.Sub: "({} - {})",
    ast.Mult: "({} * {})",
    ast.Div: "divide({}, {})",
    ast.FloorDiv: "floor_divide({}, {})",
    ast.Mod: "modulo({}, {})",
    ast.Pow: "__builtin_pow({}, {})",
    ast.Lt: "({} < {})",
    ast.LtE: "({} <= {})",
    ast.Gt: "({} > {})",
    ast.GtE: "({} >= {})",
    ast.Eq: "({} == {})",
    ast.NotEq: "({} != {})",
    ast.UAdd: "(+{})",
    ast.USub: "(-{})",
    ast.Not: "(!{})",
}
OURS = {"abs", "clip", "sign", "int", "exprel", "timestep", "rand", "randn", "poisson"}
VECTORISED = {"exp", "expm1", "exprel", "log", "tanh", "sin", "cos"}
LONGEST_PRODUCT = 8
"""Whole powers up to this are multiplied out."""

Shortcut = Callable[[Stored], str | None]
"""Gives an expression for a variable's value, where one is known that is cheaper than reading it."""


def kind(values: Any) -> str:
    """The C++ type of an array's entries. Loops over bytes vectorise more readily than loops over bools."""
    dtype = np.dtype(getattr(values, "dtype", values))
    if dtype.kind == "f":
        return {4: "float", 8: "double"}[dtype.itemsize]
    return "uint8_t" if dtype.kind == "b" else f"{dtype.name}_t"


class Translation:
    """The code of one kernel, and the arguments that it needs. ``key`` seeds its random numbers. With
    ``single``, what runs for each cell is computed in single precision."""

    def __init__(self, recipe: Recipe, key: int, single: bool) -> None:
        self._recipe, self._key, self._single = recipe, np.uint64(key), single
        self.arguments: list[np.ndarray] = []
        self._bound: dict[object, str] = {}
        self._locals: dict[str, str] = {}
        self._draws = 0
        self._constants = {name for name, meaning in recipe.names.items() if isinstance(meaning, np.generic)}
        self.own: dict[int, np.ndarray] = {}
        """The arrays that are read at ``index``."""

    def bind(self, value: Any, name: str | None = None) -> str:
        """The argument that holds an array or a number. An array has only one, so none aliases another."""
        key = name or (id(value) if isinstance(value, np.ndarray) else object())
        if key not in self._bound:
            self._bound[key] = f"a{len(self.arguments)}"
            self.arguments.append(np.asarray(value))
        return self._bound[key]

    def local(self, name: str) -> str:
        return self._locals.setdefault(name, f"x{len(self._locals)}")

    def code(self, shortcut: Shortcut, vectorised: bool) -> tuple[str, str]:
        """What runs once in a step, and what runs for each ``index``."""
        scalar = self._block(self._recipe.scalar, "0", lambda _: None, vectorised=False)
        vector = self._block(self._recipe.vector, "index", shortcut, vectorised)
        if self._draws:
            stream = f"stream_at({self.bind(self._key)}, {self.bind(self._recipe.parts['t'])}[0])"
            scalar = f"const uint64_t stream = {stream};\n{scalar}"
        return scalar, vector

    def function(self, body: str) -> str:
        """A definition of ``kernel``. Compilers trust ``__restrict`` only on parameters, hence ``body``."""
        parameters, values = [], []
        for slot, value in enumerate(self.arguments):
            parameters.append(f"{kind(value)}{'* __restrict' if value.ndim else ''} const a{slot}")
            values.append(f"{'' if value.ndim else '*'}({kind(value)}*) arguments[{slot}]")
        return (
            f"static __attribute__((noinline)) int body({', '.join(parameters)}) {{\n"
            f"{body}\nreturn DONE;\n}}\n"
            f'extern "C" int kernel(void** arguments) {{ return body({", ".join(values)}); }}\n'
        )

    def _block(self, block: Block, index: str, shortcut: Shortcut, vectorised: bool) -> str:
        """As in Brian2, all stored variables are read first and written last."""
        self._index, self._shortcut, self._vectorised = index, shortcut, vectorised
        self._narrow = self._single and vectorised
        self._written = [self._stored(name).values for name in block.written]
        self._reads: dict[str, str] = {}
        lines = [self._statement(statement) for statement in block.statements]
        lines += [f"{self._entry(self._stored(name))} = {self.local(name)};" for name in block.written]
        return "\n".join([*self._reads.values(), *lines])

    def _stored(self, name: str) -> Stored:
        stored = self._recipe.names[name]
        assert isinstance(stored, Stored)
        return stored

    def _entry(self, stored: Stored) -> str:
        index = self._name(stored.index) if isinstance(stored.index, str) else stored.index
        if index is None:
            self.own[id(stored.values)] = stored.values
        return f"{self.bind(stored.values)}[{self._index if index is None else index}]"

    def _name(self, name: str) -> str:
        meaning = self._recipe.names.get(name)
        if name in self._constants:
            return self.bind(meaning, name)
        if isinstance(meaning, Stored) and name not in self._reads:
            unchanged = not any(meaning.values is values for values in self._written)
            if known := unchanged and self._shortcut(meaning):
                self._reads[name] = f"const int64_t {self.local(name)} = {known};"
            else:
                entry = self._entry(meaning)
                self._reads[name] = f"{_local_kind(meaning.values.dtype)} {self.local(name)} = {entry};"
        return self.local(name)

    def _statement(self, statement: Statement) -> str:
        name, operator, value = self._name(statement.name), statement.operator, ""
        for assumed, expression in statement.cases.items():
            if operator not in ("=", ":="):
                expression = f"{statement.name} {operator[:-1]} ({expression})"
            case = self._expression(ast.parse(expression.strip(), mode="eval").body)
            test = " & ".join(f"{'' if true else '!'}{self._name(flag)}" for flag, true in assumed)
            value = f"({test}) ? {case} : {value}" if value else case
        if operator == ":=":
            narrowed = self._narrow and statement.dtype.kind == "f"
            return f"{'float' if narrowed else _local_kind(statement.dtype)} {name} = {value};"
        if statement.condition:
            value = f"{self._name(statement.condition)} ? decltype({name})({value}) : {name}"
        return f"{name} = {value};"

    def _expression(self, node: ast.expr, compared: bool = False) -> str:
        match node:
            case ast.Name(name):
                return f"narrow({self._name(name)})" if self._narrow else self._name(name)
            case ast.Constant(float(value)) if self._narrow and np.isfinite(value):
                return f"float({value!r})"
            case ast.Constant(value):
                return {"True": "true", "False": "false", "inf": "__builtin_inf()"}.get(
                    repr(value), repr(value)
                )
            case ast.UnaryOp(operator, operand):
                return OPERATORS[type(operator)].format(self._expression(operand))
            case ast.BinOp(ast.Call(ast.Name("exp") as exp, [inner]), ast.Pow(), right):
                # SymPy turns the rates of Hodgkin and Huxley into such powers, which are slow.
                return self._expression(ast.Call(exp, [ast.BinOp(inner, ast.Mult(), right)], []))
            case ast.BinOp(left, ast.Pow(), right) if (exponent := _small_whole(right)) is not None:
                return f"power<{exponent}>({'1.0 * ' * ('.' in ast.unparse(right))}{self._expression(left)})"
            case ast.BinOp(ast.BinOp(a, ast.Mult(), b), ast.Add(), c) | ast.BinOp(
                c, ast.Add(), ast.BinOp(a, ast.Mult(), b)
            ) if self._narrow:
                return f"fused({', '.join(self._expression(part) for part in (a, b, c))})"
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return OPERATORS[type(operator)].format(self._expression(left), self._expression(right))
            case ast.Compare(ast.Name(name), [ast.Gt()], [ast.Name(limit)]) if limit in self._constants:
                return f"exceeds({self._name(name)}, {self._name(limit)})"
            case ast.Compare(left, [operator], [right]):
                return OPERATORS[type(operator)].format(
                    *(self._expression(side, True) for side in (left, right))
                )
            case ast.BoolOp(operator, operands):
                # With no short cut, since a branch would keep the loop from being vectorised.
                joint = " & " if isinstance(operator, ast.And) else " | "
                return f"bool({joint.join(f'bool({self._expression(operand)})' for operand in operands)})"
            case ast.Call(ast.Name(name), arguments, []) if isinstance(
                function := self._recipe.names[name], Builtin
            ):
                values = [self.bind(value, f"{name} {slot}") for slot, value in enumerate(function.leading)]
                values += [self._expression(argument) for argument in arguments]
                if function.name == "randn" and self._narrow:
                    self._draws += 1
                    return f"quick_randn(stream, {self._draws}, counter)"
                if function.random:
                    self._draws += 1
                    values.append(f"draw(stream, {self._draws}, {self._index})")
                return f"{self._function(function, compared)}({', '.join(values)})"
        raise SyntaxError(f"'{ast.unparse(node)}' is not part of Brian2's language.")

    def _function(self, function: Builtin, compared: bool) -> str:
        name = function.name
        if compared and name == "timestep":
            return "compared_timestep"
        if self._vectorised and name in VECTORISED:
            return f"vector_{name}"
        if function.leading:
            return name
        if self._narrow and name in ("clip", "sqrt"):
            return f"single_{name}"
        return f"b2_{name}" if name in OURS else f"__builtin_{name.replace('arc', 'a')}"


def _local_kind(dtype: np.dtype) -> str:
    return "bool" if dtype.kind == "b" else kind(dtype)


def _small_whole(node: ast.expr) -> int | None:
    try:
        value = ast.literal_eval(node)
    except ValueError:
        return None
    return int(value) if abs(value) <= LONGEST_PRODUCT and value == int(value) else None
