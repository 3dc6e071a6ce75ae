"""The kinds that Tailscale's operator acts on, and those that a Connector's proxy is made of."""

from webhook.engine.model import Resource

PROXY_CLASS = Resource("tailscale.com", "v1alpha1", "ProxyClass", "proxyclasses", namespaced=False)
CONNECTOR = Resource("tailscale.com", "v1alpha1", "Connector", "connectors", namespaced=False)
PROXY_GROUP = Resource("tailscale.com", "v1alpha1", "ProxyGroup", "proxygroups", namespaced=False)
SERVICE = Resource("", "v1", "Service", "services")
INGRESS = Resource("networking.k8s.io", "v1", "Ingress", "ingresses")


STATEFUL_SET = Resource("apps", "v1", "StatefulSet", "statefulsets")
SERVICE_MONITOR = Resource("monitoring.coreos.com", "v1", "ServiceMonitor", "servicemonitors")
