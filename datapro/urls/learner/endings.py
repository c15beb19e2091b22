"""Pages that are known by how their paths end, in whichever section they lie: most news, and many shops' products."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from datapro.patterns.types.months import month_number
from datapro.urls.learner import segment_kinds, words
from datapro.urls.learner.sample import PathClass, Route
from datapro.urls.patterns import NUMBER, PATH, TEXT, Slots, is_open, path_fits

# A site has fewer kinds of page that end alike. So many different folders are sections.
_FEWEST_SECTIONS = 4
# A serial number has at least five digits: fewer may be a year, or part of the title.
_TITLE_AND_SERIAL = re.compile(r".*[^\d]([-_.,])\d{5,}")
_SERIAL = re.compile(r"\d{5,}")
_MARKED_SERIAL = re.compile(r"([a-z]{1,16}[-_]?)\d{3,}")
_DATE = re.compile(r"(?:19|20)\d\d/(\d\d?|[a-z]{3,9})/\d\d?")

_Ended = tuple[tuple[str, ...], Route]  # the folders before the ending, and the route


def classes_by_ending(routes: Sequence[Route]) -> list[PathClass]:
    by_ending: dict[Slots, list[_Ended]] = defaultdict(list)
    for route in routes:
        if ending := _ending(route.segments):
            by_ending[ending].append((route.segments[: -len(ending)], route))
    return [found for ending, ended in by_ending.items() for found in _in_sections(ended, (), ending)]


def reclaim(by_ending: PathClass, others: Sequence[PathClass]) -> None:
    """Add a form wherever a section's own wildcard, which is matched first, would take some of the class's pages."""
    ending = _ending(by_ending.routes[0].segments)
    by_first: dict[str, list[Route]] = defaultdict(list)
    for route in by_ending.routes:
        by_first[route.segments[0]].append(route)
    for form in (form for other in others for form in other.forms if form and is_open(form[-1])):
        rivals = by_ending.routes if is_open(form[0]) else by_first.get(form[0], ())
        if any(path_fits(route.segments, form) for route in rivals):
            heads = (form[:-1], form) if form[-1] == PATH else (form[: -len(ending)],)
            by_ending.forms += [head + ending for head in heads if head + ending != form]


def _ending(segments: tuple[str, ...]) -> Slots:
    if not segments:
        return ()
    name, kind = segment_kinds.stem(segments[-1]), segment_kinds.extension(segments[-1])
    before = segments[-2] if len(segments) > 1 else ""
    if _SERIAL.fullmatch(name):
        return (TEXT, NUMBER + kind) if before else ()
    if segment_kinds.is_number(name):
        return ()
    if (dated := _DATE.fullmatch("/".join(segments[-4:-1]))) and (dated[1].isdigit() or month_number(dated[1])):
        return NUMBER, NUMBER if dated[1].isdigit() else TEXT, NUMBER, TEXT + kind
    if numbered := _TITLE_AND_SERIAL.fullmatch(name):
        return (f"{TEXT}{numbered[1]}{NUMBER}{kind}",)
    if marked := _MARKED_SERIAL.fullmatch(before):
        return marked[1] + NUMBER, TEXT + kind
    return (NUMBER, TEXT + kind) if _SERIAL.fullmatch(before) else ()


def _in_sections(ended: Sequence[_Ended], head: Slots, ending: Slots) -> Iterator[PathClass]:
    """Go down the folders to where they fan out."""
    depth = len(head)
    branches: dict[str, list[_Ended]] = defaultdict(list)
    for folders, route in ended:
        if len(folders) > depth and not segment_kinds.is_identifier(folders[depth]):
            branches[folders[depth]].append((folders, route))
    sections = {word: own for word, own in branches.items() if word.lower() not in words.KINDS}
    inside = [pair for own in sections.values() for pair in own]
    if len(sections) >= _FEWEST_SECTIONS and _are_titled(inside, ending) and not _share_a_word(sections, ending):
        bare = [(folders, route) for folders, route in ended if len(folders) == depth]
        depths = {len(folders) - depth for folders, _ in inside}
        forms = [(*head, *((PATH,) if len(depths) > 1 else (TEXT,) * min(depths)), *ending)]
        yield PathClass(forms + [head + ending] * bool(bare), [route for _, route in inside + bare])
        branches = {word: own for word, own in branches.items() if word not in sections}
    for word, own in branches.items():
        if len(own) >= _FEWEST_SECTIONS:
            yield from _in_sections(own, (*head, word), ending)


def _are_titled(ended: Sequence[_Ended], ending: Slots) -> bool:
    """Whether most have a title, and each its own: the same items in every folder are views of them."""
    position = -2 if ending[-1].startswith(NUMBER) else -1
    titles = {route.segments[position] for _, route in ended}
    is_dated = len(ending) == 4  # whatever follows a whole date is a title, however short
    return (len(titles) if is_dated else sum(map(segment_kinds.is_slug, titles))) >= 0.6 * len(ended)


def _share_a_word(sections: dict[str, list[_Ended]], ending: Slots) -> bool:
    """Whether a word such as "issues" comes just before the number in most folders. That word then names the class."""
    if not ending[0].startswith(NUMBER):
        return False
    holders: dict[str, set[str]] = defaultdict(set)
    for section, own in sections.items():
        for folders, _ in own:
            holders[folders[-1]].add(section)
    return 2 * max(map(len, holders.values())) > len(sections)
