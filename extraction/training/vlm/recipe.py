"""The choices that a fine-tuning run is made with."""

from dataclasses import dataclass

from extraction.errors import SetupError


@dataclass(frozen=True, slots=True)
class Recipe:
    epochs: int = 3
    batch: int = 4
    learning_rate: float = 2e-4
    rank: int = 16
    box_weight: float = 1.0
    validation_share: float = 0.1
    keep_activations: bool = False

    def __post_init__(self) -> None:
        if not all(number > 0 for number in (self.epochs, self.batch, self.learning_rate, self.rank, self.box_weight)):
            raise SetupError("--epochs, --batch, --learning-rate, --rank and --box-weight must each be more than 0.")
        if not 0 <= self.validation_share < 1:
            raise SetupError("--validation-share must be at least 0 and less than 1.")
