from axtui.ui.action import Action

ACTIONS = [
    Action("evidence_open", "composer", ""),
    Action("verify_send_failures", "composer", ""),
    Action("verify_add_criterion", "composer", ""),
    Action("plan_approve", "composer", ""),
]
