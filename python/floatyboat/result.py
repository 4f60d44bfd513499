"""What a call returns."""
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from .description import Output
from .errors import shown, usage


class Result(dict[str, Any]):
    """A dict of the outputs, in the order written: NumPy arrays and NumPy scalars.

    `labels` has the texts of each numbering: for `labels[n] of k`, code `i` stands for `labels["k"][i]`.
    """

    labels: Mapping[str, tuple[str, ...]] = MappingProxyType({})
    _axes: Mapping[str, tuple[str | None, ...]] = MappingProxyType({})

    def labelled(self, name: str) -> Any:
        """The output with each labelled axis as a dict from label to value, and the axes before it as lists."""
        value, axes = self[name], self._axes.get(name, ())
        if not any(axes):
            raise usage(f"output {shown(name)} has no axis whose length is the `k` of a `labels[n] of k`")
        return self._nested(value, axes)

    def _nested(self, value: Any, axes: tuple[str | None, ...]) -> Any:
        if not any(axes):
            return value
        rows = [self._nested(row, axes[1:]) for row in value]
        return dict(zip(self.labels[axes[0]], rows)) if axes[0] else rows


def attach_labels(result: Result, labels: dict[str, tuple[str, ...]], outputs: tuple[Output, ...]) -> None:
    result.labels = labels
    result._axes = {output.name: output.numberings for output in outputs}
