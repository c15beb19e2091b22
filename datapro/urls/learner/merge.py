"""Joining forms of path that lead to one kind of page.

The tree is grown from the left and errs toward keeping words apart. What follows a word is only known afterwards.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from datapro.urls.learner import segment_kinds, words
from datapro.urls.learner.sample import PathClass, Route
from datapro.urls.patterns import ID, NUMBER, PATH, TEXT, WILDCARDS, Slots, is_open

# So many sibling words with one layout beneath them, and no settled meaning, are values.
_FEWEST_VALUES = 4


def join(by_form: Mapping[Slots, list[Route]], *, top: int) -> list[PathClass]:
    """`top` is the position at which the site's kinds of page part."""
    largest_first = sorted(by_form.items(), key=lambda item: (-len(item[1]), item[0]))
    classes = _join_same_words(PathClass([form], routes) for form, routes in largest_first)
    classes = _join_special_cases(_join_siblings(classes, top))
    return _join_featured(_join_optional_endings(classes))


def _merged(group: Iterable[PathClass], prototype: Slots | None = None) -> PathClass:
    group = list(group)
    forms = [form for path_class in group for form in path_class.forms]
    forms = forms if prototype is None else [prototype, *forms]
    return PathClass(list(dict.fromkeys(forms)), [route for path_class in group for route in path_class.routes])


def _untracked(form: Slots) -> Slots:
    """The form up to a segment such as ref=top, which says where the visitor came from."""
    return form[: next((n for n, slot in enumerate(form) if n and slot.endswith("=" + TEXT)), len(form))]


def _skeleton(form: Slots) -> Slots:
    """The form without what varies inside a class: the number of names before a word, and tracking after the item."""
    form = _untracked(form)
    last_word = max((n for n, slot in enumerate(form) if not is_open(slot)), default=0)
    named = any(slot in WILDCARDS for slot in form[:last_word])
    bones: list[str] = []
    for n, slot in enumerate(form):
        if n < last_word and slot in WILDCARDS:
            bones += [] if bones[-1:] == [PATH] else [PATH]
        elif is_open(slot) and segment_kinds.extension(slot).lower() in segment_kinds.IMAGE_EXTENSIONS:
            bones.append("{image}")
        else:
            bones.append(TEXT if named and slot in (NUMBER, ID) else slot)
    return tuple(bones)


def _join_same_words(classes: Iterable[PathClass]) -> list[PathClass]:
    groups: dict[Slots, list[PathClass]] = defaultdict(list)
    for path_class in classes:
        groups[_skeleton(path_class.forms[0])].append(path_class)
    joined = []
    for skeleton, group in groups.items():
        lengths = {len(_untracked(path_class.forms[0])) for path_class in group}
        any_length = len(lengths) > 1 and skeleton.count(PATH) == 1 and "{image}" not in skeleton
        joined.append(_merged(group, skeleton if any_length else None))
    return joined


def _join_siblings(classes: list[PathClass], top: int) -> list[PathClass]:
    """Forms that differ in one word, where that word is a value: /projects/web/wiki/* and /projects/app/wiki/*."""
    groups: dict[tuple[Slots, Slots], list[PathClass]] = defaultdict(list)
    for path_class in classes:
        form = path_class.forms[0]
        for n, slot in enumerate(form[:-1]):
            if not is_open(slot) and slot.lower() not in words.KINDS | words.MENU_ENTRIES | words.FILE_VIEWS:
                groups[form[:n], tuple(TEXT if s in (NUMBER, ID) else s for s in form[n + 1 :])].append(path_class)
    left, joined = dict.fromkeys(classes), []
    for (head, tail), group in groups.items():
        group = [path_class for path_class in group if path_class in left]
        if len(group) > 1 and _are_values(head, tail, group, top):
            tails = {path_class.forms[0][len(head) + 1 :] for path_class in group}
            joined.append(_merged(group, (*head, TEXT, *(tails.pop() if len(tails) == 1 else tail))))
            for path_class in group:
                del left[path_class]
    return _join_same_words(sorted([*joined, *left], key=lambda path_class: -len(path_class.routes)))


def _are_values(head: Slots, tail: Slots, group: list[PathClass], top: int) -> bool:
    routes = [route for path_class in group for route in path_class.routes]
    if len(tail) == 1 and segment_kinds.stem(tail[0]) in ("index", "default"):
        return len(group) >= _FEWEST_VALUES and all(route.variants < 3 for route in routes)
    if len(head) <= top or is_open(head[-1]) or not any(map(is_open, tail)):
        return False
    if len({route.segments[len(head) + 1 :] for route in routes}) < 0.7 * len(routes):
        return False  # the same items under each: these are views of them
    # By custom a plural names a collection, and the next segment one of its members.
    in_collection = head[-1].endswith("s") and not is_open(tail[0]) and tail[0] not in words.ITEM_VERBS
    coded = all(path_class.forms[0][-1] in (NUMBER, ID) for path_class in group)
    return in_collection or (len(group) >= _FEWEST_VALUES and not coded)


