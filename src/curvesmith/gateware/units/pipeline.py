"""Controls that travel down a pipeline beside their data."""

from collections.abc import Callable

from amaranth import Module, Signal


def delays(
    m: Module,
    signal: Signal,
    cycles: int,
    *,
    reset_less: bool = True,
    store: Callable[[Signal, Signal], None] | None = None,
) -> list[Signal]:
    """The signal as it was 0, 1, ... `cycles` cycles ago."""
    stages = [signal]
    for cycle in range(1, cycles + 1):
        stages.append(
            Signal(signal.shape(), name=f"{signal.name}_ago{cycle}", reset_less=reset_less)
        )
        if store:
            store(stages[-1], stages[-2])
        else:
            m.d.sync += stages[-1].eq(stages[-2])
    return stages
