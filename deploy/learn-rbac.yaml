# What the learn function may do in a cluster. It only reads.
# Its access entry must have the Kubernetes group nodemeta-learn.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemeta-learn
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list]
  # Pods show which labels matter. Their specs may hold secrets in plain environment variables.
  # Without this rule everything else is still learned, and LearnLabels can name the labels.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemeta-learn
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemeta-learn
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: nodemeta-learn
