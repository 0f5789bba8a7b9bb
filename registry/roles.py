"""The roles: what the runtime asks of each kind of part."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from registry.component import Component
from registry.context import Buffer, Clock, Context, Games, Network, Spec
from registry.fields import Fraction, Positive, Range

if TYPE_CHECKING:
    import torch
    from tensordict import TensorDict
    from torch import nn


@dataclass(frozen=True, kw_only=True)
class Schedule(Component):
    """A number that changes over the run, as a pure function of the clock."""

    @abstractmethod
    def __call__(self, clock: Clock) -> float: ...


ScheduledFraction = Annotated[float | Schedule, Range(0, 1)]
LearningRate = Annotated[float | Schedule, Range(0, 10**6)]


@dataclass(frozen=True, kw_only=True)
class Env(Component):
    """The games that the agent plays."""

    game: str
    """Which game to play."""
    count: Annotated[int, Range(1, 1024)] = 1
    """Environments played side by side."""

    @abstractmethod
    def spec(self, screen_size: int) -> Spec:
        """What one environment shows and accepts."""

    @abstractmethod
    def build(self, count: int, screen_size: int, threads: int, filmed: bool = False) -> Games:
        """Start `count` environments."""

    def protocol(self) -> dict[str, Any]:
        """The rules that must agree before two scores on this game can be compared."""
        return {}


@dataclass(frozen=True, kw_only=True)
class Augmentation(Component):
    """A random change to the observations that the agent learns from. It acts on unchanged ones."""

    @abstractmethod
    def __call__(self, observation: torch.Tensor, context: Context) -> torch.Tensor: ...


@dataclass(frozen=True, kw_only=True)
class Preprocessor(Component):
    """Stacks frames into an observation, and turns that into the network's input."""

    writes = ("observation", "next_observation")

    stack: Annotated[int, Range(1, 32)] = 1
    """Frames in one observation. Those from before the game's start are zero."""

    @property
    def screen_size(self) -> int:
        """The side of the square frame to ask of an environment that has a screen."""
        return 84

    @abstractmethod
    def build(self, context: Context) -> nn.Module:
        """The network's first layer, from observations of shape [batch, stack, *frame]."""

    def augment(self, observation: torch.Tensor, context: Context) -> torch.Tensor:
        """A batch of observations as the learner should see it."""
        return observation


@dataclass(frozen=True, kw_only=True)
class Encoder(Component):
    """The trunk of the network, from an observation to a vector of features."""

    reads = ("observation",)
    writes = ("features",)

    @abstractmethod
    def build(self, shape: tuple[int, ...], context: Context) -> nn.Module:
        """A module from [batch, *shape] to [batch, features]."""


@dataclass(frozen=True, kw_only=True)
class Layer(Component):
    """The kind of fully connected layer that a head is made of."""

    @abstractmethod
    def build(self, inputs: int, outputs: int, gain: float) -> nn.Module:
        """A layer whose initial weights have about the scale `gain`, if its own scheme allows."""


@dataclass(frozen=True, kw_only=True)
class Head(Component):
    """The top of the network. It proposes an action, which exploration may overwrite."""

    reads = ("features",)
    eval_epsilon: ClassVar[float] = 0.0
    """The chance of a random action in evaluation, unless `eval.epsilon` says otherwise."""

    @abstractmethod
    def build(self, features: int, context: Context) -> nn.Module:
        """A module from [batch, features] to one tensor for each key in `writes`."""

    @abstractmethod
    def propose(self, outputs: TensorDict, context: Context) -> torch.Tensor:
        """An action for each row of the head's outputs."""


@dataclass(frozen=True, kw_only=True)
class Stage(Component):
    """Shared by the roles that read and write a TensorDict in place."""

    def build(self, context: Context) -> Callable[[TensorDict, Context], None]:
        """Override this to keep state: return a callable object with `state_dict` and `load_state_dict`."""
        return self

    def __call__(self, data: TensorDict, context: Context) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(data, context) or build(context).")


@dataclass(frozen=True, kw_only=True)
class Exploration(Stage):
    """May overwrite the proposed actions during training. Its data has one row for each environment."""


@dataclass(frozen=True, kw_only=True)
class Returns(Stage):
    """Discounts rewards over time. Its data has the shape [time, sequence]."""

    gamma: Fraction = 0.99
    """The discount for each step."""

    @property
    def horizon_steps(self) -> int | None:
        """The consecutive steps that one sample needs, or None if it needs the whole fresh rollout."""
        return None


@dataclass(frozen=True, kw_only=True)
class Loss(Stage):
    """Writes `loss`, one number for each sample. Its other keys are logged, and offered to the replay part."""

    writes: ClassVar[tuple[str, ...]] = ("loss",)


@dataclass(frozen=True, kw_only=True)
class Replay(Component):
    """Takes each rollout, and decides which batches the agent learns from."""

    learns_from_past: ClassVar[bool] = False
    """Its batches need not wait for the step in progress, so the emulator can run during an update."""
    looks_ahead: ClassVar[bool] = False
    """It takes a sample's `next_observation` from the step `lookahead` later, if the returns part writes that key."""

    @abstractmethod
    def build(self, context: Context, returns: Callable[[TensorDict], None]) -> Buffer:
        """Start the buffer. It must apply `returns` to the steps of every batch."""

    @abstractmethod
    def batch_rows(self, context: Context) -> int:
        """Samples in its largest batch."""

    def rollout_length(self) -> int:
        """Steps that each environment takes between two calls of `add`."""
        return 1

    def random_steps(self) -> int:
        """Steps of uniformly random play at the start of the run."""
        return 0

    def memory_bytes(self, context: Context) -> int:
        """The most memory that it will hold."""
        return 0


@dataclass(frozen=True, kw_only=True)
class Target(Component):
    """Decides which network learns and which bootstraps. The agent acts on the mean of the trained ones."""

    trained: ClassVar[int] = 1
    """Networks that learn, each with its own optimizer. They come first in `networks`."""
    frozen: ClassVar[int] = 0
    """Copies of the first network that get no gradients."""

    def choose(self, context: Context) -> tuple[int, int]:
        """For the next update, the indices of the network that learns and of the one that bootstraps."""
        return 0, -1

    def after_update(self, networks: Sequence[Network], context: Context) -> None:
        """Move the frozen networks. The clock already counts the update."""


@dataclass(frozen=True, kw_only=True)
class Optimizer(Component):
    """Turns gradients into a change of the weights."""

    lr: LearningRate = 1e-4
    """The learning rate."""
    max_grad_norm: Positive | None = None
    """Scale the gradient down when its norm passes this."""

    @abstractmethod
    def build(self, parameters: list[torch.Tensor]) -> torch.optim.Optimizer:
        """The optimizer. The runtime sets its learning rate before every update."""


ROLES: tuple[type[Component], ...] = (
    Env,
    Preprocessor,
    Augmentation,
    Encoder,
    Head,
    Layer,
    Exploration,
    Schedule,
    Returns,
    Replay,
    Target,
    Loss,
    Optimizer,
)


def role_of(cls: type[Component]) -> type[Component]:
    """The role that `cls` fills."""
    return next(role for role in ROLES if issubclass(cls, role))
