"""Proposes the two best remedies together, with the main axis tried anew beneath them."""

from goodfit.analysis.results import Results
from goodfit.search.added_steps import along_main_axis
from goodfit.search.axes import GIVEN_GRID
from goodfit.search.candidate import Candidate, by_group
from goodfit.search.policy import POLICY
from goodfit.search.profile import ModelProfile


def combination(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    own_kind = (each for each in results.finishers if each.kind.own_kind)
    errors = results.errors(each for each in own_kind if not (each.joint and each.family.refine))
    leaders = [min(group, key=errors.__getitem__) for group in by_group(errors).values()]
    apart = (GIVEN_GRID, *(span.name for span in profile.ranges[:1]))
    limit = (1 - POLICY.worthwhile) * errors[profile.own]
    gaining = (each for each in leaders if errors[each] < limit and each.group not in apart)
    if not (best := sorted(gaining, key=errors.__getitem__)[:2]):
        return []
    # Only a setting can be carried over, so a remedy that adds a step is the base.
    base = next((each for each in best if each.model is not profile.model), best[0])
    setting, groups = dict(base.setting), [base.group]
    for other in best:
        moved = profile.renamed(other.setting, base.model)
        if other is not base and other.model is profile.model and moved:
            setting, groups = moved | setting, [*groups, other.group]
    if len(groups) == 1 and profile.main_axis_in(base.model) <= setting.keys():
        return []  # nothing to add, and no axis left to try
    label = "" if base.model is profile.model else base.label
    return along_main_axis(profile, base.model, f"combined: {' and '.join(groups)}", label, setting)
