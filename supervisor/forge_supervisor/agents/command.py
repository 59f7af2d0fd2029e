"""The path at which other packages import the command agent."""

from forge_supervisor.agents.clis.command import CommandAgent as CommandAgent
