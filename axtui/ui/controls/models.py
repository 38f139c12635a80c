"""Choosing the model and its effort from lists."""

from typing import TYPE_CHECKING, get_args

from axtui.config.settings import Effort
from axtui.errors import AxtuiError
from axtui.providers.connect import list_models
from axtui.ui.action import Action
from axtui.ui.dialogs.base import Choice, Picker
from axtui.ui.dialogs.setup import ModelPicker, start_setup

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


async def pick_model(app: "AxtuiApp", name: str) -> None:
    session, settings = app.session, app.session.settings
    if name and session.busy:
        await session.enqueue(f"/model {name}")
    elif name:
        await session.model.choose(name)
        app.flash(f"The model is now {name}.")
    elif not settings.model:
        start_setup(app)
    else:
        picker = ModelPicker(
            app, "Model", [], lambda chosen: pick_model(app, chosen), "Asking the server for its models…"
        )
        app.open(picker)
        app.run_worker(_list_models(app, picker))


async def _list_models(app: "AxtuiApp", picker: Picker) -> None:
    settings = app.session.settings
    prefix = "" if settings.base_url else f"{(settings.model or '').partition('/')[0]}/"
    picker.intro = "Choose one, or type any provider/id. /setup adds a provider."
    try:
        names = [prefix + model for model in await list_models(settings)]
        picker.offer([Choice(name, name, aside="in use" if name == settings.model else "") for name in names])
    except AxtuiError as error:
        picker.intro = f"{error}\nYou can still type a model's name."
    app.redraw_soon()


async def pick_effort(app: "AxtuiApp", level: str) -> None:
    session, info = app.session, app.session.model.info
    if level:
        app.flash(f"Effort: {session.model.set_effort(level)}.")
        return
    levels = info.efforts if info and info.efforts is not None else get_args(Effort)
    choices = [Choice("auto", "auto", "the model's default, and deeper after two failed calls")]
    choices += [Choice(each, each, aside="in use" if each == session.settings.effort else "") for each in levels]
    app.open(Picker(app, "Effort", choices, lambda chosen: pick_effort(app, chosen)))


ACTIONS = [
    Action("model_pick", "composer", "Change the model", pick_model, "model", "[ID]"),
    Action("effort_pick", "composer", "Set how hard the model thinks", pick_effort, "effort", "[LEVEL]"),
    Action("setup_open", "composer", "Set up a provider and model", lambda app, _: start_setup(app), "setup"),
]
