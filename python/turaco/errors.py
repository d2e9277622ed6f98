"""What can go wrong. A file that cannot be read or written raises the usual `OSError`."""


class TuracoError(Exception):
    """The base of all of Turaco's exceptions."""


class SourceError(TuracoError, ValueError):
    """The program's text is wrong or unsupported. The message shows the line."""


class DomainError(TuracoError, ValueError):
    """The program has no finite value at some input."""


class OptionsError(TuracoError, ValueError):
    """An option is out of range, or contradicts another or the program."""


class DataError(TuracoError, ValueError):
    """An array, frame or table does not hold what the program needs."""


class SimulatorError(TuracoError, RuntimeError):
    """The simulator or its journal failed. An exception of the simulator's own is the `__cause__`."""


class TrainingError(TuracoError, RuntimeError):
    """Training diverged, or could not meet its constraints."""


class ModelError(TuracoError, ValueError):
    """A model file is cut, corrupt or of a newer format."""


class ExportError(TuracoError, ValueError):
    """The model cannot be written faithfully for that target."""
