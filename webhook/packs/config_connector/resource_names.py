"""Reads, from the name of a cloud resource, which project, folder, organization or billing account it is in."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from webhook.packs.config_connector.catalog import ParentType

COLLECTIONS: dict[str, ParentType] = {
    "projects": "project",
    "folders": "folder",
    "organizations": "organization",
    "billingAccounts": "billingAccount",
}
_PATH = re.compile(rf"(?:(?:(?:https?:)?//)?[\w.-]+\.googleapis\.com/(?:\w++/){{0,2}}?)?(?:{'|'.join(COLLECTIONS)})/")
# These stand for "whichever project holds it".
_ANY_PROJECT = ("", "-", "_")
_ACCOUNT_DOMAIN = ".gserviceaccount.com"
# Its number, its id, or its id within a domain.
PROJECT = re.compile(r"[0-9]+|(?:[a-z0-9.-]++:)?[a-z][a-z0-9-]{4,28}[a-z0-9]")


class Owner(NamedTuple):
    type: ParentType
    id: str


def owners(name: str, short_names: Iterable[str]) -> list[Owner]:
    """Every owner that the name states, be it a path, a URL, a service account's address or one of `short_names`."""
    steps = _steps(name)
    found = ([] if is_path(name) else _in_short_name(name, short_names)) or list(_in_path(steps))
    if project := _of_service_account(steps[-1].lower()):
        # A default account's address holds its project's number. If the name already gave a project, that number is the
        # same project.
        found += [] if found and project.isdigit() else [Owner("project", project)]
    return list(dict.fromkeys(found))


def is_path(name: str) -> bool:
    """Whether the name starts with its owner's collection, after no more than the address of an API."""
    return _PATH.match(unquote(name)) is not None


def climbs(name: str) -> bool:
    """Whether the name has a step `..`, with which the URL that is made of it may lead anywhere."""
    return ".." in _steps(name)


def _steps(name: str) -> list[str]:
    return unquote(name).strip().split("/")


def _in_path(steps: list[str]) -> Iterator[Owner]:
    root = next((index for index, step in enumerate(steps[:-1]) if step in COLLECTIONS), None)
    if root is None:
        return
    if (type_ := COLLECTIONS[steps[root]]) != "project":
        id_ = steps[root + 1]
        # An Apigee organization is named after its project, while a real one has a number.
        is_apigee = type_ == "organization" and not id_.isdigit() and PROJECT.fullmatch(id_)
        yield Owner("project" if is_apigee else type_, id_)
    # Some controllers search a name for its pattern, so a project counts wherever it stands.
    for index in range(root, len(steps) - 1):
        # In `projects/a/datasets/projects/tables/b`, the second is only a dataset's id.
        is_an_id = (index - root) % 2 == 1 and index == len(steps) - 3
        if steps[index] == "projects" and not is_an_id and steps[index + 1] not in _ANY_PROJECT:
            yield Owner("project", steps[index + 1])


def _in_short_name(name: str, short_names: Iterable[str]) -> list[Owner]:
    matches = (_pattern(form).fullmatch(name) for form in short_names)
    return next(([Owner("project", match[1])] for match in matches if match), [])


@cache
def _pattern(short_name: str) -> re.Pattern[str]:
    separators = short_name.removeprefix("{project}").replace("*", "")
    return re.compile(f"({PROJECT.pattern})" + "".join(f"[{each}][^/{separators}]++" for each in separators))


def _of_service_account(address: str) -> str:
    account, _, domain = address.rpartition("@")
    if not account or not domain.endswith(_ACCOUNT_DOMAIN):
        return ""
    service = domain.removesuffix(_ACCOUNT_DOMAIN)
    if service == "appspot" or service.endswith(".iam"):
        # The project `example.com:shop` is written as `shop.example.com` here.
        project, _, scope = (account if service == "appspot" else service.removesuffix(".iam")).partition(".")
        return f"{scope}:{project}" if scope else project
    # The accounts that Google makes start with the project's number, as `123-compute@developer` does.
    number = account.partition("-")[0]
    return number if number.isdigit() else ""
