"""A skill. The model always sees its description, and loads the instructions when they apply."""

from reigner_sdk import Skill


class HouseStyle(Skill):
    name = "house_style"
    description = "Word an answer in our house style, whenever it reports a figure."
    instructions = """
        Lead with the figure, with its unit and its citation.
        Add one sentence on what it covers, and stop there.
    """
