"""The tests' model server without its checks of each history, which would take the CPU that is being timed."""

import time

from tests.support.model_server import Hold, ModelServer, Say


class Wait(Hold):
    """A pause in a stream."""

    def __init__(self, seconds):
        super().__init__()
        self._seconds = seconds

    def pause(self, client):
        time.sleep(self._seconds)


def paced(text, seconds, deltas=400):
    """The pieces of a `Say` that streams `text` over that time."""
    step = -(-len(text) // deltas)
    return [piece for at in range(0, len(text), step) for piece in (text[at : at + step], Wait(seconds / deltas))]


class QuickServer(ModelServer):
    def __init__(self):
        super().__init__()
        self.pages["/v1/models"] = {"data": [{"id": "m", "context_length": 1_000_000_000}]}

    def _answer(self, request):
        with self._changed:
            self.requests.append(request)
            self._changed.notify_all()
            return self._steps.popleft() if self._steps else Say("ok")
