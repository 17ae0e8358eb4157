"""Prints how two recordings compare."""

from __future__ import annotations

from .differences import ALL_ZERO, Difference, Measure, differences, gradient_differences
from .recording import Recording

GRADIENTS_SHOWN = 10


def print_table(title: str, rows: list[Difference], tolerance: float) -> None:
    width = max(len(name) for name in [title, *(row.name for row in rows)])
    print(f"\n{title:{width}}  Difference (tolerance {tolerance:g})")
    for row in rows:
        verdict = "DIFFERS" if row.is_past else "ok"
        print(f"{row.name:{width}}  {row.error:<7.1e}  {verdict}  {row.remark}".rstrip())


def print_heading(ours: Recording, theirs: Recording) -> None:
    print(
        " against ".join(f"{it.about['library']} on {it.about['device']}" for it in (ours, theirs))
    )
    for name, array in theirs.arrays("inputs"):
        print(f"Input {name}: {array.dtype} {array.shape}")


def outputs_agree(ours: Recording, theirs: Recording, measure: Measure) -> bool:
    """With what the original gives as it comes, or failing that without its fusion."""
    usual = list(differences(ours, theirs, "outputs", measure))
    unfused = list(differences(ours, theirs, "unfused", measure, our_group="outputs"))
    is_fusions_fault = any_past(usual) and not any_past(unfused)
    rows = unfused if is_fusions_fault else usual
    print_table("Output", rows, measure.tolerance)
    if is_fusions_fault:
        print(
            "\nNote: these are against MXNet with MXNET_SUBGRAPH_BACKEND=NONE. Its default fusion"
            f"\nof CPU layers changes the outputs by up to {max(it.error for it in usual):.1e}. "
            "If you ran it so, your\nresults will change to what the graph defines."
        )
    return not any_past(rows)


def gradients_agree(ours: Recording, theirs: Recording, tolerance: float) -> bool:
    rows = gradient_differences(ours, theirs, tolerance)
    worst = sorted(rows, key=lambda row: (row.is_past, row.error), reverse=True)[:GRADIENTS_SHOWN]
    print_table("Gradient", worst, tolerance)
    if len(rows) > len(worst):
        print(f"These are the worst of {len(rows)}.")
    if 2 * (zeros := sum(row.remark == ALL_ZERO for row in rows)) > len(rows):
        print(f"\nNote: {zeros} of {len(rows)} are zero, which shows little. Try a larger batch.")
    if past := [row.name for row in rows if row.is_past]:
        print(
            f"\n{len(past)} of {len(rows)} gradients differ. The last in the graph is {past[-1]}."
        )
    return not past


def any_past(rows: list[Difference]) -> bool:
    return any(row.is_past for row in rows)


def print_first_node(ours: Recording, theirs: Recording, measure: Measure) -> None:
    first = next((it for it in differences(ours, theirs, "nodes", measure) if it.is_past), None)
    if not first:
        print("\nEvery node agrees when each is an output, so the difference comes from fusion.")
        return
    which = theirs.about["operators"].get(first.name, first.name)
    print(f"\nThe first node past the tolerance is {which}: {first.error:.1e}, {first.remark}.")
    if theirs.about["precision"] == "int8":
        print("Int8 layers round and saturate differently: also compare the model's accuracy.")


def print_times(ours: Recording, theirs: Recording) -> None:
    elsewhere = f" on {theirs.about['host']}" * (theirs.about["host"] != ours.about["host"])
    print()
    for work, seconds in ours.about["seconds"].items():
        original = f"{theirs.about['seconds'][work] * 1e3:,.2f} ms in the original{elsewhere}"
        print(f"{work}: {seconds * 1e3:,.2f} ms in mxrs, {original}")
