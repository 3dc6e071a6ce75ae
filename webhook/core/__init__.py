"""The model, the engine and Kubernetes' own syntax. Nothing here touches a network, a clock or a framework."""
