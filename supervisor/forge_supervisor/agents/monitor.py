"""The path at which other packages import the monitor."""

from forge_supervisor.agents.session.monitor import Monitor as Monitor
