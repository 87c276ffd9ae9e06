"""A referral type: its fields, and whatever else its schema file says about them."""

import hashlib
import json
import re
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

import pydantic

SHIPPED = Path(__file__).parent / "schemas"
DEFAULT_SCHEMA = "colorectal"

Key = Annotated[str, pydantic.StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=64)]


class SchemaError(ValueError):
    """A schema that cannot be used. The message names the place."""


class FieldType(StrEnum):
    TEXT = "text"
    IDENTIFIER = "identifier"
    NHS_NUMBER = "nhs_number"
    DATE = "date"
    QUANTITY = "quantity"
    BOOLEAN = "boolean"
    INTEGER = "integer"
    CHOICE = "choice"


class Role(StrEnum):
    """What a field is in any referral, for the code that cannot work from its type alone."""

    PATIENT_ID = "patient_id"
    FAMILY_NAME = "family_name"
    GIVEN_NAME = "given_name"
    BIRTH_DATE = "birth_date"
    GENDER = "gender"
    LOCAL_ID = "local_id"
    STREET_ADDRESS = "street_address"
    POSTAL_CODE = "postal_code"
    TELEPHONE = "telephone"
    SPOKEN_LANGUAGE = "spoken_language"
    BOOKING_REFERENCE = "booking_reference"
    REQUESTER = "requester"
    ORGANISATION = "organisation"
    AUTHORED_ON = "authored_on"
    NARRATIVE = "narrative"


class _Part(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid")


class Code(_Part):
    system: str
    code: str


class Field(_Part):
    key: Key
    type: FieldType
    meaning: str
    group: str = "other"
    critical: bool = False
    identity: bool = False
    unit: str | None = None
    choices: tuple[str, ...] = ()
    range: tuple[float, float] | None = None
    label: str | None = None
    role: Role | None = None
    pattern: re.Pattern[str] | None = None
    other_units: dict[str, float | None] = {}
    wordings: tuple[str, ...] = ()
    opposites: tuple[str, ...] = ()
    fallbacks: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    options: dict[str, tuple[str, ...]] = {}
    codes: tuple[Code, ...] = ()
    observed_on: Key | None = None

    @property
    def title(self) -> str:
        return self.label or self.key.replace("_", " ").capitalize()

    @pydantic.model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.type == FieldType.CHOICE) != bool(self.choices):
            raise ValueError("a field has `choices` if, and only if, its type is choice")
        if self.range and self.range[0] > self.range[1]:
            raise ValueError("`range` gives the lowest value first")
        return self


class Group(_Part):
    label: str
    headings: tuple[str, ...] = ()


class OrderCheck(_Part):
    """One date may not come after another."""

    kind: Literal["order"]
    earlier: Key
    later: Key

    @property
    def keys(self) -> tuple[str, str]:
        return self.earlier, self.later


class ThresholdCheck(_Part):
    """A stated status may not contradict the number that it describes."""

    kind: Literal["threshold"]
    quantity: Key
    status: Key
    threshold: float
    at_or_above: str
    below: str

    @property
    def keys(self) -> tuple[str, str]:
        return self.quantity, self.status


class Schema(_Part):
    name: str
    title: str = "Referral"
    fields: Annotated[tuple[Field, ...], pydantic.Field(min_length=1, max_length=300)]
    groups: dict[str, Group] = {}
    checks: tuple[Annotated[OrderCheck | ThresholdCheck, pydantic.Field(discriminator="kind")], ...] = ()
    other_questions: tuple[str, ...] = ()
    other_headings: tuple[str, ...] = ()
    vocabulary: tuple[str, ...] = ()
    codes: tuple[Code, ...] = ()

    @cached_property
    def by_key(self) -> dict[str, Field]:
        return {field.key: field for field in self.fields}

    @cached_property
    def version(self) -> str:
        """Changes whenever anything in the schema does."""
        return hashlib.sha256(self.to_text().encode()).hexdigest()[:12]

    @cached_property
    def known_words(self) -> frozenset[str]:
        """Words that answers may use and a general dictionary may lack."""
        texts = [*self.vocabulary, *(text for field in self.fields for text in field.examples)]
        return frozenset(re.findall(r"[^\W\d_]+", " ".join(texts).lower()))

    def to_text(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def with_role(self, role: Role) -> Field | None:
        return next((field for field in self.fields if field.role == role), None)

    def group_label(self, group: str) -> str:
        return self.groups[group].label if group in self.groups else group.replace("_", " ").capitalize()

    @pydantic.model_validator(mode="after")
    def _keys_agree(self) -> Self:
        keys = [field.key for field in self.fields]
        if repeated := {key for key in keys if keys.count(key) > 1}:
            raise ValueError(f"more than one field has the key {min(repeated)}")
        named = {key for check in self.checks for key in check.keys}
        named |= {field.observed_on for field in self.fields if field.observed_on}
        if unknown := named - set(keys):
            raise ValueError(f"there is no field with the key {min(unknown)}")
        return self


def parse_schema(text: str | bytes, name: str = "custom") -> Schema:
    """Read a schema file: an object, or just the list of its fields, which is then given `name`."""
    try:
        data = json.loads(text)
    except ValueError as error:
        raise SchemaError(f"The schema is not valid JSON: {error}") from error
    try:
        return Schema.model_validate({"name": name} | (data if isinstance(data, dict) else {"fields": data}))
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = ", ".join(f"number {step + 1}" if isinstance(step, int) else step for step in first["loc"])
        raise SchemaError(f"The schema has a mistake at {place or 'its top level'}: {first['msg']}") from error


def load_schema(name_or_file: str | Path = DEFAULT_SCHEMA) -> Schema:
    shipped = {path.stem: path for path in SHIPPED.glob("*.json")}
    path = shipped.get(str(name_or_file), Path(name_or_file))
    if not path.is_file():
        raise SchemaError(f"{name_or_file} is neither a file nor a shipped schema ({', '.join(sorted(shipped))}).")
    return parse_schema(path.read_bytes(), path.stem)
