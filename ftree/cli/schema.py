"""`ftree schema`."""

import json


def schema() -> None:
    """Print the JSON Schema of a spec, for editors."""
    from ftree.experiment.schema import spec_schema

    print(json.dumps(spec_schema(), indent=2))
