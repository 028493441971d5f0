"""A model's monotonic constraints in words, for its positive class."""

from collections.abc import Iterator

from ftree.core.tree import Model, get_positive_classes


def describe_constraints(model: Model) -> Iterator[str]:
    """One sentence for each constrained column."""
    subject, sign = "The prediction", 1
    labels = get_positive_classes(model)
    if labels and labels[0] is not None:
        events = [f"{name} = {label}" for name, label in zip(model.targets, labels, strict=True)]
        subject = f"The probability of {' and of '.join(events)}"
        sign = 1 if labels[0] == model.output_classes[0][-1] else -1
    for name, direction in model.objective.monotonic:
        yield f"{subject} never {'falls' if sign * direction > 0 else 'rises'} as {name} rises."
