import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabwatch.errors import CabwatchError
from cabwatch.live.sources import open_source
from cabwatch.live.urls import Address


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:s3cret@127.0.0.1:554/live",
        "rtsp://admin:s3c@ret@127.0.0.1:554/live",
        "RTSP://s3cret@127.0.0.1:554",
        "rtsp://127.0.0.1:554/user=admin&password=s3cret&channel=1",
        " rtsp://127.0.0.1:554/live?pwd=s3cret\n",
    ],
)
def test_a_stream_is_named_by_its_host_alone(url):
    stream = open_source(url)
    assert (stream.label, stream.name) == ("rtsp://127.0.0.1:554", "rtsp-127-0-0-1-554")


@given(st.text("/?#@:%[] \\1", max_size=3), st.sampled_from(["7777", "zzzz"]))
def test_no_part_of_a_password_is_shown_whatever_it_holds(middle, word):
    try:
        address = Address.parse(f"rtsp://admin:{word}{middle}{word}@127.0.0.1/live", "stream", ("rtsp",))
        shown = f"{address} {address!r}"
    except CabwatchError as error:
        shown = str(error)
    assert word not in shown


def test_a_login_is_unescaped():
    assert Address.parse("mqtt://a%40b:c%2Fd@127.0.0.1", "MQTT", ("mqtt",)).login == ("a@b", "c/d")


@pytest.mark.parametrize(
    "text",
    ["ftp://a:s3cret@127.0.0.1/x", "rtsp://a:s3cret@", "rtsp://a:s3cret@127.0.0.1:x", "a:s3cret@127.0.0.1/x"],
)
def test_a_bad_url_is_refused_without_being_repeated(text):
    with pytest.raises(CabwatchError, match="URL") as refusal:
        open_source(text)
    assert "s3cret" not in str(refusal.value)
