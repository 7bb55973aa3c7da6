"""The Guardian on a phone's photo, against decoding it once."""

import io
import os
import tempfile
import time
from pathlib import Path

from PIL import Image

from benchmarks.measuring import Row, medians, ms
from tests.support.photos import encoded
from tests.support.world import SHOP, open_world


def noise():
    """Smooth at the scale of a few pixels, so that it compresses about as a photo does."""
    return encoded(Image.frombytes("RGB", (1000, 750), os.urandom(1000 * 750 * 3)).resize((4032, 3024)), quality=85)


def rows(options):
    photo = options.photo.read_bytes() if options.photo else noise()
    with tempfile.TemporaryDirectory() as scratch, open_world(Path(scratch)) as world:
        agent, operator = world.agent(funds=1000), world.operator()
        in_handlers, invoke = [], world.stack.invoke

        def timed(function, event):
            started = time.thread_time()
            try:
                return invoke(function, event)
            finally:
                in_handlers.append(time.thread_time() - started)

        world.stack.services.workflow._invoke = timed

        def check():
            task_id = agent.task()
            operator.act(task_id, "accept")
            upload_id = operator.upload(task_id, photo)
            in_handlers.clear()
            operator.act(task_id, "proof", upload_ids=[upload_id], location=SHOP)
            assert agent.read(task_id)["proof"]["files"]
            return sum(in_handlers) * 1000

        decode = lambda: ms(Image.open(io.BytesIO(photo)).load, time.thread_time)  # noqa: E731
        taken = medians({"guardian": check, "decode": decode}, 41)
    yield Row("The Guardian's functions, CPU, against one full decode", taken["guardian"], taken["decode"])
