"""Floatyboat programs as Python functions over NumPy arrays, pandas frames and Arrow tables.

    >>> total = floatyboat.compile("input x: f64[n]; replay s := sum(x); output s")
    >>> float(total(x=[0.5, 1.5])["s"])
    2.0

The `floatyboat` command compiles each program to a shared library, which is then called in this process.
"""
from .description import Input, Output
from .errors import CompileError, CompileWarning, Diagnostic, Error, FallbackWarning, Place, RunError, UsageError
from .program import Program, compile, load
from .result import Result

__version__ = "0.1.0"
__all__ = ["CompileError", "CompileWarning", "Diagnostic", "Error", "FallbackWarning", "Input", "Output", "Place",
           "Program", "Result", "RunError", "UsageError", "compile", "load"]
