"""Writes trials.h for run_models.c. As a program, it takes the trials from a file of JSON lines:

model_trials.py EXPECTED FOLDER
"""

import json
import sys
from pathlib import Path


def write_trials(folder, trials):
    """Each trial is a model's name, and the flat values of its inputs and of its outputs."""
    lines = ["static void try_all(void)", "{"]
    for name, inputs, outputs in trials:
        macro, lines = (
            f"TW_{name.upper()}",
            [*lines, "{", f"char *workspace = begin_model(TW_{name.upper()}_WORKSPACE_SIZE);"],
        )
        ports = [
            (f"{side}{at}", values)
            for side, all in (("INPUT", inputs), ("OUTPUT", outputs))
            for at, values in enumerate(all)
        ]
        for port, values in ports:
            lines += [f"static const {macro}_{port}_TYPE {port}[] = {{{','.join(map(repr, values))}}};"]
            lines += [f"PLACE({port}, {macro}_{port}, {int(port.startswith('INPUT'))});"]
        lines += [f"tw_{name}({', '.join(f'at_{port}' for port, _ in ports)}, workspace);"]
        lines += [f'COMPARE("{name}", {port});' for port, _ in ports[len(inputs) :]]
        lines += ["end_model(workspace);", "}"]
    (folder / "trials.h").write_text("\n".join([*lines, "}", ""]))


if __name__ == "__main__":
    given = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    write_trials(Path(sys.argv[2]), [(x["model"], x["inputs"], [x["output"]]) for x in given if "output" in x])
