"""What Kubernetes itself would make of files: the API server's verdict, and objects that are missing or given twice."""

from webhook.packs.kubernetes.rules import rule_set
from webhook.packs.kubernetes.snapshot import add_policies
from webhook.packs.pack import Pack

PACK = Pack(rules=rule_set, add_to_snapshot=add_policies)
