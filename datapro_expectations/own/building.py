"""From what a user wrote to GX's expectation, or to an error that says what is wrong with it."""

import difflib
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from great_expectations.compatibility import pydantic
from great_expectations.exceptions.exceptions import GreatExpectationsError
from great_expectations.expectations.expectation import Expectation
from great_expectations.expectations.registry import get_expectation_impl, list_registered_expectation_implementations

from datapro.jobs.run.expectations import Declared, ExpectationInvalid
from datapro_expectations.expectations import is_copy_of_baseline

_UNSUITED = {
    "like_pattern|query_results|unexpected_rows|other_table": "it runs only in a SQL database",
    "of_type|in_type_list|column_type": "scraped cells have no types. A range checks for a number or a date",
}
_SHARED_ARGUMENTS = frozenset({*Expectation.__fields__, "batch_id", "library_metadata"})


class OwnExpectation(NamedTuple):
    where: str
    expectation: Expectation

    def refusal(self, fault: str) -> ExpectationInvalid:
        return ExpectationInvalid(self.where, f"{self.expectation.expectation_type} {fault}")


def build_expectations(declared: Iterable[Declared]) -> list[OwnExpectation]:
    """Each once. What `datapro export suite` wrote is left out, since the source's baseline checks that."""
    built: list[OwnExpectation] = []
    for one in declared:
        expectation = _built(one)
        if not is_copy_of_baseline(expectation) and all(expectation != other.expectation for other in built):
            built.append(OwnExpectation(one.where, expectation))
    return built


def _built(declared: Declared) -> Expectation:
    name, arguments = _known_type(declared), declared.arguments
    for pattern, reason in _UNSUITED.items():
        if re.search(pattern, name):
            raise ExpectationInvalid(declared.where, f"{name} cannot check a source, because {reason}.")
    if '"$PARAMETER"' in json.dumps(arguments, default=str):
        raise ExpectationInvalid(declared.where, "a source has no suite parameters. Write the value itself.")
    kind = get_expectation_impl(name)
    try:
        expectation = kind(**arguments)
        for regex in [*arguments.get("regex_list", ()), arguments.get("regex", "")]:
            re.compile(str(regex))
    except pydantic.ValidationError as invalid:
        faults = sorted(invalid.errors(), key=lambda fault: fault["type"] != "value_error.extra")
        raise ExpectationInvalid(declared.where, f"{name} {_explain(faults[0], kind)}") from None
    except re.error as error:
        raise ExpectationInvalid(declared.where, f"{error.pattern!r} is not a regular expression ({error}).") from None
    except (GreatExpectationsError, TypeError, ValueError) as error:
        raise ExpectationInvalid(declared.where, f"{name} refuses its arguments: {error}") from None
    return expectation


def _known_type(declared: Declared) -> str:
    """Either spelling will do: that of a suite file, or that of the class."""
    known = list_registered_expectation_implementations()
    for name in known:
        if name.replace("_", "") == declared.type.replace("_", "").lower():
            return name
    hint = _closest(declared.type, known) or "Use a type from its gallery, such as expect_column_values_to_be_between."
    raise ExpectationInvalid(declared.where, f"Great Expectations has no {declared.type}. {hint}")


def _explain(fault: Any, kind: type[Expectation]) -> str:
    argument = str(fault["loc"][0])
    if fault["type"] == "value_error.extra":
        own = [name for name in kind.__fields__ if name not in _SHARED_ARGUMENTS] + ["severity", "description"]
        return f"has no argument {argument}. {_closest(argument, own) or 'It takes ' + ', '.join(own) + '.'}"
    if fault["type"] == "value_error.missing":
        return f"lacks {argument}. Add it."
    if argument in ("min_value", "max_value") and fault["type"] == "type_error.float":
        return f"needs a plain number or a date as {argument}, such as 1234.5 or 2025-01-31."
    return f"refuses {'its arguments' if argument == '__root__' else 'this ' + argument}: {fault['msg']}."


def _closest(word: str, choices: Sequence[str]) -> str | None:
    close = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean {close[0]}?" if close else None
