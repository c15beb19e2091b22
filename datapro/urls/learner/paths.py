"""Classes of paths: grow a tree of words and wildcards, then join the forms that lead to one kind of page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from datapro.urls.learner import segment_kinds, words
from datapro.urls.learner.endings import classes_by_ending, reclaim
from datapro.urls.learner.merge import join
from datapro.urls.learner.sample import HostSample, PathClass, Route
from datapro.urls.learner.siblings import After, Branch, variable_segments
from datapro.urls.patterns import NUMBER, PATH, TEXT, Slots, is_open

_Leaf = tuple[Slots, list[Route]]


def learn_paths(sample: HostSample) -> list[PathClass]:
    by_ending = classes_by_ending(sample.routes)
    taken = {route for path_class in by_ending for route in path_class.routes}
    by_form: dict[Slots, list[Route]] = defaultdict(list)
    for slots, routes in _grow([route for route in sample.routes if route not in taken], (), sample):
        narrow = (segment_kinds.narrowed(slot, {route.segments[n] for route in routes}) for n, slot in enumerate(slots))
        by_form[tuple(narrow)] += routes
    classes = join(by_form, top=_top(sample))
    for path_class in by_ending:
        reclaim(path_class, classes)
    classes = _distinct([*by_ending, *classes])
    for path_class in classes:
        pagings = dict.fromkeys(route.paging for route in path_class.routes if route.paging)
        paged = [form + paging for form in path_class.forms for paging in pagings if form[-1:] != (PATH,)]
        path_class.forms += paged
    return classes


def _top(sample: HostSample) -> int:
    """The position at which the site's kinds of page part: after a language, a script, or the folder that holds it."""
    routes, depth = list(sample.routes), 0
    while True:
        counts = Counter(route.segments[depth] for route in routes if len(route.segments) > depth + 1)
        leading = {
            word for word, count in counts.items() if segment_kinds.is_mount(word) or count > 0.9 * len(sample.routes)
        }
        routes = [route for route in routes if len(route.segments) > depth and route.segments[depth] in leading]
        if 2 * len(routes) <= len(sample.routes):
            return depth
        depth += 1


def _distinct(classes: Sequence[PathClass]) -> list[PathClass]:
    """Classes that came to one prototype by different ways are one."""
    by_prototype: dict[Slots, PathClass] = {}
    for path_class in classes:
        kept = by_prototype.setdefault(path_class.forms[0], PathClass([], []))
        kept.forms = list(dict.fromkeys([*kept.forms, *path_class.forms]))
        kept.routes += path_class.routes
    return list(by_prototype.values())


def _grow(routes: Sequence[Route], slots: Slots, sample: HostSample) -> list[_Leaf]:
    """Pool the variable segments at the next position, and count again beneath each word and each pool."""
    depth = len(slots)
    ended: list[Route] = []
    by_segment: dict[str, list[Route]] = defaultdict(list)
    for route in routes:
        (ended if len(route.segments) == depth else by_segment[route.segments[depth]]).append(route)
    found = [(slots, ended)] if ended else []
    if not by_segment:
        return found
    if slots and slots[-1] in words.FILE_VIEWS and _are_files(routes):
        return [*found, ((*slots, PATH), [route for own in by_segment.values() for route in own])]
    branches = [Branch(segment, own, depth=depth, all_hubs=sample.hubs) for segment, own in by_segment.items()]
    after = After.HOST if not slots else After.WILDCARD if is_open(slots[-1]) else After.WORD
    data, at_top = variable_segments(branches, after)
    of_one_kind = bool(slots) and slots[-1].lower() in words.ITEM_KINDS
    hubs_of = {branch.segment: len(branch.hubs) for branch in data}
    slot_of = segment_kinds.slots_for(hubs_of, names_the_class=at_top and not of_one_kind, of_one_kind=of_one_kind)
    by_slot: dict[str, list[Route]] = defaultdict(list)
    for branch in branches:
        by_slot[slot_of.get(branch.segment, branch.segment)] += branch.routes
    beneath = [leaf for slot, own in by_slot.items() for leaf in _grow(own, (*slots, slot), sample)]
    if not all(map(is_open, slots)):
        beneath = _as_one_tree(beneath, slots, at_top=at_top and _holds_the_site(routes, sample))
    return found + beneath


def _are_files(routes: Sequence[Route]) -> bool:
    depths = {len(route.segments) for route in routes}
    return len(depths) > 2 or (len(depths) > 1 and any(segment_kinds.is_file(route.segments[-1]) for route in routes))


def _holds_the_site(routes: Sequence[Route], sample: HostSample) -> bool:
    return (
        len(routes) > 0.9 * len(sample.routes)
        and len({route.segments[0] for route in sample.routes if route.segments}) == 1
    )


def _as_one_tree(leaves: list[_Leaf], slots: Slots, *, at_top: bool) -> list[_Leaf]:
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
    # Unless they have names of the user's choosing, and pages lie beside and below them too, as in a wiki.
    if nested and items >= 0.15 * total and words.KINDS.isdisjoint(form[depth].lower() for form, _ in plain):
        kinds = []
    if (at_top and kinds) or not ((sub_pages and not kinds) or (nested and len(kinds) < 2)):
        return leaves
    kept = [leaf for leaf in leaves if leaf[0] not in sizes]
    return [*kept, ((*slots, PATH), [route for _, routes in plain for route in routes])]


def _is_distinct(leaf: _Leaf, depth: int) -> bool:
    """Whether the form marks a kind of page: a list, a namespace, a code, a verb after a value, or a form."""
    form, routes = leaf
    tail = form[depth:]
    if len(tail) > 1 and tail[0] in words.LIST_KINDS:
        return True
    if any(is_open(slot) and not slot.startswith((TEXT, PATH)) and slot != NUMBER for slot in tail):
        return True
    coded = sum(any(map(segment_kinds.is_identifier, route.segments[depth:])) for route in routes)
    if len(routes) >= 3 and coded > 0.7 * len(routes):
        return True
    if any(is_open(a) and not is_open(b) and "." not in b for a, b in pairwise(tail)):
        return len(routes) >= 3
    return not is_open(tail[-1]) and (tail[-1] in words.FUNCTIONS or routes[0].variants > 3)
