from axtui.ui.action import Action

ACTIONS: list[Action] = []
