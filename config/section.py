from pydantic import BaseModel


class Section(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """A table of the settings file. An unknown key is an error, since it is usually a typing slip."""
