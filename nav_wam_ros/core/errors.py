"""The error that users see."""


class NavWamError(ValueError):
    """Bad input or set-up. The message is one line that names the cause and, if any, the fix."""


class InstructionError(NavWamError):
    """Words that the policy cannot act on."""
