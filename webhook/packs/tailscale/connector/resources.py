"""The kinds that a Connector's proxy is made of, beside Services and Secrets."""

from webhook.engine.model import Resource

STATEFUL_SET = Resource("apps", "v1", "StatefulSet", "statefulsets")
SERVICE_MONITOR = Resource("monitoring.coreos.com", "v1", "ServiceMonitor", "servicemonitors")
