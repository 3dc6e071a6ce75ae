"""What only `gatehouse sync tokens` loads."""
