"""Every setting, once. Each field is a flag, a `GATEHOUSE_*` variable and a key of the configuration file."""

from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

from webhook.cli.values import Address, Duration, Interval, Name, PortRange


def _about(description: str, metavar: str = "", *, ge: int | None = None, le: int | None = None) -> Meta:
    return Meta(description=description, title=metavar, ge=ge, le=le)


class RuleSettings(msgspec.Struct, frozen=True, kw_only=True):
    """Shared by every command that runs or describes the rules."""

    mode: Annotated[
        tuple[str, ...],
        _about("A rule's mode: enforce, warn or off. Repeatable, with globs: teleport.*=off.", "RULE=MODE"),
    ] = ()
    catalog: Annotated[str, _about("A catalog from `gatehouse catalog`, in place of the shipped one.", "FILE")] = ""
    config_connector_namespace: Annotated[
        Name, _about("Where Config Connector runs. Updates by its accounts there are exempt.", "NAME")
    ] = Name("cnrm-system")
    node_port_range: Annotated[
        PortRange, _about("The cluster's NodePort range. A ProxyClass's ports must lie inside it.", "FIRST-LAST")
    ] = PortRange("")
    enable_flood_gate: Annotated[bool, _about("Warn when an ExternalSecret's store cannot serve it.")] = True


class ServerSettings(msgspec.Struct, frozen=True, kw_only=True):
    facts: Annotated[tuple[str, ...], _about("Use these manifests as the cluster. Repeatable.", "PATH")] = ()
    kubeconfig: Annotated[str, _about("Reach the cluster with this file, not the pod's account.", "FILE")] = ""
    system_namespace: Annotated[
        Name, _about("Holds the Lease and the TLS Secret. By default the pod's, or the kubeconfig's.", "NAME")
    ] = Name("")
    bind_address: Annotated[str, _about("Where HTTPS is served. Empty means every interface.", "HOST")] = "127.0.0.1"
    port: Annotated[int, _about("The port of /mutate and /validate.", "PORT", ge=0, le=65535)] = 9443
    metrics_addr: Annotated[Address, _about("Plain HTTP for /healthz, /readyz and /metrics.", "HOST:PORT")] = Address(
        "127.0.0.1:8080"
    )
    confirm_parents: Annotated[bool, _about("Read the namespace live for every inherited parent.")] = False
    watch_timeout: Annotated[
        Interval, _about("How often a watch is renewed, which bounds how long a silent one goes unnoticed.", "DURATION")
    ] = Interval(30)
    shutdown_delay: Annotated[
        Duration, _about("How long to keep serving after SIGTERM, while traffic moves away.", "DURATION")
    ] = Duration(3)


class TlsSettings(msgspec.Struct, frozen=True, kw_only=True):
    tls_mode: Annotated[
        Literal["files", "self-managed", "cert-manager", "existing-secret"],
        _about("Where the certificate comes from: files, self-managed, cert-manager or existing-secret.", "MODE"),
    ] = "files"
    cert_dir: Annotated[str, _about("Holds tls.crt and tls.key. If there are none, they are made.", "DIR")] = "certs"
    tls_secret: Annotated[Name, _about("The Secret of the modes other than files.", "NAME")] = Name("gatehouse-tls")
    service_name: Annotated[Name, _about("The Service that a self-managed certificate names.", "NAME")] = Name(
        "gatehouse"
    )
    ca_lifetime: Annotated[Interval, _about("How long a self-managed CA is valid.", "DURATION")] = Interval(
        17520 * 3600
    )
    certificate_lifetime: Annotated[
        Interval, _about("How long a self-managed certificate is valid: at most a quarter of that.", "DURATION")
    ] = Interval(2160 * 3600)
    client_ca_file: Annotated[str, _about("Require a client certificate signed by this CA.", "FILE")] = ""


