"""Usage: validate.py SCHEMA DOCUMENTS. Checks a JSON Schema, and a JSON list of documents against it."""

import json
import sys
from pathlib import Path

from jsonschema import FormatChecker, validators


def main() -> None:
    schema, documents = (json.loads(Path(name).read_bytes()) for name in sys.argv[1:])
    dialect = validators.validator_for(schema)
    dialect.check_schema(schema)
    for document in documents:
        dialect(schema, format_checker=FormatChecker()).validate(document)
    print(len(documents), "valid")


if __name__ == "__main__":
    main()
