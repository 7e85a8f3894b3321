"""A hook. It is called only at the points that it overrides."""

from reigner_sdk import Answer, Context, Plugin, config


class Footer(Plugin):
    def on_final_answer(self, answer: Answer, state: Context) -> Answer:
        footer = config().get("footer", "Checked against our documents.")
        return Answer(f"{answer.text}\n\n{footer}")
