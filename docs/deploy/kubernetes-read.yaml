# What reaper needs to look: plan, status, why and wait.
#
#   kubectl apply -f kubernetes-read.yaml
#   kubectl create clusterrolebinding reaper-read --clusterrole reaper-read --serviceaccount NAMESPACE:NAME
#
# reaper asks only for the metadata of secrets, but RBAC cannot say so: this role can read them all.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reaper-read
rules:
  - apiGroups: [""]
    resources: [namespaces, persistentvolumes, persistentvolumeclaims, secrets, serviceaccounts]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, roles, rolebindings]
    verbs: [get, list]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [get, list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get, list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
