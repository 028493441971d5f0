"""numba's compiler, less the work that these kernels don't need. That halves the first run.

numba optimises every function twice and turns it into machine code, and then does all that again
inside each caller. Here a helper stays as it was lowered, and a kernel is optimised once, whole.
"""

from functools import cache
from types import SimpleNamespace
from typing import Any

from llvmlite import binding as llvm
from numba.core import codegen, compiler

from ftree.collector import collector_paused
from ftree.kernels.lowering import PlainLowering

# Passes for closures, `with`, `literally`, array expressions and other things that no kernel uses.
_UNUSED = {
    "WithLifting",
    "InlineClosureLikes",
    "MakeFunctionToJitFunction",
    "InlineInlinables",
    "FindLiterallyCalls",
    "LiteralUnroll",
    "LiteralPropagationSubPipelinePass",
    "DeadBranchPrune",
    "RewriteSemanticConstants",
    "RewriteDynamicRaises",
    "InlineOverloads",
    "NopythonRewrites",
    # With no references to count, nothing needs to know where a variable's life ends.
    "IRProcessing",
    "IRLegalization",
}
_SIGNATURES: dict[Any, Any] = {}


@cache
def _without_gathers(generator: Any) -> Any:
    """The processor to optimise for. LLVM underrates the cost of x86's gather instructions."""
    triple, name, features = generator.magic_tuple()
    if triple.startswith("x86"):
        features += ",+prefer-no-gather,+prefer-no-scatter"
    return llvm.Target.from_triple(triple).create_target_machine(name, features)


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def add_ir_module(self, module: Any) -> None:
        parsed = llvm.parse_assembly(str(module))  # it is verified with the whole kernel
        parsed.data_layout = self._codegen._data_layout
        self._final_module.link_in(parsed)

    def add_linking_library(self, library: Any) -> None:
        """Callers go first, since the linker takes in only what is called for."""
        library._ensure_finalized()
        called = library._linking_libraries if isinstance(library, _HelperLibrary) else []
        for each in (library, *called):
            if each in self._linking_libraries:
                self._linking_libraries.remove(each)
            self._linking_libraries.append(each)

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.internal  # lets LLVM drop unused arguments
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        # Most loops here are short, and unrolling them costs more than it saves.
        tuning.loop_unrolling = tuning.loop_interleaving = False
        # Packing separate statements into a vector would make walk.py's rows wait for each other.
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        builder = llvm.create_pass_builder(_without_gathers(self._codegen), tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _Typing:
    """numba's typing context, which would work out the type of `int + int` thousands of times."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, given: Any, named: Any) -> Any:
        key = function, tuple(given), tuple(dict(named).items())
        if _SIGNATURES.get(key) is None:
            _SIGNATURES[key] = self._context.resolve_function_type(function, given, named)
        return _SIGNATURES[key]


class Compiler(compiler.CompilerBase):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.typingctx = _Typing(self.state.typingctx)
        with collector_paused():
            return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        state = self.state
        kind = _HelperLibrary if state.flags.no_cpython_wrapper else _KernelLibrary
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [
            (PlainLowering if step.__name__ == "NativeLowering" else step, description)
            for step, description in pipeline.passes
            if step.__name__ not in _UNUSED
        ]
        pipeline.finalize()
        return [pipeline]