class ReconcilerSettings(msgspec.Struct, frozen=True, kw_only=True):
    enable_leader_election: Annotated[bool, _about("Reconcile only while holding the Lease.")] = False
    lease_duration: Annotated[
        Interval, _about("How long a dead leader keeps the Lease. It stops writing after two thirds.", "DURATION")
    ] = Interval(15)
    concurrent: Annotated[int, _about("Objects of one kind that are reconciled at once.", "N", ge=1, le=100)] = 4
    client_qps: Annotated[float, _about("API calls a second for the reconcilers. 0 means 50.", "N", ge=0, le=10**6)] = (
        50
    )
    client_burst: Annotated[int, _about("API calls that they may make at once. 0 means 100.", "N", ge=0, le=10**6)] = (
        100
    )
    namespace: Annotated[
        Name, _about("Of namespaced kinds, reconcile only this namespace. Admission is not limited.", "NAME")
    ] = Name("")
    controller_class: Annotated[
        Name, _about("Reconcile objects labelled with this class. `default` also takes unlabelled ones.", "NAME")
    ] = Name("default")
    requeue_interval: Annotated[Interval, _about("How often every object is looked at again.", "DURATION")] = Interval(
        600
    )
    take_over_conditions: Annotated[
        bool, _about("Write ProxyClassReady and ConnectorReady even where Tailscale's operator did.")
    ] = False
    enable_proxy_class_reconciler: Annotated[bool, _about("Keep the status of ProxyClasses true.")] = True
    enable_connector_reconciler: Annotated[bool, _about("Keep the status of Connectors true.")] = True
    enable_external_secret_reconciler: Annotated[bool, _about("Report on stored ExternalSecrets.")] = True
    enable_cluster_external_secret_reconciler: Annotated[bool, _about("Report on stored ClusterExternalSecrets.")] = (
        True
    )
    enable_push_secret_reconciler: Annotated[bool, _about("Report on stored PushSecrets.")] = True
    enable_provision_token_reconciler: Annotated[bool, _about("Report on stored TeleportProvisionTokens.")] = True
    enable_audit_reconciler: Annotated[
        bool, _about("Count the violations of every other kind, by listing it once a requeue interval.")
    ] = True


class ProvisionerSettings(msgspec.Struct, frozen=True, kw_only=True):
    enable_connector_provisioner: Annotated[
        bool, _about("Run the proxies of Connectors, in a cluster without Tailscale's operator.")
    ] = False
    proxy_namespace: Annotated[Name, _about("Where the proxies run. Never Gatehouse's own namespace.", "NAME")] = Name(
        "gatehouse-proxies"
    )
    proxy_image: Annotated[str, _about("The proxies' image.", "IMAGE")] = "tailscale/tailscale:stable"
    proxy_tags: Annotated[str, _about("Comma-separated tags for a Connector that has none.", "TAGS")] = "tag:k8s"
    login_server: Annotated[str, _about("The control server, such as a Headscale.", "URL")] = (
        "https://controlplane.tailscale.com"
    )
    auth_key_secret: Annotated[
        Name, _about("A Secret in the proxy namespace whose `authkey` every proxy joins with.", "NAME")
    ] = Name("")
    oauth_client_id_file: Annotated[str, _about("Mint auth keys with the OAuth client whose id is here.", "FILE")] = ""
    oauth_client_secret_file: Annotated[str, _about("That OAuth client's secret.", "FILE")] = ""

    @property
    def tags(self) -> list[str]:
        return self.proxy_tags.replace(",", " ").split()


class TelemetrySettings(msgspec.Struct, frozen=True, kw_only=True):
    loglevel: Annotated[
        Literal["debug", "info", "warn", "error", "dpanic", "panic", "fatal"],
        _about("debug, info, warn, error or fatal.", "LEVEL"),
    ] = "info"
    log_format: Annotated[Literal["json", "console"], _about("json or console.", "FORMAT")] = "json"
    zap_time_encoding: Annotated[
        Literal["epoch", "millis", "nano", "iso8601", "rfc3339", "rfc3339nano"],
        _about("How logs write the time: epoch, millis, nano, iso8601, rfc3339 or rfc3339nano.", "ENCODING"),
    ] = "epoch"
    enable_extended_metric_labels: Annotated[
        bool, _about("Split the stored violations by namespace and by the app.kubernetes.io labels.")
    ] = False


class ServeSettings(NamedTuple):
    rules: RuleSettings
    server: ServerSettings
    tls: TlsSettings
    reconcilers: ReconcilerSettings
    provisioner: ProvisionerSettings
    telemetry: TelemetrySettings


# With the heading under which the reference lists them.
GROUPS: dict[type[msgspec.Struct], str] = {
    RuleSettings: "Rules",
    ServerSettings: "Server",
    TlsSettings: "TLS",
    ReconcilerSettings: "Reconcilers",
    ProvisionerSettings: "Connector provisioner",
    TelemetrySettings: "Logs and metrics",
}
