"""The bridge to numba: how a kernel is compiled and cached, and how it gets at blocks of lanes."""

import operator
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial, wraps
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.registry import cpu_target
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)

from ...base import Floats, progress
from .lanes import Lanes
from .scratch import scratch
from .semirings import BlockSemiring

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# numba checks a signed index for counting from the end, which an inner loop cannot afford.
unsigned = np.uintp

_SOURCES = ("compiled/**/*.py", "algorithms/*.py")


class _Compiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        """Kernels have no closures or array expressions, and looking for them takes a tenth of the time."""
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            each for each in pipeline.passes if each[0] not in (InlineClosureLikes, NopythonRewrites)
        ]
        pipeline.finalize()
        return [pipeline]


# Kernels allocate nothing, so they go without reference counts.
_njit = partial(
    njit, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True, pipeline_class=_Compiler
)


class CompileError(Exception):
    """numba could not compile a kernel, or load it from its cache."""


@dataclass(frozen=True)
class Variant:
    """What a kernel is specialised for. A `small` model is a single block, which stays in registers."""

    ring: type[BlockSemiring]
    lanes: int
    small: bool
    acts: bool = False  # Whether an action chooses each step's table.

    def __str__(self) -> str:
        return f"{self.ring.__name__}{self.lanes}{'small' * self.small}{'acts' * self.acts}"

    @cached_property
    def parts(self) -> int:
        return len(self.ring.zero)

    @cached_property
    def plain(self) -> "Variant":
        """The variant that its mantissas count in."""
        return replace(self, ring=self.ring.plain())

    @property
    def _numba_type_(self) -> Any:
        return _type_of(self)

    def blocks(self, states: int) -> int:
        return -(-states // self.lanes)

    def table(self, rows: int, states: int) -> Floats:
        """Rows × blocks × parts × lanes, unfilled. Blocks must not straddle cache lines."""
        return scratch(rows, self.blocks(states), self.parts, self.lanes)

    def logs(self, table: Floats, states: int) -> Floats:
        """Rows × states."""
        return self.ring.logs_of(table).reshape(len(table), table.shape[1] * self.lanes)[:, :states]


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compiled on first use for each Variant, and cached on disk wherever numba can write."""
    compiled: dict[Variant | None, Callable[..., Any]] = {}

    @wraps(function)
    def call(*arguments: Any) -> Any:
        variant = arguments[0] if isinstance(arguments[0], Variant) else None
        if variant not in compiled:
            progress.report(0, 0)
        try:
            if (specialised := compiled.get(variant)) is None:
                specialised = compiled[variant] = _cached_apart(function, variant)
            return specialised(*arguments)
        except Exception as error:  # A kernel raises nothing of its own.
            raise CompileError(str(error)) from error

    return call  # type: ignore[return-value]


def _cached_apart(function: Any, variant: Variant | None) -> Any:
    """A copy with a name, and so a cache file, of its own.

    numba numbers the variants of one function without a lock. Two processes that compile at once can
    leave one's machine code under the other's entry, and every later run would load it.
    """
    # The standalone app's code has a relative path, which would give each working folder a cache of its own.
    code = function.__code__.replace(co_filename=function.__globals__["__file__"])
    copy = FunctionType(code, function.__globals__)
    copy.__qualname__ += f"_{variant or 'any'}_{_fingerprint():x}"
    compiled = _njit(copy)
    with suppress(RuntimeError):  # Nowhere is writable.
        compiled._cache = _Cache(copy)
    return compiled


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that it needs for compiling, which doubles the time to start."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@cache
def _fingerprint() -> int:
    """A hash of the processor, numba and all the kernels' sources. numba watches only a kernel's file."""
    engine = Path(__file__).parents[2]
    paths = sorted(path for pattern in _SOURCES for path in engine.glob(pattern))
    # numba ties a standalone app's cache to the program, so Windows' two would each discard the other's.
    program = Path(sys.executable).name.lower() if getattr(sys, "frozen", False) else ""
    compiler = numba.__version__, cpu_target.target_context.codegen().magic_tuple(), program
    return zlib.crc32(b"".join([repr(compiler).encode(), *map(Path.read_bytes, paths)]))


def inlined(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile a function into each kernel that calls it."""
    compiled: Callable[Arguments, Result] = _njit(function, forceinline=True, no_cpython_wrapper=True)
    return compiled


class _VariantType(types.Dummy):  # type: ignore[misc]
    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        super().__init__(str(variant))


class _BlockType(types.Type):  # type: ignore[misc]
    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        super().__init__(f"block of {variant}")


@register_model(_BlockType)
class _BlockModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, block: _BlockType) -> None:
        vector = ir.VectorType(ir.DoubleType(), block.variant.lanes)
        super().__init__(manager, block, ir.ArrayType(vector, block.variant.parts))


