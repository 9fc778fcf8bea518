"""Studies: a scenario under many variants, agents and seeds."""
