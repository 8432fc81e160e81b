"""Neutron's server, with a cheaper way to load the same rows.

Zed loads related rows with subqueries, and building those is half of its work.
"""

from neutron.cmd.eventlet.server import main
from sqlalchemy.orm import RelationshipProperty, strategies

__all__ = ["main"]

RelationshipProperty.strategy_for(lazy="subquery")(strategies.SelectInLoader)
