"""What `gatehouse sync secrets` supports, as types. The sync and the rule eso.unsupported both go by them."""
