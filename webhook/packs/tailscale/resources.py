"""The kinds that Tailscale's operator acts on."""

from webhook.engine.model import Resource

PROXY_CLASS = Resource("tailscale.com", "v1alpha1", "ProxyClass", "proxyclasses", namespaced=False)
CONNECTOR = Resource("tailscale.com", "v1alpha1", "Connector", "connectors", namespaced=False)
PROXY_GROUP = Resource("tailscale.com", "v1alpha1", "ProxyGroup", "proxygroups", namespaced=False)
SERVICE = Resource("", "v1", "Service", "services")
INGRESS = Resource("networking.k8s.io", "v1", "Ingress", "ingresses")