def _join_special_cases(classes: list[PathClass]) -> list[PathClass]:
    """Forms that end with the same word and item, where one has wildcards for what the other spells out or omits.

    So /{text}/dp/{id} takes in /dp/{id}, and /Featured/Title/dp/{id}.
    """
    groups: dict[Slots, list[tuple[Slots, PathClass]]] = defaultdict(list)
    for path_class in classes:
        form = _untracked(path_class.forms[0])
        word = max((n for n, slot in enumerate(form) if not is_open(slot)), default=None)
        if word is not None and form[word] not in words.ITEM_VERBS:
            ending = tuple(TEXT if slot in (NUMBER, ID) else slot for slot in form[word:])
            groups[ending].append((form[:word], path_class))
    taken: set[PathClass] = set()
    for ending, group in groups.items():
        wide = [(head, path_class) for head, path_class in group if any(slot in WILDCARDS for slot in head)]
        for head, general in sorted(wide, key=lambda pair: sum(not is_open(slot) for slot in pair[0])):
            if general in taken:
                continue
            covers = _covering(head, any_words=len(ending) > 1)
            cases = [
                (its_head, other)
                for its_head, other in group
                if other is not general and other not in taken and covers("".join(f"/{slot}" for slot in its_head))
            ]
            taken.update(other for _, other in cases)
            whole = _merged([general, *(other for _, other in cases)], _at_any_depth(general, head, cases))
            general.forms, general.routes = whole.forms, whole.routes
    return [path_class for path_class in classes if path_class not in taken]


def _covering(head: Slots, *, any_words: bool) -> Callable[[str], object]:
    """Before a word and an item, a wildcard stands for any folders. Before a bare word, for one at most."""
    wildcard = "(?:/[^/]+)*" if any_words else "(?:/[^/]+)?"
    parts: list[str] = []
    for slot in head:
        if slot not in WILDCARDS:
            parts.append(re.escape(f"/{slot}"))
        elif not any_words or parts[-1:] != [wildcard]:
            parts.append(wildcard)
    return re.compile("".join(parts)).fullmatch


def _at_any_depth(general: PathClass, head: Slots, cases: list[tuple[Slots, PathClass]]) -> Slots | None:
    """The general form with {path} for its wildcards, if its special cases lie deeper than it does."""
    first = next(n for n, slot in enumerate(head) if slot in WILDCARDS)
    if all(slot in WILDCARDS for slot in head[first:]) and any(len(other) > len(head) for other, _ in cases):
        return (*head[:first], PATH, *general.forms[0][len(head) :])
    return None


def _join_optional_endings(classes: list[PathClass]) -> list[PathClass]:
    """A title after the number that decides it, as in /questions/12/why, or a post's number after its thread's."""
    by_form = {path_class.forms[0]: path_class for path_class in classes}
    for form, longer in list(by_form.items()):
        if len(form) < 3 or form[-2] not in (NUMBER, ID) or form[-3] == NUMBER or form[:-1] not in by_form:
            continue
        paths = [route.segments for route in longer.routes]
        items, lasts, titles = ({path[n] for path in paths} for n in (-2, -1, -3))
        is_title = form[-1] == TEXT and min(len(items), len(lasts)) >= 0.9 * len(paths)
        is_post = form[-3:] == (TEXT, NUMBER, NUMBER) and 2 * sum(map(segment_kinds.is_slug, titles)) > len(items)
        if len(paths) >= 3 and form in by_form and (is_title or is_post):
            pair = [longer, by_form.pop(form[:-1])]
            by_form[form] = _merged(pair if is_title else reversed(pair))
    return list(by_form.values())


def _join_featured(classes: list[PathClass]) -> list[PathClass]:
    """A code without digits among codes with them, as in /product/GIFTCARD. Routes are not named in capitals."""
    by_form = {path_class.forms[0]: path_class for path_class in classes}
    for form in list(by_form):
        if form and not is_open(form[-1]) and form[-1].isupper() and form[-1].lower() not in words.MENU_ENTRIES:
            home = next((other for slot in (ID, NUMBER) if (other := (*form[:-1], slot)) in by_form), None)
            if home:
                by_form[home] = _merged([by_form[home], by_form.pop(form)])
    return list(by_form.values())
