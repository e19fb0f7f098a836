"""The numbers that decide a verdict, each with where it came from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class VerdictPolicy:
    """Gains are shares of the model's error. "Tuned" means chosen for the most right verdicts on
    simulated worlds with a known truth, such as those of benchmarks/accuracy.py.
    """

    # Tuned. People agree that 3% is nothing and that 10% matters, and this lies between.
    setting_gain: float = 0.06
    # Tuned. Several parameters at once gain a little for nearly any model.
    joint_gain: float = 0.08
    # By choice: what another kind of model must clearly gain. A gain past the second rules out
    # `good` even where it is not clear.
    outclassing_gain: float = 0.15
    doubtful_rival_gain: float = 0.2
    # Tuned. An added step makes the model another, so it must gain more than a setting.
    added_step_gain: float = 0.12
    # Tuned. Standard errors taken off a gain, because it is the best of many.
    luck: float = 0.5
    # Tuned. A held-out error below this share of the model's training error shows bias.
    below_training: float = 0.87
    # Tuned. A candidate whose training loss is below this share of the model's is more flexible.
    closer_fit: float = 0.98
    # By choice: what it takes to replace a model that fits well, one with a fault, and to name a
    # fix for a model that fits well. Each change costs the user some work.
    replace_good: float = 0.03
    replace_faulty: float = 0.01
    fix_of_good: float = 0.02
    # By choice. Errors this close are a tie, which the simpler model wins.
    tie: float = 0.005
    # By choice. A blend is more to keep, so it must gain this much on the best single model,
    # once that model's luck is taken off.
    blend_gain: float = 0.005
    # By choice. A lower score magnifies gains no further, since it would magnify luck as well.
    lowest_score: float = 0.25
    # By choice: the gain from recalibrating that is worth a finding.
    miscalibrated: float = 0.03
    # The usual rule of thumb for a mean to be near normal. With fewer, no gain shows nothing.
    few_cases: int = 30
    # Tuned. A gain that is unclear, but within a standard error of this, leaves the verdict open.
    possible_gain: float = 0.15
    # Tuned. More splits run while another group's error may be below this share of the best's.
    close_call: float = 0.96
    # Standard errors for 95% confidence, which a gain needs to count on too few rows.
    beyond_doubt: float = 2.0
    # By choice: when a gap or a better kind of model is worth a note.
    notable_gap: float = 0.25
    notable_rival: float = 0.03
    # By choice. A gain over a constant shows signal if it is this large, however unsure; or this
    # small with a standard error taken off.
    large_signal: float = 0.2
    least_signal: float = 0.01


POLICY = VerdictPolicy()
