"""How olgame's functions reach LLVM. Nothing here affects code that others compile in the process.

Numba optimises every function, and again inside each caller. Here an inner function stays as unoptimised
IR, and the outermost one is optimised once, with all the rest inside it.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary

# Numba's atomic reference counts cost three times a small round. Plain ones keep every count, and are safe
# as long as one thread at a time uses a match. An array that comes from Python gets a count of its own.
_PLAIN_COUNTS = """
declare void @NRT_MemInfo_call_dtor(ptr)

define void @NRT_incref(ptr %info) alwaysinline {
  %lent = icmp eq ptr %info, null
  br i1 %lent, label %done, label %count
count:
  %old = load i64, ptr %info
  %new = add i64 %old, 1
  store i64 %new, ptr %info
  br label %done
done:
  ret void
}

define void @NRT_decref(ptr %info) alwaysinline {
  %lent = icmp eq ptr %info, null
  br i1 %lent, label %done, label %count
count:
  %old = load i64, ptr %info
  %new = sub i64 %old, 1
  store i64 %new, ptr %info
  %last = icmp eq i64 %new, 0
  br i1 %last, label %free, label %done, !prof !0
free:
  call void @NRT_MemInfo_call_dtor(ptr %info)
  br label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 99}
"""


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def draws(self) -> bool:
        """Whether the code reaches one of Numba's own random generators."""
        return any(
            f.name.startswith("numba_get_") and "random" in f.name for f in self._final_module.functions
        )

    def _parse(self, source: str) -> Any:
        module = llvm.parse_assembly(source)
        module.triple, module.data_layout = self._final_module.triple, self._codegen._data_layout
        return module


class InnerLibrary(_Library):
    """A function that is only ever linked into another."""

    def as_bitcode(self, name: str, new_name: str) -> bytes:
        """The module, with its function renamed and all that it calls made private."""
        module = self._final_module.clone()
        for function in module.functions:
            if not function.is_declaration and function.name.startswith("_ZN") and function.name != name:
                function.linkage = "internal"
        module.get_function(name).name = new_name
        return module.as_bitcode()

    @classmethod
    def from_bitcode(cls, codegen: Any, bitcode: bytes) -> "InnerLibrary":
        library = cls(codegen, "cached")
        library._final_module = llvm.parse_bitcode(bitcode)
        library._finalize_final_module()
        return library

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # Numba writes to the function's environment pointer, so that alone needs an address.
        names = [v.name for v in self._final_module.global_variables if v.name.startswith("_ZN08NumbaEnv")]
        self._codegen._add_module(self._parse("\n".join(f'@"{n}" = common global ptr null' for n in names)))
        self._codegen._engine.finalize_object()
        self._finalized = True


class OuterLibrary(_Library):
    """A function that is called from Python or through a pointer."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self._exported: set[str] = set()

    def needs(self) -> list[str]:
        """The symbols that the process must supply."""
        values = [*self._final_module.functions, *self._final_module.global_variables]
        return [value.name for value in values if value.is_declaration and not value.name.startswith("llvm.")]

    def add_ir_module(self, module: Any) -> None:
        self._exported.update(f.name for f in module.functions if not f.is_declaration)
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        module = self._final_module
        module.link_in(self._parse(_PLAIN_COUNTS))  # they replace Numba's, which are weak
        for function in module.functions:
            if not function.is_declaration and function.name not in self._exported:
                function.linkage = "internal"  # no other code may bind to these, nor these to others
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        tuning.loop_unrolling = False  # it slows both compiling and small games
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(module, builder)
