"""What a plan would take and cost, and the load that a scenario offers."""
