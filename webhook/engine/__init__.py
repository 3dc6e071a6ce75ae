"""The model, and the engine that runs rules. Nothing here touches a network, a clock or a framework."""
