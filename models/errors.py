class InputError(Exception):
    """Something that the user supplied cannot be used. The message names the cause and is shown as it is."""
