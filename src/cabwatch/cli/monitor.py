"""`cabwatch monitor`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Context, Option

from cabwatch.cli import options
from cabwatch.cli.groups import app

if TYPE_CHECKING:
    from cabwatch.live.delivery import Destination


# Extra arguments are refused below, since the parser's own message would repeat a URL with its password.
@app.command(context_settings={"allow_extra_args": True})
def monitor(
    context: Context,
    source: Annotated[
        str | None,
        Argument(
            metavar="SOURCE",
            envvar="CABWATCH_SOURCE",
            help="A camera's number or device, an RTSP or HTTP URL, or a video file.",
        ),
    ] = None,
    out: options.Out = Path("results"),
    as_json: Annotated[bool, Option("--json", help="Print each alert as a line of JSON.")] = False,
    mqtt: Annotated[
        str | None,
        Option(metavar="URL", envvar="CABWATCH_MQTT", help="Publish to mqtt://[USER:PASSWORD@]HOST[/TOPIC]."),
    ] = None,
    webhook: Annotated[
        str | None, Option(metavar="URL", envvar="CABWATCH_WEBHOOK", help="POST each alert to this URL.")
    ] = None,
    serve: Annotated[bool, Option("--serve", help="Show a live page.")] = False,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where the page listens. It has no login.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The page's port. 0 takes a free one.")] = 8765,
    sound: Annotated[bool, Option(help="Play the alarm tones.")] = True,
    test_sound: Annotated[bool, Option("--test-sound", help="Play each tone once, and exit.")] = False,
    driver: options.Driver = None,
    method: options.Method = None,
    config: options.Config = None,
    detector: options.Detector = None,
    tracker: options.Tracker = None,
    segmenter: options.Segmenter = None,
    anomaly_model: options.AnomalyModel = None,
) -> None:
    """Sound an alarm from a camera, a stream, or a file at its own pace."""
    if test_sound:
        _play_tones()
        return
    if source is None or context.args:
        raise BadParameter("give one camera, stream or file", param_hint="SOURCE")

    from cabwatch.live.process import run_to_exit
    from cabwatch.live.session import Session
    from cabwatch.live.sound import Speaker
    from cabwatch.live.sources import open_source
    from cabwatch.settings import load_settings

    settings = load_settings(
        config,
        vision={"driver": driver, "detector": detector, "tracker": tracker, "segmenter": segmenter},
        fatigue={"method": method},
        anomaly={"model": anomaly_model},
    )
    video, destinations = open_source(source), _destinations(mqtt, webhook)
    address = (host, port) if serve else None
    run_to_exit(
        lambda terminal: Session(
            video, settings, out, terminal, Speaker() if sound else None, destinations, address
        ),
        as_json,
    )


def _destinations(mqtt: str | None, webhook: str | None) -> "list[Destination]":
    destinations: list[Destination] = []
    if mqtt:
        from cabwatch.live.mqtt import Broker

        destinations.append(Broker(mqtt))
    if webhook:
        from cabwatch.live.webhook import Webhook

        destinations.append(Webhook(webhook))
    return destinations


def _play_tones() -> None:
    import time

    from cabwatch.live.sound import TONES, play_once

    for kind in TONES:
        print(kind, flush=True)
        play_once(kind)
        time.sleep(0.4)