register_model(_VariantType)(models.OpaqueModel)
_type_of = cache(_VariantType)
unbox(_VariantType)(lambda _type, _object, call: NativeValue(call.context.get_dummy_value()))


@intrinsic  # type: ignore[untyped-decorator]
def plain(_context: Any, variant: Any) -> Any:
    """`Variant.plain`, in a kernel."""
    return _type_of(variant.variant.plain)(variant), lambda context, *_: context.get_dummy_value()


class Site(NamedTuple):
    """The place in a kernel that instructions are being written to."""

    builder: Any
    variant: Variant

    def filled(self, value: Any) -> Lanes:
        return Lanes.filled(self.builder, self.variant.lanes, value)


def written(returns: Any = BlockSemiring) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a function that writes instructions callable from a kernel.

    Its first argument is a block or a Variant, which it receives as a Site. It `returns` a numba type, a
    block of the named ring, a "plain" block, or by default a block of the first argument's ring.
    """

    def decorate(write: Callable[..., Any]) -> Callable[..., Any]:
        def typed(_context: Any, *arguments: Any) -> Any:
            result = returns
            if not isinstance(returns, types.Type):
                variant = arguments[0].variant
                ring = {BlockSemiring: variant.ring, "plain": variant.ring.plain()}.get(returns, returns)
                result = _BlockType(replace(variant, ring=ring))

            def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
                return _write(write, context, builder, arguments, cgutils.unpack_tuple(builder, values[0]))

            return result(types.StarArgTuple(arguments)), lower

        typed.__name__ = write.__name__
        callable_from_kernels: Callable[..., Any] = intrinsic(typed)
        return callable_from_kernels

    return decorate


def _write(write: Callable[..., Any], context: Any, builder: Any, argument_types: Any, values: Any) -> Any:
    def opened(of_type: Any, value: Any) -> Any:
        if isinstance(of_type, _VariantType):
            return Site(builder, of_type.variant)
        if isinstance(of_type, _BlockType):
            parts = cgutils.unpack_tuple(builder, value)
            return of_type.variant.ring(*(Lanes(builder, part) for part in parts))
        if isinstance(of_type, types.Array):
            return context.make_array(of_type)(context, builder, value)
        return context.cast(builder, value, of_type, types.intp) if of_type in types.integer_domain else value

    result = write(*map(opened, argument_types, values))
    if isinstance(result, BlockSemiring):
        return cgutils.pack_array(builder, [part.vector for part in result.parts])
    return context.get_dummy_value() if result is None else result


def _allow_on_blocks(operation: Callable[[Any, Any], Any]) -> None:
    @type_callable(operation)  # type: ignore[untyped-decorator]
    def typed(_context: Any) -> Any:
        return lambda left, right: left if isinstance(left, _BlockType) and left == right else None

    @lower_builtin(operation, _BlockType, _BlockType)  # type: ignore[untyped-decorator]
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _write(operation, context, builder, signature.args, values)


for _operation in (operator.add, operator.iadd, operator.mul):
    _allow_on_blocks(_operation)
