"""The projects of one listener: its own, and those that `?directory=` has asked for."""

from pathlib import Path

from axtui.features.assembly import open_runtime
from axtui.runtime.runtime import Runtime
from axtui.server.listeners import Announcement
from axtui.server.project import Project, project_folder


class Projects:
    def __init__(self, home: Runtime, announcement: Announcement) -> None:
        self._announcement = announcement
        self._open: dict[Path, Project] = {}
        self.home = self._add(home)

    def at(self, directory: str | None) -> Project:
        if directory is None:
            return self.home
        path, home = project_folder(directory), self.home.runtime
        if project := self._open.get(path):
            return project
        return self._add(open_runtime(path, home.flags, attended=home.attended, data_folder=home.database.folder))

    def end_feeds(self) -> None:
        for project in self._open.values():
            project.feed.close()

    async def aclose(self) -> None:
        """The home runtime stays with whoever opened it."""
        for project in self._open.values():
            if project is not self.home:
                await project.runtime.aclose()

    def _add(self, runtime: Runtime) -> Project:
        runtime.database.hide([self._announcement.token])
        self._open[runtime.directory] = project = Project(runtime)
        self._announcement.add(runtime.directory)
        return project
