"""What the user has decided about a repair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from datapro.maintenance.result import RepairResult
from datapro.maintenance.steer import Steering, steer
from datapro.pages.page import Page
from datapro.verification.profile import Profile
from datapro.wrappers.induction.examples import read_examples
from datapro.wrappers.induction.nested import Pairs
from datapro.wrappers.levels import Level
from datapro.wrappers.wrapper import Wrapper


@dataclass(frozen=True)
class Choices:
    """Rules, examples and picks. With an `earlier` result they go into that, and nothing is searched for again."""

    steering: Steering = field(default_factory=Steering)
    picks: Mapping[str, int] = field(default_factory=dict)
    earlier: RepairResult | None = None

    def at(self, level: Level, fields: Sequence[str]) -> "Choices":
        """Those for one level's fields. Once the link is another, so are the detail pages."""
        is_relinked = self.earlier and level.is_detail and self.earlier.link in (*self.picks, *self.steering.fields)
        earlier = self.earlier.levels.get(level) if self.earlier and not is_relinked else None
        fields = [name for name in fields if earlier is None or name in earlier.fields]
        return Choices(self.steering.at(level, fields), level.own(self.picks, fields), earlier)

    def put_in(
        self, result: RepairResult, profile: Profile, pages: Sequence[Page], examples: Pairs, wrapper: Wrapper | None
    ) -> RepairResult:
        result = result.pick(self.picks)
        if not self.steering.fields:
            return result
        return steer(result, self.steering, profile, pages, read_examples(examples), wrapper)


NO_CHOICES = Choices()
