"""`eigencurve compare`: whether the groups in a file differ."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from eigencurve.cli import inputs
from eigencurve.cli.options import Groups, Reading
from eigencurve.cli.pictures import save_picture
from eigencurve.comparison import compare
from eigencurve.io import export
from eigencurve.model.adjustment import Effect


def facts_of(effect: Effect) -> dict[str, Any]:
    p_value = None if effect.caveat else effect.p_value
    facts: dict[str, Any] = {"terms": effect.terms, "p_value": p_value, "level": effect.level}
    if effect.domain.is_curve:
        facts["stretches"] = effect.stretches
    return facts | {"shifts": effect.shifts.tolist()}


def run(file: Path, output: Path | None, as_json: bool, groups: Groups, reading: Reading) -> None:
    inputs.protect([file], filter(None, [output, groups.plot]))
    names = [groups.by, *(groups.adjust or ())]
    sample = inputs.set_aside(inputs.read_sample(file, inputs.given(reading)), names)
    by, *adjust = inputs.as_spelled(sample, names)
    effect = compare(
        sample, by, adjust, level=groups.level, periodic=groups.periodic, family=groups.family
    )
    if groups.plot:
        from eigencurve import plot

        save_picture(partial(plot.effect, effect), groups.plot)
    if output:
        export.save_csv(export.effects_table([effect]), output)
    print(json.dumps(facts_of(effect)) if as_json else effect)
