"""What the steps that learn have in common."""
