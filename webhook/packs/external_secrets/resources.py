"""The kinds of the External Secrets Operator."""

from webhook.engine.model import Resource

_GROUP = "external-secrets.io"

EXTERNAL_SECRET = Resource(_GROUP, "v1", "ExternalSecret", "externalsecrets")
CLUSTER_EXTERNAL_SECRET = Resource(_GROUP, "v1", "ClusterExternalSecret", "clusterexternalsecrets", namespaced=False)
PUSH_SECRET = Resource(_GROUP, "v1alpha1", "PushSecret", "pushsecrets")
CLUSTER_PUSH_SECRET = Resource(_GROUP, "v1alpha1", "ClusterPushSecret", "clusterpushsecrets", namespaced=False)
SECRET_STORE = Resource(_GROUP, "v1", "SecretStore", "secretstores")
CLUSTER_SECRET_STORE = Resource(_GROUP, "v1", "ClusterSecretStore", "clustersecretstores", namespaced=False)

EXTERNAL_SECRETS = (EXTERNAL_SECRET, CLUSTER_EXTERNAL_SECRET)
PUSH_SECRETS = (PUSH_SECRET, CLUSTER_PUSH_SECRET)
STORES = (SECRET_STORE, CLUSTER_SECRET_STORE)
