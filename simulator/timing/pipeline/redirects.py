"""How often a front end can follow a taken branch."""

from simulator.native.structs import Constant
from simulator.timing.cores.core import Branches
from simulator.timing.pipeline.state import State
from simulator.timing.predictor import COMPUTED, FAR


class Intervals(State):
    """The least cycles from the last taken branch to this one."""

    near: Constant
    far: Constant
    computed: Constant
    longest: Constant

    def __init__(self, figures: Branches) -> None:
        self.near = figures.taken_interval
        self.far, self.computed = max(figures.far_interval, self.near), max(figures.indirect_interval, self.near)
        self.longest = max(self.far, self.computed)

    def before(self, prediction: int) -> int:
        return self.computed if prediction == COMPUTED else self.far if prediction == FAR else self.near
