"""JSON Schemas of the events, for producers in other languages: `python -m schemas.json_schema`."""

import json
from pathlib import Path

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import WithDefaultSchema

from schemas.events import EVENT_TYPES

FOLDER = Path(__file__).with_name("json")


class _WithoutDefaults(GenerateJsonSchema):
    """A producer generated from `"default": null` would send nulls, and in an edit those clear fields."""

    def default_schema(self, schema: WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


def schema_files() -> dict[Path, str]:
    files = {}
    for name, model in EVENT_TYPES.items():
        schema = model.model_json_schema(schema_generator=_WithoutDefaults)
        document = {"$schema": _WithoutDefaults.schema_dialect, **schema}
        files[FOLDER / f"{name}.schema.json"] = json.dumps(document, indent=2) + "\n"
    return files


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in schema_files().items():
        path.write_text(text, encoding="utf-8")
