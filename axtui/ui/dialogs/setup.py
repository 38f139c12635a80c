"""Setting up a model: provider, URL, key, then one of the server's models."""

import dataclasses
import os
from typing import TYPE_CHECKING

from axtui.config.saving import save_user_settings
from axtui.errors import AxtuiError, Invalid
from axtui.providers.connect import list_models
from axtui.providers.keys import save_key
from axtui.providers.presets import presets
from axtui.ui.dialogs.base import Choice, Picker, Prompt
from axtui.ui.editing.field import Field

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

DEMO, OTHER = "(demo)", "(other)"


def start_setup(app: "AxtuiApp") -> None:
    choices = [
        Choice(DEMO, "Try the demo", "axtui demo: a scripted model on a throwaway project"),
        Choice(OTHER, "Another server", "any OpenAI-compatible URL"),
    ]
    for name, preset in presets(app.runtime.settings).items():
        found = preset.key_variable and os.environ.get(preset.key_variable)
        choices.append(Choice(name, preset.label, preset.base_url, f"{preset.key_variable} is set" if found else ""))
    intro = "axtui works with your own model provider. Which one do you use?"
    app.open(Picker(app, "Set up · provider", choices, lambda name: _provider_chosen(app, name), intro))


def _provider_chosen(app: "AxtuiApp", name: str) -> None:
    if name == DEMO:
        app.exit("demo")
    else:
        _Setup(app, name).ask_url()


class _Setup:
    def __init__(self, app: "AxtuiApp", name: str) -> None:
        self._app = app
        self._name = name
        self._preset = presets(app.runtime.settings).get(name)
        self._url = self._preset.base_url if self._preset else ""
        self._key = ""

    @property
    def _at_preset(self) -> bool:
        return self._preset is not None and self._url == self._preset.base_url

    def ask_url(self) -> None:
        field = Field(self._url, "http://localhost:8080/v1")
        self._app.open(Prompt(self._app, "Set up · URL", field, self._ask_key, "The server's base URL."))

    def _ask_key(self, url: str) -> None:
        if not url.strip().startswith(("http://", "https://")):
            raise Invalid("The URL starts with http:// or https://.")
        self._url = url.strip().rstrip("/")
        variable = self._preset.key_variable if self._preset and self._at_preset else None
        otherwise = f"to use {variable}" if variable else "if the server needs none"
        intro = f"The API key. It is saved in a file that only you can read. Leave it empty {otherwise}."
        self._app.open(Prompt(self._app, "Set up · key", Field(masked=True), self._ask_model, intro))

    def _ask_model(self, key: str) -> None:
        self._key = key.strip()
        picker = ModelPicker(self._app, "Set up · model", [], self._save, f"Asking {self._url} for its models…")
        self._app.open(picker)
        self._app.run_worker(self._fill(picker))

    def _choice(self, model: str) -> dict[str, str | None]:
        if self._at_preset:
            return {"model": f"{self._name}/{model}", "base_url": None, "protocol": None}
        protocol = self._preset.protocol if self._preset else None
        return {"model": model, "base_url": self._url, "protocol": protocol}

    async def _fill(self, picker: Picker) -> None:
        try:
            settings = dataclasses.replace(self._app.runtime.settings, **self._choice(""))  # type: ignore[arg-type]
            picker.offer([Choice(model, model) for model in await list_models(settings, self._key or None)])
            picker.intro = "Choose a model, or type its id."
        except AxtuiError as error:
            picker.intro = f"{error}\nType the model's id, or close this and run /setup again."
        self._app.redraw_soon()

    async def _save(self, model: str) -> None:
        if self._key:
            save_key(self._url, self._key)
        save_user_settings(**self._choice(model))
        runtime = self._app.runtime
        runtime.flags = {key: value for key, value in runtime.flags.items() if key not in self._choice(model)}
        runtime.reload_settings()
        await self._app.session.model.follow_settings()
        self._app.flash(f"Saved. The model is {runtime.settings.model}.")


class ModelPicker(Picker):
    """Also takes an id that the server does not list."""

    empty = ""

    def typed(self) -> None:
        super().typed()
        typed = self.field.text.strip()
        if typed and typed not in (choice.value for choice in self.items):
            self.items = [*self.items, Choice(typed, typed, aside="as typed")]
