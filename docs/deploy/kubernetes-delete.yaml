# What kill, sweep and keep need, beside kubernetes-read.yaml. Bind it in the same way.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reaper-delete
rules:
  - apiGroups: [""]
    resources: [namespaces, pods, persistentvolumeclaims, secrets, serviceaccounts]
    verbs: [delete]
  # A hold or a mark is an annotation. A volume is kept, or deleted, through its reclaim policy.
  - apiGroups: [""]
    resources: [namespaces, persistentvolumes]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, roles, rolebindings]
    verbs: [delete]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [delete]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [delete]
---
# Only for freeing a namespace from a dead operator's finalizers, which can be on an object of any type.
# This is nearly an administrator's power, so narrow it to the groups of your charms' custom resources.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reaper-finalizers
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, patch]
