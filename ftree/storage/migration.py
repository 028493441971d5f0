"""Model files of earlier format versions, converted so that their predictions stay."""

from typing import Literal

from msgspec import Struct

from ftree.data.levels import list_case_variants
from ftree.data.table import Kind
from ftree.storage.document import Document
from ftree.storage.header import SavedFeature, SavedLevel, SavedObjective, SavedTarget
from ftree.storage.nodes import Nodes


class TargetV1(Struct, forbid_unknown_fields=True):
    name: str
    classes: tuple[SavedLevel, ...] = ()


class FeatureV1(Struct, forbid_unknown_fields=True):
    name: str
    kind: Kind
    levels: tuple[SavedLevel, ...] = ()
    missing: tuple[str, ...] | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    merge_similar: bool = False
    spellings: tuple[str, ...] = ()


class DocumentV1(Struct, forbid_unknown_fields=True):
    format: Literal["ftree-model"]
    version: Literal[1]
    model: Literal["tree", "forest"]
    targets: list[TargetV1]
    features: list[FeatureV1]
    objective: SavedObjective
    trees: list[Nodes]


def migrate_version_1(document: DocumentV1) -> Document:
    return Document(
        format=document.format,
        version=2,
        model=document.model,
        targets=[SavedTarget(target.name, target.classes) for target in document.targets],
        features=list(map(_migrate_feature, document.features)),
        objective=document.objective,
        trees=document.trees,
    )


def _migrate_feature(feature: FeatureV1) -> SavedFeature:
    """Version 1 matched a finite list of spellings, and routed any other text as unseen."""
    texts = [level for level in feature.levels if isinstance(level, str)]
    spellings: set[str] = set()
    if feature.merge_similar:
        spellings = {*feature.spellings, *list_case_variants(texts)}.difference(texts)
    return SavedFeature(
        feature.name,
        feature.kind,
        feature.levels,
        missing=feature.missing,
        decimal=feature.decimal,
        date_order=feature.date_order,
        similar_levels="keep" if texts else None,
        spellings=tuple(sorted(spellings)),
        unseen_is_highest=feature.kind == "ordered",
    )
