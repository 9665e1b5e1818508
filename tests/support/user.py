"""A user who gives scripted answers to approval questions."""

from assistant_core.permissions.approval import Answer


class User:
    """Gives the answers in turn, the last one from then on, and keeps the questions."""

    def __init__(self, *answers):
        self.answers = [Answer(answer) if isinstance(answer, str) else answer for answer in answers or ["no"]]
        self.questions = []

    async def __call__(self, question):
        self.questions.append(question)
        return self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
