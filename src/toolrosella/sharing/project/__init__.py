"""A session as a folder that repeats it without ToolRosella."""

from toolrosella.sharing.project.writing import Project, history_as_project

__all__ = ["Project", "history_as_project"]
