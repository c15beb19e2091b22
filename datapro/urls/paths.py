"""Classes of paths: grow a tree of words and wildcards, then join the forms that lead to one kind of page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from datapro.urls import segments as looks
from datapro.urls.patterns import ID, NUMBER, PATH, TEXT, WILDCARDS, is_open
from datapro.urls.sample import HostSample, Route
from datapro.urls.siblings import After, Branch, variable_segments

Slots = tuple[str, ...]


@dataclass
class PathClass:
    """The forms of path that lead to one kind of page. The first one stands for them all."""

    forms: list[Slots]
    routes: list[Route]


def learn_paths(sample: HostSample) -> list[PathClass]:
    by_form: dict[Slots, list[Route]] = defaultdict(list)
    for slots, routes in _grow(sample.routes, (), sample):
        narrow = (looks.narrowed(slot, {route.segments[n] for route in routes}) for n, slot in enumerate(slots))
        by_form[tuple(narrow)] += routes
    classes = _join_optional_titles(_join_by_words(by_form))
    for path_class in classes:
        pagings = dict.fromkeys(route.paging for route in path_class.routes if route.paging)
        paged = [form + paging for form in path_class.forms for paging in pagings if form[-1:] != (PATH,)]
        path_class.forms += paged
    return classes


def _grow(routes: Sequence[Route], slots: Slots, sample: HostSample) -> list[tuple[Slots, list[Route]]]:
    """Pool the variable segments at the next position, and count again beneath each word and each pool."""
    depth = len(slots)
    ended: list[Route] = []
    by_segment: dict[str, list[Route]] = defaultdict(list)
    for route in routes:
        (ended if len(route.segments) == depth else by_segment[route.segments[depth]]).append(route)
    found = [(slots, ended)] if ended else []
    if not by_segment:
        return found
    branches = [Branch(segment, own, depth=depth, all_hubs=sample.hubs) for segment, own in by_segment.items()]
    after = After.HOST if not slots else After.WILDCARD if is_open(slots[-1]) else After.WORD
    data, at_top = variable_segments(branches, after)
    slot_of = looks.slots_for({branch.segment: len(branch.hubs) for branch in data}, names_the_class=at_top)
    by_slot: dict[str, list[Route]] = defaultdict(list)
    for branch in branches:
        by_slot[slot_of.get(branch.segment, branch.segment)] += branch.routes
    beneath = [leaf for slot, own in by_slot.items() for leaf in _grow(own, (*slots, slot), sample)]
    if not all(map(is_open, slots)):
        beneath = _as_one_tree(beneath, slots, at_top=at_top and _holds_the_site(routes, sample))
    return found + beneath


def _holds_the_site(routes: Sequence[Route], sample: HostSample) -> bool:
    return (
        len(routes) > 0.9 * len(sample.routes)
        and len({route.segments[0] for route in sample.routes if route.segments}) == 1
    )


def _as_one_tree(
    leaves: list[tuple[Slots, list[Route]]], slots: Slots, *, at_top: bool
) -> list[tuple[Slots, list[Route]]]:
    """Files in folders, sub-pages and nested categories are one class at any depth."""
    depth = len(slots)
    plain = [leaf for leaf in leaves if not _is_distinct(leaf, depth)]
    sizes = {form: len(routes) for form, routes in plain}
    total = sum(sizes.values())
    depths = Counter(len(route.segments) - depth for _, routes in plain for route in routes)
    if len(depths) < 2 or 2 * total < sum(len(routes) for _, routes in leaves):
        return leaves
    items = sizes.get((*slots, TEXT), 0)
    sub_pages = items >= 0.7 * total and items >= 5
    nested = len(depths) >= 3 and max(sizes.values()) < 0.6 * total
    # Two full folders of one depth each are two kinds of page, such as /shop/item/ and /shop/brand/.
    flat = Counter(form[depth] for form, _ in leaves if len(form) > depth + 1)
    kinds = [form for form, size in sizes.items() if len(form) == depth + 2 and flat[form[depth]] == 1 and size >= 15]
    kinds = [form for form in kinds if not is_open(form[depth]) and form[-1] == TEXT]
    if (at_top and kinds) or not ((sub_pages and not kinds) or (nested and len(kinds) < 2)):
        return leaves
    kept = [leaf for leaf in leaves if leaf[0] not in sizes]
    return [*kept, ((*slots, PATH), [route for _, routes in plain for route in routes])]


def _is_distinct(leaf: tuple[Slots, list[Route]], depth: int) -> bool:
    """Whether something in this form marks a kind of page: a namespace, a code, a verb after a value, or a form."""
    form, routes = leaf
    tail = form[depth:]
    if any(is_open(slot) and not slot.startswith((TEXT, PATH)) and slot != NUMBER for slot in tail):
        return True
    coded = sum(any(map(looks.is_identifier, route.segments[depth:])) for route in routes)
    if len(routes) >= 3 and coded > 0.7 * len(routes):
        return True
    if any(is_open(a) and not is_open(b) and "." not in b for a, b in pairwise(tail)):
        return len(routes) >= 3
    return not is_open(tail[-1]) and (tail[-1] in looks.FUNCTION_WORDS or routes[0].variants > 3)


def _skeleton(form: Slots) -> Slots:
    """The form without what varies inside a class: the number of names before a word, and tracking after the item."""
    tracking = next((n for n, slot in enumerate(form) if n and slot.endswith("=" + TEXT)), len(form))
    form = form[:tracking]
    last_word = max((n for n, slot in enumerate(form) if not is_open(slot)), default=0)
    named = any(slot in WILDCARDS for slot in form[:last_word])
    bones: list[str] = []
    for n, slot in enumerate(form):
        if n < last_word and slot in WILDCARDS:
            bones += [] if bones[-1:] == [PATH] else [PATH]
        elif is_open(slot) and looks.extension(slot).lower() in looks.IMAGE_EXTENSIONS:
            bones.append("{image}")
        else:
            bones.append(TEXT if named and slot in (NUMBER, ID) else slot)
    return tuple(bones)


def _join_by_words(by_form: dict[Slots, list[Route]]) -> list[PathClass]:
    joined: dict[Slots, PathClass] = {}
    for form, routes in sorted(by_form.items(), key=lambda item: (-len(item[1]), item[0])):
        path_class = joined.setdefault(_skeleton(form), PathClass([], []))
        path_class.forms.append(form)
        path_class.routes += routes
    for skeleton, path_class in joined.items():
        lengths = {len(form) for form in path_class.forms if not any("=" in slot for slot in form)}
        if len(lengths) > 1 and skeleton.count(PATH) == 1 and "{image}" not in skeleton:
            path_class.forms = list(dict.fromkeys([skeleton, *path_class.forms]))
    return list(joined.values())


def _join_optional_titles(classes: list[PathClass]) -> list[PathClass]:
    """/questions/12 and /questions/12/why-is-it are one class, since the number decides the title."""
    by_form = {path_class.forms[0]: path_class for path_class in classes}
    for form, titled in list(by_form.items()):
        if (
            len(form) > 2
            and form[-1] == TEXT
            and form[-2] in (NUMBER, ID)
            and form[-3] != NUMBER
            and form[:-1] in by_form
        ):
            paths = [route.segments for route in titled.routes]
            if len(paths) >= 3 and min(len({p[-2] for p in paths}), len({p[-1] for p in paths})) >= 0.9 * len(paths):
                bare = by_form.pop(form[:-1])
                titled.forms += bare.forms
                titled.routes += bare.routes
    return list(by_form.values())
