from pydantic import ValidationError

MOST_SHOWN = 5


def explain(error: ValidationError) -> str:
    """One line that names each wrong key. Values are left out: they may be secrets or a patient's id."""
    problems = [
        (
            ".".join(map(str, problem["loc"])),
            "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Value error, "),
        )
        for problem in error.errors()[:MOST_SHOWN]
    ]
    return "; ".join(f"{key}: {message}" if key else message for key, message in problems)
