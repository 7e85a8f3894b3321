"""Why a call failed. The class tells the host what to do next."""


class PluginError(Exception):
    """A failure raised on purpose, reported by its message. Any other exception also gets its traceback."""


class InvalidInputError(PluginError):
    """The caller's input is wrong. The model may correct it and try again."""


class DeniedError(PluginError):
    """A capability was not granted. Raised from `before_tool_call`, it refuses that one call."""


class TransientError(PluginError):
    """Worth retrying unchanged."""


class FailedError(PluginError):
    """Anything else."""


class ExtractionError(FailedError):
    """A document could not be compiled."""


class ValidationError(ExtractionError):
    """What was extracted is not acceptable."""


class InputOverflowError(ExtractionError):
    """The text is longer than `max_input_chars`, and `overflow_mode` is `error`."""


class ContractError(TypeError):
    """The plugin's source breaks a rule of the SDK. This stops the build."""
