"""The JSON Schema of datapro.yaml, for editors: `python -m datapro.sources.config.schema`."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import BeforeValidatorFunctionSchema, CoreSchema, WithDefaultSchema

from datapro.sources.config.model import Config


class _AsPeopleWriteIt(GenerateJsonSchema):
    def function_before_schema(self, schema: BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        """One value may stand for a list of one, and a blank for settings that are all left out."""
        strict = super().function_before_schema(schema)
        if strict.get("type") == "array":
            one = {"type": ["string", "number"]}
            return {"anyOf": [one, strict | {"items": one}]}
        return {"anyOf": [strict, {"type": "null"}]} if "$ref" in strict or strict.get("type") == "object" else strict

    def default_schema(self, schema: WithDefaultSchema) -> JsonSchemaValue:
        """Durations and whole blocks would show their defaults in a form that nobody writes."""
        described = super().default_schema(schema)
        if not isinstance(schema.get("default"), str | int | float):
            described.pop("default", None)
        return described

    def field_title_should_be_set(self, schema: CoreSchema | Any) -> bool:
        return False


def config_schema() -> dict[str, Any]:
    return {"$schema": GenerateJsonSchema.schema_dialect} | Config.model_json_schema(schema_generator=_AsPeopleWriteIt)


if __name__ == "__main__":
    print(json.dumps(config_schema(), indent=2))
