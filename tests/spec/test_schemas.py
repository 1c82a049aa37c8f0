import json

import jsonschema_rs
import pytest

from opbuild.model.prototype import ATTR_TYPES
from opbuild.spec.schema import SCHEMA_FOLDER


@pytest.mark.parametrize("file", sorted(SCHEMA_FOLDER.glob("*.json")), ids=lambda file: file.name)
def test_schemas_are_valid(file):
    jsonschema_rs.meta.validate(json.loads(file.read_text()))


def test_schemas_list_the_model_s_attribute_types():
    spec = json.loads((SCHEMA_FOLDER / "op.schema.json").read_text())
    info = json.loads((SCHEMA_FOLDER / "aicore-info.schema.json").read_text())
    declared = spec["properties"]["attrs"]["additionalProperties"]["properties"]["type"]["enum"]
    emitted = info["$defs"]["attr"]["properties"]["type"]["enum"]
    assert dict(zip(declared, emitted, strict=True)) == ATTR_TYPES
