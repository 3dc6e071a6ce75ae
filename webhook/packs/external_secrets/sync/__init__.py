"""The reconcilers of `gatehouse sync secrets`. No other command loads anything from this folder."""
