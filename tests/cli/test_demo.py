import re
from pathlib import Path

import pytest

from goodfit.demo.topics import TOPICS


@pytest.mark.parametrize("topic", TOPICS)
def test_each_topic_has_two_sentences_and_a_picture(goodfit_command, topic):
    if topic == "network":
        pytest.importorskip("torch")
    ended = goodfit_command("demo", topic, "--report", "tour.html")
    assert ended.status == 0
    explanation = ended.out.split(f"({topic})\n")[1].split("\n\n")[0]
    assert len(re.findall(r"\.(\s|$)", explanation)) == 2
    assert "└" in ended.out
    assert "<svg" in Path("tour.html").read_text()


def test_an_unknown_topic_suggests_the_nearest(goodfit_command):
    ended = goodfit_command("demo", "rigde")
    assert ended.status == 2
    assert "Did you mean 'ridge'" in ended.said
