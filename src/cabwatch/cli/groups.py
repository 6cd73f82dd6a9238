"""The command groups. Each command's module adds itself to one of them."""

import typer


def _group(purpose: str) -> typer.Typer:
    return typer.Typer(
        help=purpose,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


app = _group("Tell from a camera whether a driver is fit to drive.")
anomaly = _group("Adapt the anomaly score to a driver or a fleet.")
thermal = _group("Follow the nose and forehead in thermal pictures.")
train = _group("Train a network.")
evaluate = _group("Measure accuracy on labelled data.")

for _name, _commands in {
    "anomaly": anomaly,
    "thermal": thermal,
    "train": train,
    "evaluate": evaluate,
}.items():
    app.add_typer(_commands, name=_name)
