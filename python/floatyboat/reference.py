"""The `ref` back end. The interpreter is part of the compiler, so each call runs the command on temporary files."""
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from .arguments import convert, not_given
from .compiler import Recipe
from .description import Array, Description
from .errors import usage
from .labels import Labels
from .result import Result, attach_labels


def _save(value: "Array | Labels", stem: Path) -> Path:
    if isinstance(value, Labels) and value.places.size:
        # NumPy's strings cannot end in NUL, and JSON's can.
        texts = np.array([text.decode() for text in value.texts], object)
        elements = texts[value.places.ravel()].reshape(value.places.shape)
        stem.with_suffix(".json").write_text(json.dumps(elements.tolist()))
        return stem.with_suffix(".json")
    np.save(stem.with_suffix(".npy"), value.places if isinstance(value, Labels) else value)
    return stem.with_suffix(".npy")


class Reference:
    def __init__(self, description: Description, recipe: Recipe) -> None:
        if description.has_sources and description.numberings:
            raise usage("from Python, the `ref` back end cannot run a program that has both sources and labels",
                        "help: use `floatyboat run --backend ref`, or make the sources inputs")
        self.description, self._recipe = description, recipe

    def call(self, arguments: dict[str, Any]) -> Result:
        used: dict[str, set[bytes]] = {name: set() for name in self.description.numberings}
        with tempfile.TemporaryDirectory(prefix="floatyboat-") as folder:
            words = []
            for number, input in enumerate(self.description.inputs):
                if arguments.get(input.name) is None:
                    if not input.has_default:
                        raise not_given(input)
                    continue
                value = convert(input, arguments[input.name])
                words.append(f"{input.name}={_save(value, Path(folder, str(number)))}")
                if isinstance(value, Labels) and input.numbering:
                    used[input.numbering].update(value.texts[place] for place in np.unique(value.places))
            out = Path(folder, "out")
            self._recipe.run(["run", "--backend=ref", f"--out={out}"], ("require", "workers", "lanes"), words)
            arrays = {each.name: np.load(out / f"{each.name}.npy") for each in self.description.outputs}

        result = Result((name, array if array.ndim else array[()]) for name, array in arrays.items())
        if used:
            labels = {name: tuple(text.decode() for text in sorted(texts)) for name, texts in used.items()}
            attach_labels(result, labels, self.description.outputs)
        return result
