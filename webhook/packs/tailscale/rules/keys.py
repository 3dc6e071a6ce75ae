"""The annotations and labels that Tailscale's operator reads on a Service or an Ingress."""

DOMAIN = "tailscale.com"

CLASS_KEY = "tailscale.com/proxy-class"
EXPOSE = "tailscale.com/expose"
FUNNEL = "tailscale.com/funnel"
HOSTNAME = "tailscale.com/hostname"
PROXY_GROUP_ANNOTATION = "tailscale.com/proxy-group"
TAGS = "tailscale.com/tags"
TARGET_FQDN = "tailscale.com/tailnet-fqdn"
TARGET_IP = "tailscale.com/tailnet-ip"
FORMER_TARGET_IP = "tailscale.com/ts-tailnet-target-ip"
# A label on what the operator itself creates, which has further keys of its own.
MANAGED = "tailscale.com/managed"

ANNOTATIONS = (
    *(CLASS_KEY, EXPOSE, FUNNEL, HOSTNAME, PROXY_GROUP_ANNOTATION, TAGS, TARGET_FQDN, TARGET_IP, FORMER_TARGET_IP),
    "tailscale.com/experimental-forward-cluster-traffic-via-ingress",
    "tailscale.com/http-endpoint",
    "tailscale.com/http-redirect",
)
KNOWN = {"annotations": ANNOTATIONS, "labels": (CLASS_KEY,)}
